"""A small DQN, TD3 and SAC on observe and act, for vector observations. Needs torch.

gym3x check demos/off_policy.py:dqn --masks
gym3x check demos/off_policy.py:td3 --actions box
gym3x check demos/off_policy.py:sac --actions box
"""

import copy
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

import gym3x
from gym3x.types import DictType, multimap

Tensors = dict[str, Tensor]
WIDTH, BATCH, LEARNING_RATE = 32, 128, 1e-2
STEPS_AN_UPDATE = 4  # of the whole batch of slots
WARM_UP = 0.1  # the share of training that is played at random


def network(inputs: int, outputs: int) -> nn.Module:
    hidden = nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(WIDTH, outputs))


def as_inputs(ob: Any) -> Tensors:
    """Every observation as a dict of tensors, with "ob" and perhaps "action_mask"."""
    return multimap(torch.as_tensor, ob if isinstance(ob, dict) else {"ob": ob})


class OffPolicy:
    """Plays, remembers every step, and fits a critic to the targets from a slow copy of it."""

    critic: nn.Module
    following_rate = 0.2  # how far that copy moves towards the critic after each update

    def __init__(self, env: gym3x.Env, gamma: float) -> None:
        self.env, self.gamma = env, gamma
        self.ob_size = (
            env.ob_space["ob"] if isinstance(env.ob_space, DictType) else env.ob_space
        ).size
        self.optimizers: dict[nn.Module, torch.optim.Optimizer] = {}
        self.progress = 0.0

    def learn(self, steps: int) -> None:
        self.target_critic = copy.deepcopy(self.critic)
        num, count = self.env.num, math.ceil(steps / self.env.num)
        for step in range(count):
            self.progress = step / count
            rows = self.play()
            if step == 0:
                replay = multimap(lambda row: row.new_zeros(count, *row.shape), rows)
            multimap(lambda kept, row, step=step: kept[step].copy_(row), replay, rows)
            if self.progress >= WARM_UP and step % STEPS_AN_UPDATE == 0:
                at = torch.randint(step + 1, (BATCH,)), torch.randint(num, (BATCH,))
                self.update(multimap(lambda kept, at=at: kept[at], replay))

    @torch.no_grad()
    def play(self) -> dict[str, Any]:
        """One step of every slot."""
        seen = as_inputs(self.env.observe()[1])
        action = self.random_action(seen) if self.progress < WARM_UP else self.explore(seen)
        self.env.act(self.for_env(action))
        rew, ob, first = self.env.observe()
        following, goes_on = self.what_follows(as_inputs(ob), torch.from_numpy(first))
        reward = torch.from_numpy(rew)
        return {
            "seen": seen,
            "action": action,
            "reward": reward,
            "next": following,
            "goes_on": goes_on,
        }

    def what_follows(self, shown: Tensors, first: Tensor) -> tuple[Tensors, Tensor]:
        """The next observation within the episode, and whether it is still worth anything."""
        endings, goes_on = self.env.get_endings(), ~first
        for key, final in as_inputs(endings.final_ob).items():
            shown[key][endings.slots] = final
        goes_on[endings.slots[endings.truncated]] = True
        return shown, goes_on

    def update(self, batch: dict[str, Any]) -> None:
        with torch.no_grad():
            future = batch["goes_on"] * self.next_value(batch["next"])
        errors = self.estimates(batch["seen"], batch["action"]) - (
            batch["reward"] + self.gamma * future
        )
        self.descend(self.critic, errors.square().mean())
        self.improve_policy(batch["seen"])
        self.follow()

    def descend(self, module: nn.Module, loss: Tensor) -> None:
        if module not in self.optimizers:
            self.optimizers[module] = torch.optim.Adam(module.parameters(), fused=True)
        optimizer = self.optimizers[module]
        (group,) = optimizer.param_groups
        group["lr"] = self.learning_rate(module) * (1 - self.progress)
        optimizer.zero_grad()
        loss.backward(inputs=group["params"])
        optimizer.step()

    def learning_rate(self, module: nn.Module) -> float:
        return LEARNING_RATE if module is self.critic else LEARNING_RATE / 2

    @torch.no_grad()
    def follow(self) -> None:
        for slow, fast in zip(self.target_critic.parameters(), self.critic.parameters()):
            slow.lerp_(fast, self.following_rate)

    def improve_policy(self, seen: Tensors) -> None:
        """Only a learner with an actor has anything to do."""

    def for_env(self, action: Tensor) -> np.ndarray:
        return action.numpy()

    @torch.no_grad()
    def policy(self, ob: Any, first: Any) -> Any:
        action, value = self.greedy(as_inputs(ob))
        return self.for_env(action), value

    @classmethod
    def train(cls, env: gym3x.Env, *, steps: int, gamma: float, seed: int) -> Any:
        """The form that `gym3x.testing.check_learner` asks for."""
        torch.set_num_threads(1)  # more only get in each other's way on so small a network
        torch.manual_seed(seed)
        learner = cls(env, gamma)
        learner.learn(steps)
        return learner.policy


