"""A readable PPO on observe and act: feed-forward or GRU, discrete or continuous. Needs torch.

    gym3x check demos/ppo.py:train
    gym3x check demos/ppo.py:train_recurrent --recurrent

The other training demos build on it. A dict observation may have `ob` or `rgb`, an `action_mask`,
and a `state`, which the critic then sees too. It learns on torch's default device.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Distribution, Independent, Normal

import gym3x
from gym3x.types import DictType, Real, TensorType, ValType, multimap

Tensors = dict[str, Tensor]


@dataclass
class Settings:
    gamma: float = 0.99
    gae_lambda: float = 0.95
    horizon: int = 32  # steps of each slot between updates
    epochs: int = 4
    minibatches: int = 4
    learning_rate: float = 3e-3
    clip: float = 0.2
    entropy_weight: float = 0.01
    width: int = 64
    recurrent: bool = False


def as_inputs(ob: Any) -> Tensors:
    """Every observation as a dict of tensors with the main one under "ob"."""
    parts = ob if isinstance(ob, dict) else {"ob": ob}
    return {"ob" if key == "rgb" else key: torch.as_tensor(part) for key, part in parts.items()}


class Encoder(nn.Module):
    """From a choice, a vector or a picture to `width` features."""

    def __init__(self, space: TensorType, width: int, extra_inputs: int = 0) -> None:
        super().__init__()
        self.is_picture = space.ndim == 3
        if self.is_picture:
            layers = [nn.Conv2d(space.shape[2], 16, 4, 4), nn.ReLU(), nn.Conv2d(16, 32, 3, 2)]
            size = nn.Sequential(*layers)(torch.zeros(space.shape).permute(2, 0, 1)).numel()
            layers += [nn.ReLU(), nn.Flatten(), nn.Linear(size, width)]
        elif space.ndim:
            layers = [nn.Linear(space.size + extra_inputs, width)]
        else:
            layers = [nn.Embedding(space.eltype.n, width)]
        self.layers = nn.Sequential(*layers, nn.ReLU(), nn.Linear(width, width), nn.ReLU())

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.permute(0, 3, 1, 2) / 255 if self.is_picture else x)


class Agent(nn.Module):
    """The actor and the critic. They share their features if those are costly or remembered."""

    def __init__(
        self, ob_space: ValType, ac_space: TensorType, width: int, recurrent: bool
    ) -> None:
        super().__init__()
        parts = dict(ob_space.items()) if isinstance(ob_space, DictType) else {"ob": ob_space}
        main, self.ac_space = parts.get("ob") or parts["rgb"], ac_space
        self.encoder = Encoder(main, width)
        self.gru = nn.GRUCell(width, width) if recurrent else None
        is_shared = recurrent or self.encoder.is_picture
        state_size = parts["state"].size if "state" in parts else 0
        self.critic_encoder = None if is_shared else Encoder(main, width, state_size)
        self.is_continuous = isinstance(ac_space.eltype, Real)
        self.actor = nn.Linear(width, ac_space.size if self.is_continuous else ac_space.eltype.n)
        self.actor.weight.data *= 0.01  # start by trying everything
        self.actor.bias.data.zero_()
        self.log_deviation = nn.Parameter(torch.zeros(ac_space.size))
        self.critic = nn.Linear(width, 1)

    def blank_memory(self, slots: int) -> Tensor:
        return torch.zeros(slots, self.gru.hidden_size if self.gru else 0)

    def forget(self, memory: Tensor, first: Tensor) -> Tensor:
        return memory * ~first[:, None]

    def features(self, inputs: Tensors, first: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Rows run step by step, each step with one row for each row of `memory`."""
        features = self.encoder(inputs["ob"])
        if self.gru is None:
            return features, memory
        steps = []
        for seen, is_first in zip(features.split(len(memory)), first.split(len(memory))):
            steps.append(memory := self.gru(seen, self.forget(memory, is_first)))
        return features + torch.cat(steps), memory

    def choices(self, features: Tensor, inputs: Tensors) -> Distribution:
        out = self.actor(features)
        if self.is_continuous:
            return Independent(Normal(out, self.log_deviation.exp(), False), 1, False)
        if "action_mask" in inputs:
            out = out.masked_fill(inputs["action_mask"] == 0, -1e9)
        return Categorical(logits=out, validate_args=False)

    def value(self, features: Tensor, inputs: Tensors) -> Tensor:
        if self.critic_encoder is not None:
            seen = [inputs[key] for key in ("ob", "state") if key in inputs]
            features = self.critic_encoder(torch.cat(seen, -1) if len(seen) > 1 else seen[0])
        return self.critic(features)[:, 0]

    def for_env(self, action: Tensor) -> np.ndarray:
        if not self.is_continuous:
            return action.numpy(force=True)
        shaped = action.numpy(force=True).reshape(len(action), *self.ac_space.shape)
        return shaped.clip(self.ac_space.eltype.low, self.ac_space.eltype.high)

    def policy(self, greedy: bool = True) -> Callable[..., Any]:
        """`policy(ob, first) -> (action, value)`, with a memory of its own."""
        memory = None

        @torch.no_grad()
        def play(ob: Any, first: Any) -> Any:
            nonlocal memory
            inputs, memory = (
                as_inputs(ob),
                self.blank_memory(len(first)) if memory is None else memory,
            )
            features, memory = self.features(inputs, torch.as_tensor(first), memory)
            choices = self.choices(features, inputs)
            action = choices.mode if greedy else sample(choices)
            return self.for_env(action), self.value(features, inputs).numpy(force=True)

        return play

    def opponent(self, frozen: bool = True) -> Callable[[Any], Any]:
        """A feed-forward agent as `policy(ob)`: a copy as it is now, or itself as it learns."""
        agent = copy.deepcopy(self) if frozen else self

        @torch.no_grad()
        def play(ob: Any) -> Any:
            inputs = as_inputs(ob)
            return agent.for_env(sample(agent.choices(agent.encoder(inputs["ob"]), inputs)))

        return play


