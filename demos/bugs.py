"""Learners, and bugs to plant in them, for `planted_bugs.py`."""

import dataclasses
from collections.abc import Callable
from typing import Any
from unittest import mock

import off_policy
import ppo
import torch
from off_policy import DQN, SAC, TD3, OffPolicy
from ppo import PPO, Agent

from gym3x.testing.probes import PROBES

Plant = Callable[[], Any]


def in_rollout(**changes: Callable[[ppo.Tensors], torch.Tensor]) -> Plant:
    """Spoil what `collect` returns."""
    collect = PPO.collect

    def spoiled(self: PPO) -> ppo.Tensors:
        rollout = collect(self)
        return rollout | {key: change(rollout) for key, change in changes.items()}

    return lambda: mock.patch.object(PPO, "collect", spoiled)


def in_method(owner: type, name: str, change: Callable[[Any], Any]) -> Plant:
    """Spoil what a method returns."""
    method = getattr(owner, name)
    return lambda: mock.patch.object(owner, name, lambda *args: change(method(*args)))


def instead(owner: type, **attributes: Any) -> Plant:
    return lambda: mock.patch.multiple(owner, **attributes)


def in_gamma(change: Callable[[float], float]) -> Plant:
    start = PPO.__init__

    def spoiled(self: PPO, env: Any, settings: ppo.Settings, seed: int) -> None:
        start(self, env, dataclasses.replace(settings, gamma=change(settings.gamma)), seed)

    return lambda: mock.patch.object(PPO, "__init__", spoiled)


def in_batches(key: str, change: Callable[[torch.Tensor], torch.Tensor]) -> Plant:
    def spoil(batches: Any) -> Any:
        return ((batch | {key: change(batch[key])}, memory) for batch, memory in batches)

    return in_method(PPO, "minibatches", spoil)


def in_forget(forget: Callable[[torch.Tensor], torch.Tensor]) -> Plant:
    return instead(Agent, forget=lambda self, memory, first: forget(memory))


def bootstrapping_every_ending() -> Any:
    def cut_values(self: PPO, first: Any) -> torch.Tensor:
        values, endings = torch.zeros(self.env.num), self.env.get_endings()
        memory = self.memory[endings.slots]
        values[endings.slots] = self.value_of(endings.final_ob, ~endings.known, memory)
        return values

    return mock.patch.object(PPO, "cut_values", cut_values)


def late(key: str) -> Callable[[ppo.Tensors], torch.Tensor]:
    return lambda rollout: rollout[key].roll(1, 0)


def nothing(rollout: ppo.Tensors) -> torch.Tensor:
    return torch.zeros_like(rollout["ended"])


def in_replay(**changes: Callable[[dict[str, Any]], Any]) -> Plant:
    """Spoil the rows that an off-policy learner remembers."""
    return in_method(
        OffPolicy, "play", lambda rows: rows | {key: spoil(rows) for key, spoil in changes.items()}
    )


def in_replay_gamma(change: Callable[[float], float]) -> Plant:
    start = OffPolicy.__init__
    return instead(OffPolicy, __init__=lambda self, env, gamma: start(self, env, change(gamma)))


def cut_to_next_episode() -> Any:
    follows = OffPolicy.what_follows

    def spoiled(self: OffPolicy, shown: ppo.Tensors, first: torch.Tensor) -> Any:
        return shown, follows(self, {key: part.clone() for key, part in shown.items()}, first)[1]

    return mock.patch.object(OffPolicy, "what_follows", spoiled)


def rewards_in_a_column() -> Any:
    update = OffPolicy.update

    def spoiled(self: OffPolicy, batch: dict[str, Any]) -> None:
        update(self, batch | {"reward": batch["reward"][:, None]})

    return mock.patch.object(OffPolicy, "update", spoiled)


def summing_a_world() -> Any:
    play = OffPolicy.play

    def spoiled(self: OffPolicy) -> dict[str, Any]:
        rows, size = play(self), self.env.group_size
        return rows | {"reward": rows["reward"].view(-1, size).sum(1).repeat_interleave(size)}

    return mock.patch.object(OffPolicy, "play", spoiled)


