"""Wrappers, one job each."""

from gym3x.wrappers.extract_dict_ob import ExtractDictObWrapper

ExtractDictOb = ExtractDictObWrapper  # gym3 offers both names

__all__ = ["ExtractDictOb", "ExtractDictObWrapper"]
