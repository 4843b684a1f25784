"""A Gymnasium vector env as a gym3x env."""

from typing import Any

import numpy as np
from gymnasium.vector import (
    AsyncVectorEnv,
    AutoresetMode,
    SyncVectorEnv,
    VectorEnv,
    VectorObservationWrapper,
    VectorWrapper,
)
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.adapters.base.outside_env import OutsideEnv, as_rewards, own_infos, same_for_all
from gym3x.adapters.base.values import to_gym_values
from gym3x.adapters.gym.to_gymnasium_vector import ToGymnasiumVectorEnv, as_autoreset_mode
from gym3x.adapters.gym.vector_infos import split_infos
from gym3x.adapters.gymnasium_spaces import from_gym_space
from gym3x.core.endings import Endings
from gym3x.core.foreign import as_env
from gym3x.core.frames import as_picture
from gym3x.core.infos import Infos
from gym3x.core.options import whole_number
from gym3x.core.seeding import world_seed
from gym3x.core.slots import chosen_slots, mask_of
from gym3x.types import Tree
from gym3x.types_np import Array, with_rows

_STOCK = (SyncVectorEnv, AsyncVectorEnv)
# Wrappers with a reset of their own, RecordEpisodeStatistics included, clear every sub-env's state.
_RESETS_THAT_KEEP_A_MASK = (VectorWrapper.reset, VectorObservationWrapper.reset)


