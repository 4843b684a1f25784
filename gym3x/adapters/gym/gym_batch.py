"""Many Gymnasium or gym envs stepped in one tight loop."""

import copy
import inspect
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.adapters.base.values import to_gym_values
from gym3x.adapters.gym.stacking import stacker
from gym3x.adapters.gymnasium_spaces import from_gym_space
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step, chosen_slots
from gym3x.core.options import whole_number
from gym3x.core.shortcuts import shortcut_of
from gym3x.types import Tree, TupleType, ValType, multimap
from gym3x.types_np import Array

_INT64 = np.dtype(np.int64)


class GymBatch(Env):
    """One slot an env. The API of each is told by what it returns, not by its version."""

    def __init__(self, envs: Sequence[Any], render_mode: str | None, seed: int | None) -> None:
        for env in envs:
            if not hasattr(env, "observation_space") or hasattr(env, "num_envs"):
                raise TypeError(f"expected one Gymnasium or gym env, not {env!r}")
        spaces = [
            (from_gym_space(e.observation_space), from_gym_space(e.action_space)) for e in envs
        ]
        if len(set(spaces)) > 1 or len(set(map(id, envs))) < len(envs):
            raise ValueError("each slot needs an env of its own, and all with the same spaces")
        super().__init__(*spaces[0], len(envs))
        self._envs, self._render_mode = list(envs), render_mode
        self._steppers = [env.step for env in envs]
        self._check_action = action_checker(self.ac_space, self.num)
        self._stack = stacker(self.ob_space)
        self._to_gym_action = to_gym_values(self.ac_space)
        # What the envs last returned, as they returned it. It is converted only when asked for.
        self._obs: list[Any] = [None] * self.num
        self._infos: list[Any] = [{}] * self.num
        self._rew: list[Any] = [0.0] * self.num
        self._started: list[int] = []
        self._ended: dict[int, tuple[bool, Any]] = {}  # slot: (truncated, final observation)
        self._is_torn = False  # some envs have stepped and others have not
        self.restart(seed=seed)
        if render_mode == "rgb_array":
            self.render()  # an env that cannot should say so now

    def act(self, ac: Tree) -> None:
        self._step(self._check_action(ac))

    def _step(self, ac: Tree) -> None:
        actions = _unbatch(self._to_gym_action(ac))
        if self._is_torn:
            raise RuntimeError("an env raised in the middle of the last step, so restart all slots")
        self._is_torn = True
        self._ended, self._started = {}, []
        obs, rew, infos = self._obs, self._rew, self._infos
        for slot, action in enumerate(actions):
            result = self._steppers[slot](action)
            if len(result) == 5:
                obs[slot], rew[slot], done, cut, infos[slot] = result
                if done or cut:
                    self._end(slot, not done)
            else:
                obs[slot], rew[slot], done, infos[slot] = result
                if done:
                    self._end(slot, infos[slot].get("TimeLimit.truncated"))
        self._is_torn = False
        if self._render_mode == "human":
            for env in self._envs:
                if _takes_mode(env):  # newer envs draw by themselves
                    env.render(mode="human")

    def _end(self, slot: int, truncated: Any) -> None:
        # A reset may write over the very array and dict that the last step returned.
        ob, info = self._obs[slot], self._infos[slot]
        self._ended[slot] = (
            bool(truncated),
            ob.copy() if type(ob) is np.ndarray else copy.deepcopy(ob),
        )
        info = _copy_info(info)
        self._reset(slot, None)
        self._infos[slot] = {**self._infos[slot], **info}

    def _reset(self, slot: int, seed: int | None) -> None:
        env = self._envs[slot]
        if seed is None:
            result = env.reset()
        elif _seeds_on_reset(env):
            result = env.reset(seed=seed)
        else:
            env.seed(seed)
            result = env.reset()
        has_info = _is_ob_and_info(result, self.ob_space)
        self._obs[slot], self._infos[slot] = result if has_info else (result, {})
        self._started.append(slot)

    def _observe_into(self, rew: Array, ob: Tree, first: Array) -> None:
        try:
            rew[:] = self._rew
        except (ValueError, TypeError):
            rew[:] = [_one_number(reward) for reward in self._rew]
        self._stack(ob, self._obs)
        first.fill(False)
        if self._started:
            first[self._started] = True

    def observe(self) -> Step:
        step = np.empty(self.num, np.float32), self._empty(self.num), np.empty(self.num, bool)
        self._observe_into(*step)
        return step

    @shortcut_of(act, observe)
    def _step_into(self, ac: Tree, rew: Array, ob: Tree, first: Array) -> None:
        self._step(ac)
        self._observe_into(rew, ob, first)

    def _empty(self, rows: int) -> Tree:
        return multimap(lambda s: np.empty((rows, *s.shape), types_np.dtype(s)), self.ob_space)

    def get_info(self) -> list[dict[str, Any]]:
        infos = [_copy_info(info) for info in self._infos]
        if self._render_mode == "rgb_array":
            for slot, info in enumerate(infos):
                info["rgb"] = self.render(slot)
        return infos

    def get_endings(self) -> Endings:
        if not self._ended:
            return Endings.none(self.ob_space)
        truncated, obs = zip(*self._ended.values())
        self._stack(final_ob := self._empty(len(obs)), obs)
        return Endings.of(list(self._ended), final_ob, truncated)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        seed = None if seed is None else whole_number("seed", seed)
        chosen = chosen_slots(self, slots).tolist()
        for slot in chosen:
            self._reset(slot, None if seed is None else seed + slot)
            self._ended.pop(slot, None)
            self._rew[slot] = 0.0
        self._is_torn &= len(chosen) < self.num

    def render(self, slot: int = 0) -> Array:
        env = self._envs[whole_number("slot", slot, 0, self.num - 1)]
        if getattr(env, "render_mode", None) == "rgb_array":
            return np.array(env.render())
        metadata = getattr(env, "metadata", {})
        if _takes_mode(env) and (
            self._render_mode or "rgb_array" in metadata.get("render.modes", ())
        ):
            return np.array(env.render(mode="rgb_array"))
        if self._render_mode == "rgb_array":
            raise ValueError(f'make {env} with render_mode="rgb_array" to get its frames')
        return super().render(slot)

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> list[Any]:
        self._obs = copy.deepcopy(self._obs)  # the method may write over the env's own arrays
        results = []
        for slot, env in enumerate(self._envs):
            find = getattr(env, "get_wrapper_attr", None)
            call = find(method) if find else getattr(env, method)
            results.append(
                call(*[a[slot] for a in args], **{k: v[slot] for k, v in kwargs.items()})
            )
        return results

    def close(self) -> None:
        with ExitStack() as stack:  # closes them all, even if one raises
            for env in self._envs:
                stack.callback(getattr(env, "close", lambda: None))


