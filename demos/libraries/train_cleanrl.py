"""Does CleanRL's `ppo_procgen.py` learn coinrun, with only its import changed?

    python demos/libraries/train_cleanrl.py

Needs torch, `tensorboard`, `gym==0.23.1` and, for the script alone,
`pip install --no-deps --ignore-requires-python cleanrl==1.2.0`.
"""

import importlib.metadata
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import typer
from tasks import Meter, report

import gym3x
from gym3x.procgen import ProcgenGym3Env

SLOTS = 16
SETTINGS = f"--env-id coinrun --num-envs {SLOTS} --num-steps 32 --update-epochs 1 --gamma 0.99"
"""The script's own options. Its defaults suit a GPU and 25 million steps."""


def coinrun(slots: int) -> gym3x.Env:
    return ProcgenGym3Env(slots, "coinrun", distribution_mode="easy", rand_seed=0)


def random_return() -> float:
    """The first tenth of episodes is no baseline here, since they shorten as it learns."""
    env, rng = Meter(coinrun(64)), np.random.default_rng(0)
    for _ in range(10_000):
        env.act(gym3x.types_np.sample(env.ac_space, (env.num,), rng))
    return np.mean(env.returns)


def main(steps: int = 40_960) -> None:
    source = importlib.metadata.distribution("cleanrl").locate_file("cleanrl/ppo_procgen.py")
    script = source.read_text().replace("from procgen import", "from gym3x.procgen import")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ppo.py").write_text(script)
        command = [sys.executable, "ppo.py", "--total-timesteps", str(steps), *SETTINGS.split()]
        printed = subprocess.check_output(command, cwd=folder, text=True)
    returns = [float(found) for found in re.findall(r"episodic_return=(\S+)", printed)]
    rate = int(re.findall(r"SPS: (\d+)", printed)[-1])
    report(returns, steps, steps / rate, coinrun(SLOTS))
    print(f"random play returns {random_return():.2f}")


if __name__ == "__main__":
    typer.run(main)
