"""A painted env, and ways to wait for a viewer that runs beside the test."""

import os
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import gym3x
from gym3x.types import DictType, Discrete, TensorType, discrete_scalar


class Slides(gym3x.Env):
    """Red is 10 times the step, green 40 times the slot, and a white pixel marks the top left."""

    def __init__(self, num=1, length=5, size=(8, 12), info=None):
        picture = TensorType(Discrete(256, "uint8"), (*size, 3))
        super().__init__(DictType(rgb=picture), discrete_scalar(4), num)
        self.length, self.size, self.info, self.steps, self.actions = length, size, info, 0, []

    def observe(self):
        frames = np.zeros((self.num, *self.size, 3), np.uint8)
        frames[..., 0] = self.steps % self.length * 10 % 256
        frames[..., 1] = 40 * np.arange(self.num)[:, None, None]
        frames[:, 0, 0] = 255
        first = np.full(self.num, self.steps % self.length == 0)
        return np.ones(self.num, np.float32), {"rgb": frames}, first

    def act(self, ac):
        self.actions.append(int(gym3x.action_checker(self.ac_space, self.num)(ac)[0]))
        self.steps += 1

    def get_info(self):
        return [dict(self.info or {}) for _ in range(self.num)]


def eventually(condition, seconds=40, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


@contextmanager
def running(*words, cwd=None, **environment):
    """A Python process, whose stderr and stdout can be read line by line."""
    tests = str(Path(__file__).parent.parent)
    path = os.pathsep.join(filter(None, [tests, os.environ.get("PYTHONPATH")]))
    with subprocess.Popen(
        [sys.executable, "-u", *map(textwrap.dedent, words)],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": path, **environment},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def printed_url(process):
    return next(line for line in process.stderr if "http://" in line).split()[-1]
