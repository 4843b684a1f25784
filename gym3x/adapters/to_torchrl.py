"""A batch of worlds as a TorchRL env."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym3x.adapters.base.agent_extras import split_extras
from gym3x.adapters.base.attributes import agent_names
from gym3x.adapters.base.driver import Driver
from gym3x.core.slots import slots_of
from gym3x.system.extras import needs_extra
from gym3x.types import DictType, Discrete, Real, TensorType, Tree, ValType, multimap
from gym3x.types_np import Array

with needs_extra("torchrl"):
    import torch
    from tensordict import TensorDict
    from torchrl import data as specs
    from torchrl.envs import EnvBase

_DONE_KEYS = ("done", "terminated", "truncated")
_REWARD = TensorType(Real(), (1,))


class ToTorchRLEnv(EnvBase):  # type: ignore[misc]
    """A TorchRL env whose batch is the worlds, all stepped in one call.

    With one agent a world, `observation`, `action`, `reward` and any extras, such as
    `action_mask`, are at the root. With several they are in groups, shaped (worlds, agents, ...).
    `done`, `terminated` and `truncated` are at the root. Choices count from 0.

    Args:
        env: any env.
        groups: each group's name, with the numbers of its agents in a world. The default is
            "team_0", "team_1", ..., or "agents" if there is one team.
        device: where the tensors go.
    """

    def __init__(
        self, env: Any, groups: Mapping[str, Sequence[int]] | None = None, device: Any = "cpu"
    ) -> None:
        driver = Driver(env, "ToTorchRLEnv", reads_infos=False)
        inner = driver.env
        worlds = inner.num // inner.group_size
        super().__init__(device=device, batch_size=[worlds])
        self.env, self._driver = env, driver
        self._groups = _checked_groups(groups, inner.teams)
        names = agent_names(inner)
        self.group_map = {
            group: [names[agent] for agent in agents] for group, agents in self._groups.items()
        }
        self.full_observation_spec = self._grouped_spec(DictType(_named(inner.ob_space)))
        self.full_action_spec = self._grouped_spec(DictType(action=inner.ac_space))
        self.full_reward_spec = self._grouped_spec(DictType(reward=_REWARD))
        flag = specs.Categorical(2, (worlds, 1), dtype=torch.bool)
        self.full_done_spec = specs.Composite({k: flag.clone() for k in _DONE_KEYS}, shape=[worlds])

    def _set_seed(self, seed: int | None) -> None:
        self._driver.seed_next_reset(seed)

    def _reset(self, tensordict: Any = None, seed: int | None = None, **_: Any) -> Any:
        ob = self._driver.reset(seed, self._slots_in(tensordict, "_reset"))
        nobody = np.zeros(self._driver.env.num, bool)
        return self._tensors(_named(ob), nobody, nobody)

    def _step(self, tensordict: Any) -> Any:
        driver, slots = self._driver, self._slots_in(tensordict, "_step")
        ac = multimap(self._joined, *self._actions_in(tensordict))
        step = driver.step_only(ac, slots)
        by_slot = {**_named(step.ob), "reward": step.rew[:, np.newaxis]}
        result = self._tensors(by_slot, step.terminated(), step.truncated())
        if slots is not None:  # the worlds that were left out go on showing what they showed
            left_out = ~tensordict["_step"].reshape(-1)
            shown = tensordict.select(*self.observation_keys, *_DONE_KEYS, strict=False)
            result[left_out] = shown[left_out]
        return result

    def render(self, world: int = 0) -> Array:
        """A uint8 (H, W, 3) picture of one world."""
        return self._driver.env.render(world * self._driver.env.group_size)

    def close(self, **_: Any) -> None:
        self._driver.env.close()
        self.is_closed = True

    def _slots_in(self, tensordict: Any, key: str) -> Array | None:
        """Those of the worlds in one of TorchRL's masks, or None for all."""
        if tensordict is None or (mask := tensordict.get(key, None)) is None:
            return None
        return slots_of(self._driver.env, np.flatnonzero(mask.cpu().numpy()))

    def _actions_in(self, tensordict: Any) -> list[Tree]:
        """A tree of arrays for each group, or just one."""
        keys: list[Any] = [(group, "action") for group in self._groups] or ["action"]
        return [tensordict[key].detach().cpu().numpy() for key in keys]

    def _joined(self, *by_group: Array) -> Array:
        """A row for each slot."""
        if not self._groups:
            return by_group[0]
        order = np.argsort(np.concatenate(list(self._groups.values())))
        by_world = np.concatenate(by_group, axis=1)[:, order]
        return by_world.reshape(-1, *by_world.shape[2:])

    def _tensors(self, by_slot: Tree, terminated: Array, truncated: Array) -> Any:
        (worlds,), size = self.batch_size, self._driver.env.group_size

        def of_agents(agents: Any) -> Tree:
            """Copies, which TorchRL is free to write over."""
            return multimap(
                lambda a: torch.from_numpy(a.reshape(worlds, size, *a.shape[1:]).take(agents, 1)),
                by_slot,
            )

        parts = {
            group: TensorDict(of_agents(agents), [worlds, len(agents)])
            for group, agents in self._groups.items()
        } or of_agents(0)
        # An agent that timed out cuts its world off, even if the others were out by then.
        is_cut = truncated.reshape(worlds, size).any(axis=1, keepdims=True)
        done = terminated[::size, np.newaxis] | is_cut
        flags = map(torch.from_numpy, (done, done & ~is_cut, is_cut))
        return TensorDict(parts | dict(zip(_DONE_KEYS, flags)), [worlds], device=self.device)

    def _grouped_spec(self, space: DictType) -> Any:
        (worlds,) = self.batch_size
        if not self._groups:
            return _spec(space, (worlds,))
        parts = {group: _spec(space, (worlds, len(of))) for group, of in self._groups.items()}
        return specs.Composite(parts, shape=[worlds])