class DQN(OffPolicy):
    epsilon = 0.2

    def __init__(self, env: gym3x.Env, gamma: float) -> None:
        super().__init__(env, gamma)
        self.critic = network(self.ob_size, env.ac_space.eltype.n)

    def best_legal(self, scores: Tensor, seen: Tensors) -> Any:
        if "action_mask" in seen:
            scores = scores.masked_fill(~seen["action_mask"], -math.inf)
        return scores.max(1)

    def greedy(self, seen: Tensors) -> tuple[Tensor, Tensor]:
        value, action = self.best_legal(self.critic(seen["ob"]), seen)
        return action, value

    def random_action(self, seen: Tensors) -> Tensor:
        return self.best_legal(torch.rand(self.env.num, self.env.ac_space.eltype.n), seen).indices

    def explore(self, seen: Tensors) -> Tensor:
        explores = torch.rand(self.env.num) < self.epsilon
        return torch.where(explores, self.random_action(seen), self.greedy(seen)[0])

    def estimates(self, seen: Tensors, action: Tensor) -> Tensor:
        return self.critic(seen["ob"]).gather(1, action[:, None])[:, 0]

    def next_value(self, seen: Tensors) -> Tensor:
        return self.best_legal(self.target_critic(seen["ob"]), seen).values


class TwinCritic(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.twins = nn.ModuleList(network(inputs, 1) for _ in range(2))

    def forward(self, seen: Tensors, action: Tensor) -> Tensor:
        """[2, rows]."""
        both = torch.cat([seen["ob"], action], 1)
        return torch.stack([twin(both)[:, 0] for twin in self.twins])


class ActorCritic(OffPolicy):
    """Its actions run from -1 to 1, and only `for_env` knows the env's bounds."""

    outputs_a_number = 1

    def __init__(self, env: gym3x.Env, gamma: float) -> None:
        super().__init__(env, gamma)
        self.ac_size = env.ac_space.size
        self.critic = TwinCritic(self.ob_size + self.ac_size)
        self.actor = network(self.ob_size, self.outputs_a_number * self.ac_size)

    def random_action(self, seen: Tensors) -> Tensor:
        return 2 * torch.rand(self.env.num, self.ac_size) - 1

    def for_env(self, action: Tensor) -> np.ndarray:
        low, high = self.env.ac_space.eltype.low, self.env.ac_space.eltype.high
        return low + (action.numpy() + 1) / 2 * (high - low)

    def estimates(self, seen: Tensors, action: Tensor) -> Tensor:
        return self.critic(seen, action)

    def best_action(self, seen: Tensors) -> Tensor:
        return self.actor(seen["ob"])[:, : self.ac_size].tanh()

    def greedy(self, seen: Tensors) -> tuple[Tensor, Tensor]:
        action = self.best_action(seen)
        return action, self.critic(seen, action).amin(0)

    def improve_policy(self, seen: Tensors) -> None:
        self.descend(self.actor, self.actor_loss(seen))


class TD3(ActorCritic):
    noise, updates = 0.3, 0

    def explore(self, seen: Tensors) -> Tensor:
        action = self.best_action(seen)
        return (action + self.noise * torch.randn_like(action)).clamp(-1, 1)

    def next_value(self, seen: Tensors) -> Tensor:
        action = self.best_action(seen)
        blur = (0.2 * torch.randn_like(action)).clamp(-0.5, 0.5)
        return self.target_critic(seen, (action + blur).clamp(-1, 1)).amin(0)

    def actor_loss(self, seen: Tensors) -> Tensor:
        return -self.critic(seen, self.best_action(seen))[0].mean()

    def improve_policy(self, seen: Tensors) -> None:
        self.updates += 1
        if self.updates % 2 == 0:
            super().improve_policy(seen)


class SAC(ActorCritic):
    outputs_a_number = 2  # a mean and the log of a deviation
    entropy_weight = 0.1

    def sample(self, seen: Tensors) -> tuple[Tensor, Tensor]:
        """Actions, and the bonus that each earns for being unlikely."""
        mean, log_deviation = self.actor(seen["ob"]).chunk(2, 1)
        log_deviation, noise = log_deviation.clamp(-5, 2), torch.randn_like(mean)
        action = (mean + log_deviation.exp() * noise).tanh()
        log_chance = -0.5 * (noise**2 + math.log(2 * math.pi)) - log_deviation
        return action, -self.entropy_weight * (log_chance - self.log_slope(action)).sum(1)

    def log_slope(self, action: Tensor) -> Tensor:
        """Of tanh, which crowds the Gaussian's tails together at the bounds."""
        return (1 - action**2 + 1e-6).log()

    def explore(self, seen: Tensors) -> Tensor:
        return self.sample(seen)[0]

    def next_value(self, seen: Tensors) -> Tensor:
        action, bonus = self.sample(seen)
        return self.target_critic(seen, action).amin(0) + bonus

    def actor_loss(self, seen: Tensors) -> Tensor:
        action, bonus = self.sample(seen)
        return -(self.critic(seen, action).amin(0) + bonus).mean()

    def greedy(self, seen: Tensors) -> tuple[Tensor, None]:
        return self.best_action(seen), None  # its values hold entropy, so they are no plain returns


dqn, td3, sac = DQN.train, TD3.train, SAC.train
