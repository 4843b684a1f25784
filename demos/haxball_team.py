"""2v2 Haxball through HARL's interface, with a critic that sees the whole match.

One policy plays all four players. Needs the torch and ratings extras.
"""

from typing import Any

import numpy as np
import runs
import torch
from haxball_self_play import SETTINGS, Offsets, fade_shaping, with_offsets
from ppo import PPO, Settings

import gym3x
from gym3x.types import DictType, Real, TensorType, discrete_scalar


class TeamPPO(PPO):
    """The demo PPO, which plays through a ShareVecEnv alone: arrays are [games, agents, ...]."""

    def __init__(self, games: Any, settings: Settings, seed: int) -> None:
        self.games = games
        spaces = {"ob": games.observation_space[0], "state": games.share_observation_space[0]}
        ob_space = DictType({key: TensorType(Real(), box.shape) for key, box in spaces.items()})
        choices = discrete_scalar(int(games.action_space[0].n))
        super().__init__(
            gym3x.Env(ob_space, choices, games.num_envs * games.n_agents), settings, seed
        )
        self.start = games.reset()[:2]

    def observe(self) -> tuple[Any, np.ndarray]:
        return by_agent(*self.start), np.zeros(self.env.num, bool)  # only a GRU would need `first`

    def step(self, action: np.ndarray) -> tuple[np.ndarray, Any, np.ndarray]:
        result = self.games.step(action.reshape(self.games.num_envs, -1, 1))
        self.start, (rewards, dones, self.infos) = result[:2], result[2:5]
        return rewards.ravel(), by_agent(*self.start), dones.ravel()

    def cut_values(self, first: np.ndarray) -> torch.Tensor:
        values = torch.zeros(self.games.num_envs, self.games.n_agents)
        ended = np.flatnonzero(first[:: self.games.n_agents])
        if cut := [game for game in ended.tolist() if self.infos[game][0]["bad_transition"]]:
            keys = "original_obs", "original_state"
            final = by_agent(
                *(np.stack([self.infos[game][0][key] for game in cut]) for key in keys)
            )
            values[cut] = self.value_of(final, first[:0], self.memory).reshape(len(cut), -1)
        return values.ravel()


def by_agent(obs: np.ndarray, share_obs: np.ndarray) -> dict[str, np.ndarray]:
    return {"ob": obs.reshape(-1, obs.shape[2]), "state": share_obs.reshape(-1, share_obs.shape[2])}


def main() -> None:
    run = runs.arguments(__doc__, minutes=6, out="haxball-team-run")
    match = {"red": 2, "blue": 2, "state": True, "start": "random", "threads": run.threads}
    game = gym3x.make("haxball", 2048, run.seed, team_sharing=0.5, **match)
    learner = TeamPPO(gym3x.ToShareVecEnv(Offsets(game)), SETTINGS, run.seed)
    judge, play = (
        gym3x.make("haxball", 4 * run.games, **match),
        learner.agent.opponent(frozen=False),
    )
    rivals = {"team": lambda ob: play(with_offsets(ob)), "bot": judge.bot()}

    def improve(progress: float) -> None:
        fade_shaping(game, progress)
        learner.improve(progress)

    for minutes in runs.stages(improve, run.minutes, count=6):
        wins = gym3x.tournament(rivals, judge, run.games, run.seed + 10_000).wins
        print(
            f"{minutes:.1f} minutes: won {wins[0, 1]} and lost {wins[1, 0]} against the bot",
            flush=True,
        )
    torch.save(learner.agent.state_dict(), run.out / "checkpoint.pt")


if __name__ == "__main__":
    main()
