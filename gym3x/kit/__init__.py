"""Write a game as plain functions for one world, and get a compiled, threaded `Env`.

The modules inside are what that stands on, and the built-in games too: threads, states and lanes.
"""

from gym3x.kit.declared.batched import Batched
from gym3x.kit.declared.chance import chance, choice, integer, normal, shuffle, uniform
from gym3x.kit.declared.env import KitEnv
from gym3x.kit.declared.game import Game
from gym3x.kit.drawing import Sketch, plain
from gym3x.kit.gpu.arrays import DeviceArray
from gym3x.kit.gpu.env import GpuEnv

__all__ = [
    "Batched",
    "DeviceArray",
    "Game",
    "GpuEnv",
    "KitEnv",
    "Sketch",
    "chance",
    "choice",
    "integer",
    "normal",
    "plain",
    "shuffle",
    "uniform",
]