def _unbatch(batch: Any) -> Any:
    """One value a slot, sharing nothing with the caller's arrays."""
    if type(batch) is dict:
        return [dict(zip(batch, values)) for values in zip(*map(_unbatch, batch.values()))]
    if type(batch) is tuple:
        return zip(*map(_unbatch, batch))
    if batch.ndim > 1:
        return batch.copy()
    if batch.dtype == _INT64:
        return batch.tolist()
    return [np.array(value) if batch.dtype.kind == "f" else value for value in batch]


def _one_number(reward: Any) -> float:
    if np.size(reward) != 1:
        raise ValueError(f"a reward must be one number, not {reward!r}")
    return float(np.ravel(reward)[0])


def _copy_info(info: dict[str, Any]) -> dict[str, Any]:
    """A copy that the env cannot change. Values other than containers and arrays are shared."""
    return {key: _copy_value(value) for key, value in info.items()}


def _copy_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if type(value) is dict:
        return _copy_info(value)
    return type(value)(map(_copy_value, value)) if type(value) in (list, tuple, set) else value


def _takes_mode(env: Any) -> bool:
    inner = getattr(env, "unwrapped", env)
    return hasattr(inner, "render") and "mode" in inspect.signature(inner.render).parameters


def _seeds_on_reset(env: Any) -> bool:
    """Old wrappers pass any keyword inward, so it is the innermost env that decides."""
    parameters = inspect.signature(getattr(env, "unwrapped", env).reset).parameters
    return "seed" in parameters or not hasattr(env, "seed")


def _is_ob_and_info(result: Any, space: ValType) -> bool:
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
        return False
    # An observation may be such a pair itself, but then it is nested one tuple less deep.
    while isinstance(space, TupleType) and isinstance(result, (tuple, list)):
        space, result = space["0"], result[0]
    return isinstance(result, tuple)
