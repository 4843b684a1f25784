"""Train arena units against their past selves, then rate the checkpoints in a league.

Needs the torch, ratings and plot extras. To watch the last checkpoint in arena-run, or in the
folder or file that ARENA_RUN names:

    gym3x view arena --policy demos/arena_league.py:agent
"""

import functools
import os
from pathlib import Path
from typing import Any

import runs
import self_play
from ppo import Settings

import gym3x

RUN = "arena-run"
SETTINGS = Settings(gamma=0.98, epochs=1, minibatches=16, learning_rate=2e-3, width=128)
REWARDS = {
    "victory": 1,
    "loss": -1,
    "killEnemyStatue": 0,
    "killEnemyUnit": 0.2,
    "teamSpirit": 0.3,
    "damageEnemyUnit": 0.005,
    "damageEnemyStatue": 0.003,
    "friendlyFire": -0.005,
    "damageTaken": -0.002,
    "healTeammate1": 0.003,
    "healTeammate2": 0.003,
    "healEnemy": -0.005,
}


@functools.cache
def trained() -> Any:
    run = Path(os.environ.get("ARENA_RUN", RUN))
    return self_play.load(run, gym3x.make("arena", actions="discrete"), SETTINGS).opponent()


def agent(ob: Any) -> Any:
    return trained()(ob)


agent.env_options = {"actions": "discrete"}


def main() -> None:
    run = runs.arguments(__doc__, minutes=6, out=RUN)
    options = {"actions": "discrete", "reward_function": REWARDS, "threads": run.threads}
    game = gym3x.make("arena", 6 * 512, run.seed, **options)
    league = {}
    for minutes, learner in self_play.against_past_selves(game, SETTINGS, run, checkpoints=6):
        print(f"{minutes:.1f} minutes, {learner.steps / 1e6:.1f}M steps", flush=True)
        league[f"checkpoint {len(league)}"] = learner.agent.opponent()
    standings = gym3x.tournament({**league, "bot": game.bot()}, game, run.games, run.seed)
    print(standings)
    (run.out / "ratings.json").write_text(standings.to_json())
    standings.save_plot(run.out / "ratings.png")


if __name__ == "__main__":
    main()