def _checked_groups(
    groups: Mapping[str, Sequence[int]] | None, teams: Sequence[int]
) -> dict[str, list[int]]:
    """Empty for a lone agent, whose entries are at the root."""
    agents = list(range(len(teams)))
    if groups is None:
        if len(set(teams)) == 1:
            return {"agents": agents} if len(agents) > 1 else {}
        return {f"team_{t}": [a for a in agents if teams[a] == t] for t in sorted(set(teams))}
    checked = {name: list(members) for name, members in groups.items()}
    placed = sorted(agent for members in checked.values() for agent in members)
    if placed != agents or not all(checked.values()):
        raise ValueError(f"groups must share out the agents {agents}, each once, not {groups}")
    return checked


def _named(ob: Any) -> dict[str, Any]:
    main, extras = split_extras(ob)
    return {"observation": main, **extras}


def _spec(space: ValType, lead: tuple[int, ...]) -> Any:
    if isinstance(space, DictType):
        return specs.Composite({key: _spec(part, lead) for key, part in space.items()}, shape=lead)
    assert isinstance(space, TensorType)
    eltype, shape = space.eltype, torch.Size([*lead, *space.shape])
    dtype = getattr(torch, eltype.dtype_name)
    is_picture = dtype is torch.uint8 and space.shape
    if dtype is torch.bool:
        return specs.Categorical(2, shape, dtype=dtype)
    if isinstance(eltype, Discrete) and not is_picture:
        if type(eltype.n) is int:
            return specs.Categorical(eltype.n, shape, dtype=dtype)
        counts = torch.tensor(eltype.n).expand(shape)
        return specs.MultiCategorical(counts, shape, dtype=dtype, remove_singleton=False)
    if isinstance(eltype, Real) and not eltype.bounded:
        return specs.Unbounded(shape, dtype=dtype)
    low, high = (torch.tensor(b, dtype=dtype).expand(shape) for b in (eltype.low, eltype.high))
    return specs.Bounded(low, high, shape, dtype=dtype)
