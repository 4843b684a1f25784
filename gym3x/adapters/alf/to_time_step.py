"""A batch behind ALF's TimeStep interface."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.adapters.alf.time_steps import (
    StepType,
    TensorSpec,
    TimeStep,
    alf_classes,
    as_alf_spec,
    map_nest,
    off_device,
    on_device,
)
from gym3x.adapters.base.driver import HoldingDriver, Seed
from gym3x.adapters.base.pictures import first_picture
from gym3x.adapters.base.values import from_gym_actions, map_space, to_gym_values
from gym3x.core.infos import Columns
from gym3x.core.options import whole_number
from gym3x.core.storing import store_array
from gym3x.types import Discrete, Integer, Real, TensorType, Tree, ValType
from gym3x.types_np import Array

_VECTOR_KEY = "reward_vector"


class ToTimeStepEnv:
    """ALF's batched environment interface.

    If the program has imported ALF, the specs and time steps are ALF's own classes. The step after
    LAST ignores that slot's action and gives FIRST. The slot sits that step out.

    Args:
        env: an env that can restart.
        device: a torch device, for tensors and torch dtypes. The default is NumPy's arrays.
        reward_size: the length of `info["reward_vector"]`, which becomes the reward; or 0 for the
            plain reward. The default is read from the env's present info.
        env_info: an example of each info entry to pass on, which is zero in a slot that lacks it.
            The default is the numbers in the env's present info.

    >>> from gym3x.testing import IdentityEnv
    >>> env = ToTimeStepEnv(IdentityEnv(num=2))
    >>> env.step(env.reset().observation).is_last()
    array([ True,  True])
    """

    batched = True
    num_tasks = 1

    def __init__(
        self,
        env: Any,
        device: Any = None,
        reward_size: int | None = None,
        env_info: Mapping[str, Any] | None = None,
    ) -> None:
        self.env = env
        self._driver = HoldingDriver(env, "ToTimeStepEnv")
        self._driver.require_restart("needs that to hold a slot between LAST and FIRST")
        inner = self._driver.env
        self.batch_size, self.is_tensor_based, self._device = inner.num, device is not None, device
        on_device(np.zeros(1), device)  # a missing torch or device should say so now
        self._read_action = from_gym_actions(inner.ac_space)
        self._ob_values, self._ac_values = map(to_gym_values, (inner.ob_space, inner.ac_space))

        info = inner.get_info()[0]
        self._may_miss_vector = reward_size is None and _VECTOR_KEY not in info
        if reward_size is None:
            reward_size = len(info.get(_VECTOR_KEY, ()))
        self._reward_shape = (reward_size,) if whole_number("reward_size", reward_size) else ()
        if env_info is None:
            env_info = {
                key: float(value) if type(value) is int else value  # a first 0 may become 0.5
                for key, value in info.items()
                if isinstance(value, (int, float, np.number, np.bool_))
            }
        self._info_spaces = {key: _space_of(key, example) for key, example in env_info.items()}
        self._current: TimeStep | None = None
        self.task_names = ["0"]

    def observation_spec(self) -> Any:
        return self._spec(self._driver.env.ob_space)

    def action_spec(self) -> Any:
        return self._spec(self._driver.env.ac_space)

    def reward_spec(self) -> Any:
        return self._spec(TensorType(Real(), self._reward_shape))

    def env_info_spec(self) -> dict[str, Any]:
        return {key: self._spec(space) for key, space in self._info_spaces.items()}

    def time_step_spec(self) -> TimeStep:
        return _time_step(
            step_type=self._spec(TensorType(Discrete(3, "int32"), ())),
            reward=self.reward_spec(),
            discount=self._spec(TensorType(Real(low=0, high=1), ())),
            observation=self.observation_spec(),
            prev_action=self.action_spec(),
            env_id=self._spec(TensorType(Discrete(self.batch_size, "int32"), ())),
            env_info=self.env_info_spec(),
        )

    def seed(self, seed: Seed) -> None:
        """Seed the next `reset`, with one number or with one for each slot."""
        self._driver.seed_next_reset(seed)

    def reset(self) -> TimeStep:
        num, ob = self.batch_size, self._driver.reset()
        return self._publish(
            np.full(num, StepType.FIRST, np.int32),
            np.zeros((num, *self._reward_shape), np.float32),
            np.ones(num, np.float32),
            ob,
            types_np.zeros(self._driver.env.ac_space, (num,)),
            self._driver.first_columns() if self._info_spaces else {},
        )

    def step(self, action: Any) -> TimeStep:
        if self._current is None:
            return self.reset()
        driver = self._driver
        ac, restarted = driver.check_action(self._read_action(off_device(action))), driver.waiting
        transition = driver.step(ac)
        step_type = np.full(self.batch_size, StepType.MID, np.int32)
        step_type[restarted], step_type[transition.endings.slots] = StepType.FIRST, StepType.LAST
        needs_infos = self._reward_shape or self._info_spaces or self._may_miss_vector
        infos = driver.step_columns(transition.endings) if needs_infos else {}
        reward = self._reward(transition.rew, infos, step_type)
        discount = (~transition.terminated()).astype(np.float32)
        return self._publish(step_type, reward, discount, transition.ob, ac, infos)

    def current_time_step(self) -> TimeStep:
        return self.reset() if self._current is None else self._current

    def render(self, mode: str = "rgb_array") -> Array | None:
        return first_picture(self._driver.env, mode)

    def close(self) -> None:
        self._driver.env.close()

    def sync_progress(self) -> None:
        """ALF's trainers call it, for envs that follow its schedulers. Ours have none."""

    def __enter__(self) -> "ToTimeStepEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spec(self, space: ValType) -> Any:
        if alf := alf_classes():
            return map_space(functools.partial(as_alf_spec, alf), space)
        return map_space(lambda tensor, *_: TensorSpec(tensor, self._device), space)

    def _reward(self, rew: Array, infos: Columns, step_type: Array) -> Array:
        if self._may_miss_vector and _VECTOR_KEY in infos:
            raise ValueError(
                f"{self.env!r} gives a {_VECTOR_KEY}, but had none to show its size at first; pass "
                "reward_size, or reward_size=0 for the plain reward"
            )
        self._may_miss_vector = False
        if not self._reward_shape:
            return rew
        vectors = np.zeros((self.batch_size, *self._reward_shape), np.float32)
        slots, values = infos.get(_VECTOR_KEY, ([], []))
        given = dict(zip(slots, values))
        for slot in np.flatnonzero(step_type != StepType.FIRST).tolist():
            vector: Any = given.get(slot)
            if np.shape(vector) != self._reward_shape:
                raise ValueError(
                    f"slot {slot} needs a {_VECTOR_KEY} of shape {self._reward_shape}, not {vector}"
                )
            vectors[slot] = vector
        return vectors

    def _publish(
        self, step_type: Array, reward: Array, discount: Array, ob: Tree, ac: Tree, infos: Columns
    ) -> TimeStep:
        def zero_at_first(array: Array) -> Array:
            array = array.copy()
            array[step_type == StepType.FIRST] = 0
            return array

        env_info = {}
        for key, space in self._info_spaces.items():
            env_info[key] = column = np.zeros((self.batch_size, *space.shape), space.eltype.dtype)
            if key in infos:
                slots, values = infos[key]
                store_array(rows := column[slots], values, f"info[{key!r}]")
                column[slots] = rows
        prev_action = map_nest(zero_at_first, self._ac_values(ac))
        env_id = np.arange(self.batch_size, dtype=np.int32)
        fields = step_type, reward, discount, self._ob_values(ob), prev_action, env_id, (), env_info
        self._current = _time_step(*on_device(fields, self._device))
        return self._current


def _time_step(*fields: Any, **named: Any) -> TimeStep:
    kind = alf.data_structures.TimeStep if (alf := alf_classes()) else TimeStep
    return kind(*fields, **named)


def _space_of(key: str, example: Any) -> TensorType:
    array = np.asarray(example)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"env_info[{key!r}] must be a number or an array of them, not {example!r}")
    eltype = Real if array.dtype.kind == "f" else Integer
    return TensorType(eltype(array.dtype.name), array.shape)
