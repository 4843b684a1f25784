"""The test library in counter.c, and Procgen's binary."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gym3x import libenv
from gym3x.libenv.library import library_file
from gym3x.libenv.procgen_binary import ProcgenNotFoundError, find_procgen

COUNTER_FUNCTIONS = [
    "int count_open(libenv_env *);",
    "const struct libenv_option *get_option(libenv_env *, const char *);",
    "bool is_aligned(libenv_env *);",
]
RECORDED_DIGEST = "4a8f1ab28ee2a151413048148e6ba7bab5add5afd57393698dca2c507ebbf1d7"
"""`digest_of_games` for the procgen package's 16 games in one env, with rand_seed=7."""


def build_counter(folder, *flags, header_dir=None):
    """Compile counter.c into `folder`, under the default library name."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    source, output = Path(__file__).with_name("counter.c"), folder / library_file("env")
    include = f"-I{header_dir or libenv.get_header_dir()}"
    options = ["-shared", "-fPIC", "-fvisibility=hidden", "-std=c99", "-Wall", "-Werror", *flags]
    subprocess.run(["cc", *options, include, source, "-o", output], check=True)
    return folder


def procgen_or_skip():
    try:
        return find_procgen()
    except ProcgenNotFoundError:
        pytest.skip("needs Procgen's binary")


def play_procgen(env, steps, seed=0):
    """`observe` and `get_info` over seeded random steps, of our Procgen or the real one."""
    run = [(env.observe(), env.get_info())]
    for action in np.random.RandomState(seed).randint(15, size=(steps, env.num)):
        env.act(action)
        run.append((env.observe(), env.get_info()))
    return run


def digest_of_games(env):
    digest = hashlib.sha256()
    for (rew, ob, first), infos in play_procgen(env, 200):
        numbers = [info[key] for info in infos for key in sorted(info)]
        for array in (rew, ob["rgb"], first, *numbers):
            digest.update(array.tobytes())
    return digest.hexdigest()
