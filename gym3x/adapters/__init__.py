"""Conversions to and from other libraries' interfaces."""
