"""Train any of HARL's algorithms against a game's bot, with HARL itself unchanged.

    python demos/libraries/train_harl.py                 # MAPPO in the arena
    python demos/libraries/train_harl.py --game haxball --algo happo --set lr=0.001

Needs HARL (github.com/PKU-MARL/HARL) and `absl-py`. HARL knows a fixed list of envs, so the game
takes the place of its "gym", whose logger and agent count fit any env.
"""

import ast
import sys
from types import SimpleNamespace
from typing import Annotated, Any

import numpy as np
import typer
from tasks import Meter

import gym3x

GAMES = {
    "arena": {
        "actions": "discrete",
        "reward_function": {"damageEnemyUnit": 0.01, "damageEnemyStatue": 0.01, "teamSpirit": 0.5},
    },
    "haxball": {
        "red": 2,
        "blue": 2,
        "start": "random",
        "rewards": {"goal": 1, "concede": -1, "ball_to_goal": 0.03, "ball_distance": -0.01},
    },
}
SETTINGS = {
    "n_rollout_threads": 128,
    "episode_length": 32,
    "hidden_sizes": [64, 64],
    "lr": 2e-3,
    "critic_lr": 2e-3,
    "torch_threads": 1,
    "use_eval": False,
}
"""In place of HARL's defaults, which suit a few slow envs."""


def main(
    game: str = "arena",
    algo: str = "mappo",
    steps: Annotated[int, typer.Option(help="Of whole teams, as HARL counts.")] = 600_000,
    changes: Annotated[list[str] | None, typer.Option("--set", help="HARL's key=value.")] = None,
) -> None:
    if game not in GAMES:
        raise typer.BadParameter(f"the games are {', '.join(GAMES)}")
    # HARL uses these two, which NumPy and Python have dropped.
    np.int, sys.modules["uu"] = int, SimpleNamespace(Error=OSError)
    from harl.utils import configs_tools, envs_tools

    meters = []

    def make_train_env(_: str, seed: int, worlds: int, env_args: Any) -> gym3x.ToShareVecEnv:
        with gym3x.make(game, **GAMES[game]) as one_world:
            slots = worlds * one_world.num
        both_teams = gym3x.make(game, slots, seed, state=True, **GAMES[game])
        bot = both_teams.bot()
        meters.append(Meter(gym3x.OpponentWrapper(both_teams, bot)))
        return gym3x.ToShareVecEnv(meters[-1])

    envs_tools.make_train_env = make_train_env
    envs_tools.make_eval_env = lambda name, seed, *rest: make_train_env(name, seed + 1, *rest)
    from harl.runners import RUNNER_REGISTRY  # only now, since it imports those two by name

    algo_args, _ = configs_tools.get_defaults_yaml_args(algo, "gym")
    env_args = {"scenario": game, "state_type": "FP"}  # FP: each agent has its own reward
    given = dict(map(read_setting, changes or []))
    if unknown := given.keys() - {key for part in (*algo_args.values(), env_args) for key in part}:
        raise typer.BadParameter(f"{algo} has no setting {', '.join(sorted(unknown))}")
    configs_tools.update_args(SETTINGS | {"num_env_steps": steps} | given, algo_args, env_args)
    args = {"algo": algo, "env": "gym", "exp_name": "gym3x"}
    runner = RUNNER_REGISTRY[algo](args, algo_args, env_args)
    runner.run()
    meters[0].report()
    runner.close()


def read_setting(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    try:
        return key, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return key, value


if __name__ == "__main__":
    typer.run(main)
