"""Envs in shared libraries that follow the libenv C interface, such as OpenAI's Procgen."""

from gym3x.libenv.env import CEnv
from gym3x.libenv.library import LIBENV_VERSION, get_header_dir
from gym3x.libenv.tensors import Spec

__all__ = ["LIBENV_VERSION", "CEnv", "Spec", "get_header_dir"]