def without_values(train: Callable[..., Any]) -> Callable[..., Any]:
    def train_without_values(env: Any, **options: Any) -> Any:
        policy = train(env, **options)
        return lambda ob, first: (policy(ob, first)[0], None)

    return train_without_values


class SACWithValues(SAC):
    """So little entropy that its values are nearly plain returns."""

    entropy_weight = 0.03
    greedy = off_policy.ActorCritic.greedy


# Each is what was done: (the name that the report should give it, how to plant it). None stands
# for a bug that the check has no name for, where it should say that no known bug fits.
Bugs = dict[str, tuple[str | None, Plant]]
IN_PPO: Bugs = {
    "Gamma is 1": ("no discount", in_gamma(lambda gamma: 1.0)),
    "Gamma applied twice": (
        "discount too strong, or no credit over time",
        in_gamma(lambda gamma: gamma**2),
    ),
    "No value after a cut": ("truncation treated as termination", in_rollout(cut_value=nothing)),
    "A cut takes the next value": (
        "truncation bootstrapped from the next episode",
        in_rollout(cut_value=lambda rollout: (rollout["cut_value"] != 0) * rollout["next_value"]),
    ),
    "Endings ignored": ("bootstrap across episodes", in_rollout(ended=nothing, cut_value=nothing)),
    "Every ending is a cut": ("termination treated as truncation", bootstrapping_every_ending),
    "`first` from before the act": (
        "`first` off by one",
        in_rollout(ended=lambda rollout: rollout["first"]),
    ),
    "Reward from before the act": ("reward off by one", in_rollout(reward=late("reward"))),
    "The previous observation": ("stale observation", in_rollout(ob=late("ob"))),
    "One observation buffer": (
        "stale observation",
        in_rollout(ob=lambda rollout: rollout["ob"][-1:].expand_as(rollout["ob"])),
    ),
    "Rewards reshaped, not transposed": (
        "slots mixed up",
        in_rollout(reward=lambda rollout: rollout["reward"].T.reshape(rollout["reward"].shape)),
    ),
    "The neighbour's reward": (
        "slots mixed up",
        in_rollout(reward=lambda rollout: rollout["reward"].roll(1, 1)),
    ),
    "The previous action": (
        "action off by one, or not the one taken",
        in_rollout(action=late("action"), log_chance=late("log_chance")),
    ),
    "Advantage negated": ("advantage sign", in_batches("advantage", torch.neg)),
    "Advantage zeroed": ("policy not trained", in_batches("advantage", torch.zeros_like)),
    "Value detached": ("value not trained", in_method(Agent, "value", torch.detach)),
    "Penalties dropped": (None, in_rollout(reward=lambda rollout: rollout["reward"].relu())),
}
IN_GRU: Bugs = {
    "Memory never cleared": ("hidden state never cleared", in_forget(lambda memory: memory)),
    "Memory always cleared": ("hidden state always cleared", in_forget(torch.zeros_like)),
}


