"""Run envs and scripts."""

import os
import subprocess
import sys
import textwrap

import numpy as np

from gym3x import types_np
from gym3x.testing.env_check.snapshots import difference, snapshot

ONE_WORLD = ["that worlds are independent: the env has only one"]


def play(env, steps=30, seed=0):
    """Everything that the env shows over some seeded random steps."""
    rng, run = np.random.default_rng(seed), [snapshot(env)]
    for _ in range(steps):
        env.act(types_np.sample(env.ac_space, (env.num,), rng))
        run.append(snapshot(env))
    return run


def assert_same(a, b):
    assert (found := difference(a, b)) is None, found


def python(script, cwd=None, check=True, timeout=240, **environment):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert not check or done.returncode == 0, done.stderr
    return done
