"""A compiled game whose steps run on a GPU."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.compiling.gpu.own_lane import own_lane
from gym3x.compiling.memory import array_at
from gym3x.compiling.users_code import short_errors
from gym3x.core.bookkeeping import still_covers
from gym3x.core.checkpoints import Piece
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question, Step
from gym3x.core.infos import Columns
from gym3x.core.slots import chosen_slots, worlds_of
from gym3x.kit.board import OBSERVE, RESTART, STEP
from gym3x.kit.env import GameEnv, GpuPlan
from gym3x.kit.gpu.actions import intake_for, on_host
from gym3x.kit.gpu.arrays import Memory
from gym3x.kit.gpu.devices import open_device as open_device
from gym3x.kit.gpu.mirror import Mirror
from gym3x.types import Tree, multimap
from gym3x.types_np import Array


class GpuEnv(Env):
    """What `make(name, device="cuda")` gives: a game that is stepped and observed on a GPU.

    `observe`, and the endings' `final_ob`, give `DeviceArray`s. Actions may be on either side.
    All that is rare, such as states and pictures, is done by the game on the host; see `on_host`.
    """

    on_gpu = waits_natively = gives_arrays_away = True

    def __init__(self, game: Env, device: Any = "cuda") -> None:
        self._device, self._device_name = open_device(device), device
        self.device = self._device.name
        if not isinstance(game, GameEnv) or not still_covers(game, "_for_gpu", "act", "observe"):
            raise TypeError(f"{game!r} cannot run on a GPU. Haxball, the arena and kit games can.")
        super().__init__(game.ob_space, game.ac_space, game.num)
        self._host, self._lock, self._world_seeds = game, game._lock, game._world_seeds
        for name in _DESCRIPTIONS:
            setattr(self, name, getattr(game, name))
        title = game.guide.name if game.guide else type(game).__name__
        with self._device, short_errors(f"{title} cannot be compiled for a GPU"):
            self._memory = memory = Memory(self._device, title)
            self._mirror = mirror = Mirror(game._game, memory)
            self._plan = plan = game._for_gpu(mirror.arrays, memory)
            targets = multimap(mirror.layout_for, game._action_views)
            self._take_action = intake_for(self.ac_space, targets, memory, title)
            one_world = _one_world(plan, game._game._fields.index(plan.marks), self.group_size)
            self._launch = self._device.bind(one_world, mirror.layouts, 6, title)
            mirror.push()
        self._flags = np.zeros(2, np.uint8)
        self._unseen: Step | None = None
        self._host_is_current = True

    def _run(self, task: int, marked_slots: Array | None = None) -> Step | None:
        """Gives None for a restart, and after a bad action, when it does nothing."""
        self._host._crew.check()
        memory, device, marks = self._memory, self._device, None
        if marked_slots is not None:
            chosen = np.zeros(self.num // self.group_size, bool)
            chosen[worlds_of(self, marked_slots)] = True
            marks = memory.upload(chosen)
        out = memory.empty(self._host._outputs.shape, self._host._outputs.dtype)
        rew, first = memory.empty((self.num,), np.float32), memory.empty((self.num,), bool)
        places = device.flags, 0 if marks is None else marks.address, out.address
        self._launch(self.num // self.group_size, task, *places, rew.address, first.address)
        device.copy(self._flags.ctypes.data, device.flags, 2)
        has_raised, has_bad_action = self._flags.tolist()
        if has_raised or has_bad_action:
            self._clear_flags()
        if has_raised:
            self._host_is_current = False
            self._host._crew.failure = error = RuntimeError(
                'the rules raised an exception on the GPU; device="cpu" will show it and its line'
            )
            raise error
        if has_bad_action or task == RESTART:
            return None
        return rew, self._plan.observation(out, None), first  # type: ignore[return-value]

    def _clear_flags(self) -> None:
        self._flags[:] = 0
        self._device.copy(self._device.flags, self._flags.ctypes.data, 2)

    def act(self, ac: Tree) -> None:
        with self._lock, self._device:
            is_taken = False
            try:
                is_taken = self._take_action(ac)
            finally:
                if not is_taken:  # an earlier key may have been flagged
                    self._clear_flags()
            step = self._run(STEP | OBSERVE, self.waiting) if is_taken else None
            if step is None:
                self._host._check_action(on_host(ac, self._memory))
                raise ValueError("the action changed while it was being read")
            self._unseen, self._host_is_current, self._host._loaded_endings = step, False, None

    def observe(self) -> Step:
        with self._lock:
            step, self._unseen = self._unseen, None
            if step is None:
                with self._device:
                    step = self._run(OBSERVE)
        assert step is not None
        return step

    def _fetch_endings(self) -> None:
        """Bring the host's `first` up to date, and its records of the worlds that show it."""
        if not self._host_is_current:
            host, arrays = self._host._game, self._mirror.arrays
            host.first[:] = arrays.first.copy_to_host()
            if len(worlds := host.first[:: self.group_size].nonzero()[0]):
                for name in self._plan.read_at_endings:
                    getattr(host, name)[worlds] = getattr(arrays, name)[worlds].copy_to_host()

    def get_endings(self) -> Endings:
        with self._lock, self._device:
            self._fetch_endings()
            endings = self._host.get_endings()
            if endings and not self._host._loaded_endings:
                final_ob = self._plan.observation(self._mirror.arrays.final_ob, endings.slots)
            else:
                final_ob = multimap(self._memory.upload, endings.final_ob)
            return dataclasses.replace(endings, final_ob=final_ob)

    def _info_columns(self) -> Columns:
        with self._lock, self._device:
            if self._plan.has_infos:
                return dict(self._current()._info_columns())
            self._fetch_endings()
            return self._host._info_columns()

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        with self._lock, self._device:
            if seed is None and not (self._host._loaded_endings or self._host._crew.failure):
                self._unseen, self._host_is_current = None, False
                self._run(RESTART, chosen_slots(self, slots))
            else:
                with self.on_host() as game:
                    game.restart(slots, seed)

    def _current(self) -> Any:
        """The game on the host, up to date, to be read."""
        with self._lock, self._device:
            if not self._host_is_current:
                self._mirror.pull()
                self._host._unseen, self._host_is_current = None, True
        return self._host

    @contextmanager
    def on_host(self) -> Iterator[Any]:
        """The game as a CPU env, as in `with env.on_host() as game: game.set_rewards(...)`.

        All its worlds are copied to the host first, and back afterwards.
        """
        with self._lock, self._device:
            try:
                yield self._current()
            finally:
                self._unseen = None
                self._mirror.push()

    def get_outcomes(self) -> Array:
        return np.asarray(self._current().get_outcomes())

    def render(self, slot: int = 0) -> Array:
        return np.asarray(self._current().render(slot))

    def get_scenes(self, worlds: Array, final: bool = False) -> Array | None:
        return self._current().get_scenes(worlds, final)  # type: ignore[no-any-return]

    def draw_scene(self, scene: Any, agent: int) -> Array:
        return self._host.draw_scene(scene, agent)

    def bot(self) -> Callable[..., Tree]:
        """It runs on the host, and copies the observations there."""
        bot = self._host.bot()
        return lambda ob, *more, **named: bot(multimap(np.asarray, ob), *more, **named)

    def get_state(self) -> list[Any]:
        return list(self._current().get_state())

    def check_state(self, states: Sequence[Any]) -> None:
        self._host.check_state(states)

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        if method == "keys_to_act":  # asked at every frame, and reads no world
            return self._host.callmethod(method, *args, **kwargs)
        with self.on_host() as game:
            return game.callmethod(method, *args, **kwargs)

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        return self._current()._ask_layers(question, slots)  # type: ignore[no-any-return]

    def _save(self) -> list[Piece]:
        return list(self._current()._save())

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        with self.on_host() as game:
            game._load(pieces, commit)

    def __reduce__(self) -> tuple[Any, ...]:
        return GpuEnv, (self._current(), self._device_name)

    def close(self) -> None:
        self._host.close()
        self._unseen = None
        del self._mirror, self._plan, self._take_action, self._launch, self._memory

    def __repr__(self) -> str:
        return f"GpuEnv({self._host!r})"


_DESCRIPTIONS = (
    "group_size", "teams", "agent_names", "pays_agents_that_are_out", "state_is_sided",
    "steps_per_second", "guide",
)  # fmt: skip


def _one_world(plan: GpuPlan, marks_at: int, group: int) -> Callable[..., None]:
    work = plan.work

    def one_world(world: int, arrays: Any, numbers: tuple[int, ...]) -> None:
        task, flags, marked, out, rew, first = numbers
        if array_at(flags, 2, np.uint8)[1]:
            return
        game, slots = own_lane(arrays, world), len(arrays.rew)
        if marked and array_at(marked, slots, np.uint8)[world]:
            if task & STEP:
                game[marks_at][world].waiting = 1
            else:
                game[marks_at][world].to_restart = 1
        work(game, world, task, array_at(out, len(game.final_ob), game.final_ob.dtype))
        for slot in range(world * group, (world + 1) * group):
            array_at(rew, slots, np.float32)[slot] = game.rew[slot]
            array_at(first, slots, np.uint8)[slot] = game.first[slot]

    return one_world
