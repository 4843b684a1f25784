"""Many Gymnasium or gym envs stepped in one tight loop."""

import copy
import functools
import inspect
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.adapters.base.outside_env import adopt, as_rewards, own_info, own_infos
from gym3x.adapters.base.values import to_gym_values
from gym3x.adapters.gym.stacking import stacker
from gym3x.adapters.gymnasium_spaces import from_gym_space
from gym3x.core.actions import action_checker
from gym3x.core.bookkeeping import still_covers
from gym3x.core.checkpoints import Piece, Progress, Rebuilt, misfit
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question, Step
from gym3x.core.foreign import ask_inward
from gym3x.core.frames import as_picture
from gym3x.core.infos import ON_SHOW, Columns, Infos, as_columns
from gym3x.core.options import whole_number
from gym3x.core.seeding import world_seed
from gym3x.core.slots import NO_SLOTS, chosen_slots
from gym3x.runners.turns import SteppedApart
from gym3x.types import Tree, TupleType, ValType, multimap
from gym3x.types_np import Array

_INT64 = np.dtype(np.int64)


class GymBatch(Rebuilt, SteppedApart):
    """One slot an env. The API of each is told by what it returns, not by its version."""

    waits_natively = gives_arrays_away = True

    def __init__(self, envs: Sequence[Any], render_mode: str | None, seed: Any) -> None:
        for env in envs:
            # gym's wrappers give a single env a `num_envs`, so ask the one inside them.
            is_vector = hasattr(getattr(env, "unwrapped", env), "num_envs")
            if is_vector or not hasattr(env, "observation_space"):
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
        self._ended: dict[int, tuple[bool, Any, Any]] = {}  # slot: (truncated, final ob and info)
        self._loaded: dict[int, Any] = {}
        self._is_torn = False  # some envs have stepped and others have not
        self.restart(seed=seed)
        if render_mode == "rgb_array":
            self.render()  # an env that cannot should say so now

    def act(self, ac: Tree) -> None:
        self._step(self._check_action(ac), NO_SLOTS if self.waiting is None else self.waiting)

    def _step(self, ac: Tree, waiting: Array) -> None:
        turns: Iterable[tuple[int, Any]] = enumerate(_unbatch(self._to_gym_action(ac)))
        if self._is_torn:
            raise RuntimeError("an env raised in the middle of the last step, so restart all slots")
        self._ended, self._started = {}, waiting.tolist()
        if self._started:
            playing = dict(turns)
            for slot in self._started:
                del playing[slot]
                self._rew[slot] = 0.0
            turns = playing.items()
        self._play(turns)
        if self._render_mode == "human":
            _draw_for_humans(self._envs)

    def _act_alone(self, slot: int, ac: Tree, out: Step) -> Endings | None:
        self._ended.pop(slot, None)
        self._started = [other for other in self._started if other != slot]
        self._play(zip([slot], _unbatch(self._to_gym_action(ac))))
        if self._render_mode == "human":
            _draw_for_humans([self._envs[slot]])
        _store_rewards(out[0], [self._rew[slot]])
        self._stack(out[1], [self._obs[slot]])
        out[2][0] = has_ended = slot in self._ended
        return self._endings_of([slot], [0]) if has_ended else None

    def _play(self, turns: Iterable[tuple[int, Any]]) -> None:
        self._is_torn = True
        obs, rew, infos, steppers = self._obs, self._rew, self._infos, self._steppers
        for slot, action in turns:
            result = steppers[slot](action)
            if len(result) == 5:
                obs[slot], rew[slot], done, cut, infos[slot] = result
                if done or cut:
                    self._end(slot, not done)
            else:
                obs[slot], rew[slot], done, infos[slot] = result
                if done:
                    self._end(slot, infos[slot].get("TimeLimit.truncated"))
        self._is_torn = False

    def _end(self, slot: int, truncated: Any) -> None:
        # A reset may write over the very arrays and dict that the last step returned.
        self._own_values(slot)
        self._ended[slot] = bool(truncated), self._obs[slot], self._infos[slot]
        self._reset(slot, None)

    def _own_values(self, slot: int) -> None:
        ob, rew = self._obs[slot], self._rew[slot]
        self._obs[slot] = ob.copy() if type(ob) is np.ndarray else copy.deepcopy(ob)
        self._rew[slot] = rew if type(rew) is float else copy.deepcopy(rew)
        self._infos[slot] = own_info(self._infos[slot])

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
        _store_rewards(rew, self._rew)
        self._stack(ob, self._obs)
        first.fill(False)
        if self._started:
            first[self._started] = True

    def observe(self) -> Step:
        step = np.empty(self.num, np.float32), self._empty(self.num), np.empty(self.num, bool)
        self._observe_into(*step)
        return step

    def _act_into(self, ac: Tree, waiting: Array, out: Step) -> None:
        if self._has_own_methods:
            self._step(ac, waiting)
            self._observe_into(*out)
        else:
            super()._act_into(ac, waiting, out)

    @functools.cached_property
    def _has_own_methods(self) -> bool:
        return still_covers(self, "_act_into", "act", "observe")

    def _empty(self, rows: int) -> Tree:
        return multimap(lambda s: np.empty((rows, *s.shape), types_np.dtype(s)), self.ob_space)

    def get_info(self) -> Infos:
        infos = [self._present_info(slot) for slot in range(self.num)]
        for slot, (_, _, final) in self._ended.items():
            infos[slot] |= {k: v for k, v in own_info(final).items() if k not in ON_SHOW}
        return infos

    def _info_columns(self) -> Columns:
        return as_columns(self.get_info(), range(self.num))

    def _present_info(self, slot: int) -> dict[str, Any]:
        info = own_info(self._infos[slot])
        if self._render_mode == "rgb_array":
            info["rgb"] = self.render(slot)
        return info

    def get_endings(self) -> Endings:
        slots = sorted(self._ended)
        return self._endings_of(slots, slots) if slots else Endings.none(self.ob_space)

    def _endings_of(self, slots: list[int], numbered: list[int]) -> Endings:
        truncated, obs, final_infos = zip(*map(self._ended.__getitem__, slots))
        self._stack(final_ob := self._empty(len(obs)), obs)
        infos = own_infos(final_infos), [*map(self._present_info, slots)]
        return Endings.of(numbered, final_ob, truncated, True, np.nan, *infos)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        chosen = chosen_slots(self, slots).tolist()
        for slot in chosen:
            self._reset(slot, None if seed is None else world_seed(seed, slot))
            self._ended.pop(slot, None)
            self._rew[slot] = 0.0
        self._is_torn &= len(chosen) < self.num

    def render(self, slot: int = 0) -> Array:
        env = self._envs[whole_number("slot", slot, 0, self.num - 1)]
        if getattr(env, "render_mode", None) == "rgb_array":
            return as_picture(env.render(), f"the frame of {env}")
        metadata = getattr(env, "metadata", {})
        if _takes_mode(env) and (
            self._render_mode or "rgb_array" in metadata.get("render.modes", ())
        ):
            return as_picture(env.render(mode="rgb_array"), f"the frame of {env}")
        if self._render_mode == "rgb_array":
            raise ValueError(f'make {env} with render_mode="rgb_array" to get its frames')
        return super().render(slot)

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> list[Any]:
        results = []
        for slot, env in enumerate(self._envs):
            self._own_values(slot)  # the method may write over the env's own arrays
            try:
                call = getattr(env, "get_wrapper_attr", functools.partial(getattr, env))(method)
            except AttributeError as error:
                raise AttributeError(str(error), name=method) from None
            results.append(
                call(*[a[slot] for a in args], **{k: v[slot] for k, v in kwargs.items()})
            )
        return results

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        return [ask_inward(question, self._envs[slot]) for slot in slots.tolist()]

    def _save(self) -> list[Piece]:
        """A piece a slot, so that another number of workers can load them."""
        if self._is_torn:
            raise TypeError(f"{self!r} cannot be saved: an env raised in the middle of a step")
        return [piece for slot in range(self.num) for piece in GymSlot(self, slot)._save()]

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        if len(pieces) != self.num:
            raise misfit(pieces, self)
        for slot, piece in enumerate(pieces):
            GymSlot(self, slot)._load([piece], commit)
        if commit:
            self._is_torn = False

    def close(self) -> None:
        with ExitStack() as stack:  # closes them all, even if one raises
            for env in self._envs:
                stack.callback(getattr(env, "close", lambda: None))