IN_REPLAY: Bugs = {
    "Gamma is 1": ("no discount", in_replay_gamma(lambda gamma: 1.0)),
    "Gamma applied twice": (
        "discount too strong, or no credit over time",
        in_replay_gamma(lambda gamma: gamma**2),
    ),
    "No value after a cut": (
        "truncation treated as termination",
        instead(OffPolicy, what_follows=lambda self, shown, first: (shown, ~first)),
    ),
    "A cut takes the next value": (
        "truncation bootstrapped from the next episode",
        cut_to_next_episode,
    ),
    "Endings ignored": (
        "bootstrap across episodes",
        instead(OffPolicy, what_follows=lambda self, shown, first: (shown, first | True)),
    ),
    "Every ending is a cut": (
        "termination treated as truncation",
        in_replay(goes_on=lambda rows: rows["goes_on"] | True),
    ),
    "Target never updated": (
        "target network frozen, or no next value",
        instead(OffPolicy, following_rate=0),
    ),
    "Target follows at 0.005": (
        "target network too slow",
        instead(OffPolicy, following_rate=0.005),
    ),
    "Next observation is this one": (
        "next observation is not the next",
        in_replay(next=lambda rows: rows["seen"]),
    ),
}
IN_DQN: Bugs = {
    "Rewards broadcast from a column": ("slots mixed up", rewards_in_a_column),
    "Explores outside the mask": (
        "action mask ignored",
        instead(
            DQN,
            random_action=lambda self, _: torch.randint(
                self.env.ac_space.eltype.n, (self.env.num,)
            ),
        ),
    ),
    "Target ignores the mask": (
        "next value ignores the action mask",
        instead(DQN, next_value=lambda self, seen: self.target_critic(seen["ob"]).amax(1)),
    ),
    "Rivals' rewards summed": ("agents' rewards mixed up", summing_a_world),
    "Rewards squared": (None, in_replay(reward=lambda rows: rows["reward"] ** 2)),
    "Rewards rounded down": (None, in_replay(reward=lambda rows: rows["reward"].floor())),
}
IN_TD3: Bugs = {
    "Actions 50 times too large": (
        "actions on the wrong scale",
        in_method(TD3, "for_env", lambda action: 50 * action),
    ),
    "Actions not rescaled": (
        "action bounds ignored",
        instead(TD3, for_env=lambda self, action: action.numpy()),
    ),
    "Bounds taken as symmetric": (
        "action bounds ignored",
        instead(TD3, for_env=lambda self, action: action.numpy() * self.env.ac_space.eltype.high),
    ),
    "One output for every number": (
        "action dimensions mixed up",
        in_method(TD3, "best_action", lambda action: action[:, :1].expand_as(action)),
    ),
    "Actor's loss negated": ("advantage sign", in_method(TD3, "actor_loss", torch.neg)),
}
IN_SAC: Bugs = {
    "No tanh correction": ("no tanh correction", in_method(SAC, "log_slope", torch.zeros_like)),
    "Entropy's sign flipped": (
        "entropy sign",
        in_method(SAC, "sample", lambda drawn: (drawn[0], -drawn[1])),
    ),
    "Sample not reparameterised": (
        "policy not trained",
        in_method(SAC, "sample", lambda drawn: (drawn[0].detach(), drawn[1])),
    ),
}


def some(bugs: Bugs, *beginnings: str) -> Bugs:
    return {done: bug for done, bug in bugs.items() if done.startswith(beginnings)}


def sb3(name: str) -> Callable[..., Any]:
    def train(env: Any, **options: Any) -> Any:
        import check_sb3  # only these rows need Stable-Baselines3

        return getattr(check_sb3, name)(env, **options)

    return train


EXTRAS, BOX = {"masks": True, "multi_agent": True}, {"actions": "box"}
MEMORY_ALONE = {"recurrent": True, "skip": PROBES.keys() - {"memory", "memory_reset"}}
# Each is a learner's name: (its train function, its options for check_learner, its bugs).
LEARNERS: dict[str, tuple[Callable[..., Any], dict[str, Any], Bugs]] = {
    "PPO": (ppo.train, {}, IN_PPO),
    "PPO, no values": (without_values(ppo.train), {}, some(IN_PPO, "Gamma", "No value", "Endings")),
    "PPO, GRU": (ppo.train_recurrent, MEMORY_ALONE, IN_GRU),
    "PPO, Gaussian": (ppo.train, BOX, {}),
    "DQN": (off_policy.dqn, EXTRAS, some(IN_REPLAY, "Gamma is", "No", "Target", "Next") | IN_DQN),
    "TD3": (off_policy.td3, BOX, some(IN_REPLAY, "A cut", "Target never") | IN_TD3),
    "SAC, no values": (
        off_policy.sac,
        BOX,
        some(IN_REPLAY, "Gamma", "No", "A cut", "E", "Target never") | IN_SAC,
    ),
    "SAC": (SACWithValues.train, BOX, some(IN_SAC, "No tanh", "Entropy")),
    "SB3 PPO": (sb3("ppo"), {}, {}),
    "SB3 DQN": (sb3("dqn"), {}, {}),
    "SB3 TD3": (sb3("td3"), BOX, {}),
    "SB3 SAC": (sb3("sac"), BOX, {}),
}