def sample(choices: Distribution) -> Tensor:
    if isinstance(choices, Categorical):  # several times quicker than its own sample
        below = choices.probs.cumsum(1)
        return (below < torch.rand(len(below), 1).clamp(min=1e-6) * below[:, -1:]).sum(1)
    return choices.sample()


class PPO:
    def __init__(self, env: gym3x.Env, settings: Settings, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.env, self.settings = env, settings
        self.agent = Agent(env.ob_space, env.ac_space, settings.width, settings.recurrent)
        self.optimizer = torch.optim.Adam(self.agent.parameters(), eps=1e-5, fused=True)
        self.memory = self.agent.blank_memory(env.num)
        self.steps = 0

    def improve(self, progress: float) -> None:
        """Play and learn once. The learning rate falls to 0 as `progress` goes from 0 to 1."""
        self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)
        memory = self.memory
        rollout = self.collect()
        rollout["advantage"] = self.advantages(rollout)
        rollout["return"] = rollout["advantage"] + rollout["value"]
        for _ in range(self.settings.epochs):
            for batch, start in self.minibatches(rollout, memory):
                self.optimizer.zero_grad()
                self.loss(batch, start).backward()
                nn.utils.clip_grad_norm_(self.agent.parameters(), 0.5, foreach=True)
                self.optimizer.step()

    @torch.no_grad()
    def collect(self) -> Tensors:
        """Tensors of [horizon, slots]: what was seen, what was done, and what came of it."""
        agent, steps = self.agent, []
        ob, first = self.observe()
        for _ in range(self.settings.horizon):
            step = as_inputs(ob) | {"first": torch.as_tensor(first)}
            features, self.memory = agent.features(step, step["first"], self.memory)
            choices = agent.choices(features, step)
            action = sample(choices)
            step |= {"action": action, "log_chance": choices.log_prob(action)}
            step["value"] = agent.value(features, step)
            rew, ob, first = self.step(agent.for_env(action))
            step |= {"reward": torch.as_tensor(rew), "ended": torch.as_tensor(first)}
            steps.append(step | {"cut_value": self.cut_values(first)})
        rollout = {key: torch.stack([step[key] for step in steps]) for key in steps[0]}
        last_value = self.value_of(ob, first, self.memory)
        rollout["next_value"] = torch.cat([rollout["value"][1:], last_value[None]])
        self.steps += self.settings.horizon * self.env.num
        return rollout

    def observe(self) -> tuple[Any, np.ndarray]:
        return self.env.observe()[1:]

    def step(self, action: np.ndarray) -> tuple[np.ndarray, Any, np.ndarray]:
        self.env.act(action)
        return self.env.observe()  # this reward and this `first` close the step

    def value_of(self, ob: Any, first: np.ndarray, memory: Tensor) -> Tensor:
        inputs = as_inputs(ob)
        return self.agent.value(
            self.agent.features(inputs, torch.as_tensor(first), memory)[0], inputs
        )

    def cut_values(self, first: np.ndarray) -> Tensor:
        """What each episode that a time limit just cut short was still worth."""
        values = torch.zeros(self.env.num)
        if first.any() and (endings := self.env.get_endings()).truncated.any():
            cut = endings.take(endings.truncated)
            values[cut.slots] = self.value_of(cut.final_ob, ~cut.truncated, self.memory[cut.slots])
        return values

    def advantages(self, rollout: Tensors) -> Tensor:
        gamma, goes_on = self.settings.gamma, ~rollout["ended"]
        future = rollout["next_value"] * goes_on + rollout["cut_value"]
        advantages = rollout["reward"] + gamma * future - rollout["value"]
        for step in reversed(range(len(advantages) - 1)):
            advantages[step] += (
                gamma * self.settings.gae_lambda * goes_on[step] * advantages[step + 1]
            )
        return advantages

    def minibatches(self, rollout: Tensors, memory: Tensor) -> Any:
        """Whole slots at a time, so that a GRU can replay them from the memory they began with."""
        for slots in torch.randperm(self.env.num).chunk(self.settings.minibatches):
            batch = multimap(lambda part, at=slots: part.index_select(1, at).flatten(0, 1), rollout)
            yield batch, memory[slots]

    def loss(self, batch: Tensors, memory: Tensor) -> Tensor:
        features, _ = self.agent.features(batch, batch["first"], memory)
        choices, clip = self.agent.choices(features, batch), self.settings.clip
        ratio = (choices.log_prob(batch["action"]) - batch["log_chance"]).exp()
        advantage = (batch["advantage"] - batch["advantage"].mean()) / (
            batch["advantage"].std() + 1e-3
        )
        gain = torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)
        error = self.agent.value(features, batch) - batch["return"]
        bonus = self.settings.entropy_weight * choices.entropy()
        return (0.5 * error**2 - gain - bonus).mean()


def train(env: gym3x.Env, *, steps: int, gamma: float, seed: int, recurrent: bool = False) -> Any:
    """The form that `gym3x.testing.check_learner` asks for."""
    torch.set_num_threads(1)  # more only get in each other's way on so small a network
    learner = PPO(env, Settings(gamma, recurrent=recurrent), seed)
    while learner.steps < steps:
        learner.improve(learner.steps / steps)
    return learner.agent.policy()


def train_recurrent(env: gym3x.Env, *, steps: int, gamma: float, seed: int) -> Any:
    return train(env, steps=steps, gamma=gamma, seed=seed, recurrent=True)