class GymSlot(Env):
    """One slot of a batch, as a layer that checkpoints can save and load."""

    must_match = ("name",)

    def __init__(self, batch: GymBatch, slot: int) -> None:
        super().__init__(batch.ob_space, batch.ac_space, 1)
        self._batch, self._slot, self._world_seeds = (
            batch,
            slot,
            batch._world_seeds[slot : slot + 1],
        )
        env = batch._envs[slot]
        self.name = getattr(getattr(env, "spec", None), "id", type(env).__name__)

    def get_progress(self) -> Progress:
        batch, slot = self._batch, self._slot
        return {
            "env": batch._envs[slot],
            "step": (batch._rew[slot], batch._obs[slot], batch._infos[slot]),
            "first": slot in batch._started,
            "ending": batch._ended.get(slot),
        }

    def set_progress(self, progress: Progress) -> None:
        batch, slot = self._batch, self._slot
        batch._loaded[slot] = adopt(batch._envs[slot], progress["env"])
        batch._rew[slot], batch._obs[slot], batch._infos[slot] = progress["step"]
        batch._started = [own for own in batch._started if own != slot] + [slot] * progress["first"]
        batch._ended.pop(slot, None)
        if progress["ending"]:
            batch._ended[slot] = progress["ending"]

    def __repr__(self) -> str:
        return f"the Gymnasium env {self.name}"


def _store_rewards(out: Array, rewards: list[Any]) -> None:
    try:
        sum(rewards)  # the quickest way to refuse a None, which NumPy would take for NaN
        out[:] = rewards
    except (ValueError, TypeError):
        out[:] = as_rewards(rewards)


def _draw_for_humans(envs: list[Any]) -> None:
    for env in envs:
        if _takes_mode(env):  # newer envs draw by themselves
            env.render(mode="human")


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