class FromGymnasiumVectorEnv(OutsideEnv):
    """A `gymnasium.vector.VectorEnv` in any autoreset mode, with one slot a sub-env.

    Restarts, and exact `NEXT_STEP` episodes, need a vector env that can reset chosen sub-envs, as
    `SyncVectorEnv` and `AsyncVectorEnv` can. Any other in `NEXT_STEP` needs `filler_steps=True`.
    Each episode then ends one step late: its final observation is shown like any other, and the
    next action is ignored and pays 0.

    >>> import gymnasium
    >>> FromGymnasiumVectorEnv(gymnasium.make_vec("CartPole-v1", 3, "sync"), seed=0).num
    3
    """

    not_saved = ("vector_env",)

    def __init__(
        self, vector_env: Any, seed: int | None = None, filler_steps: bool = False
    ) -> None:
        if not isinstance(vector_env, VectorEnv):
            raise TypeError(f"expected a gymnasium.vector.VectorEnv, not {vector_env!r}")
        super().__init__(
            vector_env,
            from_gym_space(vector_env.single_observation_space),
            from_gym_space(vector_env.single_action_space),
            vector_env.num_envs,
        )
        self.vector_env = vector_env
        if isinstance(ours := vector_env.unwrapped, ToGymnasiumVectorEnv):
            source = as_env(ours.env)  # its worlds can only be reset whole
            self.group_size, self.teams = source.group_size, source.teams
        mode = _mode_of(vector_env)
        self._obstacle = None if self.num == 1 else _ignores_masks(vector_env, mode)
        if _resets_twice(vector_env.unwrapped, mode):
            self._obstacle = "an AsyncVectorEnv with shared_memory=False"
        self.can_restart = self._obstacle is None
        self._is_same_step = mode is AutoresetMode.SAME_STEP
        self._ends_late = not (self._is_same_step or self.can_restart)
        if self._ends_late and not (filler_steps and mode is AutoresetMode.NEXT_STEP):
            raise ValueError(
                f"{self._obstacle} may not reset single sub-envs, which {mode.name} needs for "
                'exact episodes. Use a plain make_vec(..., vectorization_mode="sync"), or SAME_STEP'
                "; or, in NEXT_STEP, pass filler_steps=True to end each episode on an ignored step"
            )
        self._to_outside = to_gym_values(self.ac_space)
        self._due = self._no_endings  # the late endings that the next step will show
        self._restart(np.arange(self.num), None if seed is None else whole_number("seed", seed))

    def act(self, ac: Tree) -> None:
        ac = self._to_outside(types_np.copy(self._check_action(ac)))
        obs, rew, terminated, truncated, joined = self.vector_env.step(ac)
        rew, terminated = as_rewards(rew), np.asarray(terminated, bool)
        ob, infos = self._read_batch(obs), self._split(joined)
        slots = np.flatnonzero(terminated | np.asarray(truncated, bool))
        endings = self._no_endings
        if len(slots):
            ended = [infos[slot] for slot in slots.tolist()]
            if self._is_same_step:
                final_ob = self._read_rows([info.pop("final_obs") for info in ended])
                ended = [info.pop("final_info", {}) for info in ended]
            else:
                final_ob = types_np.take(ob, slots)
            endings = Endings.of(slots, final_ob, ~terminated[slots], final_info=own_infos(ended))
        if self._ends_late:
            endings, self._due = self._due, endings
        elif endings and not self._is_same_step:
            infos = own_infos(infos)
            new_ob, new_infos = self._reset(slots, None)
            ob = with_rows(ob, slots, types_np.take(new_ob, slots))
            for slot in slots.tolist():
                infos[slot] = new_infos[slot]
        if endings:
            first_infos = own_infos([infos[slot] for slot in endings.slots.tolist()])
            endings = endings.with_infos(endings.final_info, first_infos)
        self._show_step(rew, ob, infos, endings)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        if self._obstacle:
            raise NotImplementedError(
                f"FromGymnasiumVectorEnv cannot restart: {self._obstacle} may not reset single "
                "sub-envs"
            )
        if len(chosen := chosen_slots(self, slots)):
            self._restart(chosen, seed)

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        inner = self.vector_env.unwrapped
        if isinstance(inner, ToGymnasiumVectorEnv):
            return inner.env.callmethod(method, *args, **kwargs)
        # Ask first, because an error in a worker shuts an AsyncVectorEnv down.
        is_stock = isinstance(inner, _STOCK)
        if not (is_stock and all(inner.call("has_wrapper_attr", method))):  # type: ignore[attr-defined]
            raise AttributeError(
                f"the sub-envs of {inner!r} offer no method {method!r}", name=method
            )
        one_args, one_kwargs = same_for_all(method, args, kwargs)
        return list(inner.call(method, *one_args, **one_kwargs))  # type: ignore[attr-defined]

    def render(self, slot: int = 0) -> Array:
        slot = whole_number("slot", slot, 0, self.num - 1)
        frames = self.vector_env.render() if self.vector_env.render_mode == "rgb_array" else None
        return super().render(slot) if frames is None else as_picture(frames[slot], "a frame")

    def close(self) -> None:
        self.vector_env.close()

    def _restart(self, slots: Array, seed: int | None) -> None:
        seeds: Any = seed  # a native vector env takes one number, and derives the rest its own way
        if seed is not None and isinstance(self.vector_env.unwrapped, _STOCK):
            seeds = [world_seed(seed, slot) for slot in range(self.num)]
        self._show_restart(slots, *self._reset(slots, seeds))

    def _reset(self, slots: Array, seed: Any) -> tuple[Tree, Infos]:
        options = None if len(slots) == self.num else {"reset_mask": mask_of(slots, self.num)}
        obs, joined = self.vector_env.reset(seed=seed, options=options)
        return self._read_batch(obs), self._split(joined)

    def _split(self, joined: dict[str, Any] | Infos) -> Infos:
        if isinstance(joined, list):  # as DictInfoToList gives them
            return [dict(info) for info in joined]
        return split_infos(joined, self.num)


def _mode_of(vector_env: Any) -> AutoresetMode:
    # Before Gymnasium 1.4 the stock ones share their sub-envs' metadata, which the next overwrites.
    if isinstance(vector_env.unwrapped, _STOCK):
        return as_autoreset_mode(vector_env.unwrapped.autoreset_mode)
    return as_autoreset_mode(vector_env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))


def _resets_twice(inner: Any, mode: AutoresetMode) -> bool:
    """Its workers forget that an ended sub-env has been reset, and do it again at the next step."""
    is_piped = isinstance(inner, AsyncVectorEnv) and not inner.shared_memory
    return is_piped and mode is AutoresetMode.NEXT_STEP


def _ignores_masks(layer: Any, mode: AutoresetMode) -> str | None:
    """The name of a layer that cannot be trusted with a `reset_mask`, if there is one."""
    if mode is AutoresetMode.DISABLED:  # whose whole contract is to honour it
        return None
    while isinstance(layer, VectorWrapper) and type(layer).reset in _RESETS_THAT_KEEP_A_MASK:
        layer = layer.env
    is_known = isinstance(layer, (*_STOCK, ToGymnasiumVectorEnv))
    return None if is_known else type(layer).__name__
