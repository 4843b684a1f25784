"""Fast batched reinforcement-learning environments on gym3's observe/act protocol."""

from gym3x import testing, types, types_np
from gym3x.core.call import call_func
from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.wrapper import Wrapper, unwrap
from gym3x.runners.concat import ConcatEnv
from gym3x.tools.bench import benchmark
from gym3x.tools.registry import make
from gym3x.wrappers import ExtractDictObWrapper

__version__ = "0.1.0"

__all__ = [
    "ConcatEnv",
    "Endings",
    "Env",
    "ExtractDictObWrapper",
    "Wrapper",
    "benchmark",
    "call_func",
    "make",
    "testing",
    "types",
    "types_np",
    "unwrap",
]
