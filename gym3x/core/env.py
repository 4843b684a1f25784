"""The protocol: a batch of `num` slots that is observed and acted on.

All that a wrapper, runner or adapter asks of an env is declared here. The methods whose names start
with an underscore are for those layers, not for users.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import TracebackType
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core import bookkeeping, checkpoints
from gym3x.core.actions import action_checker, idle_actions
from gym3x.core.checkpoints import Piece, Progress, Resumable
from gym3x.core.endings import Endings
from gym3x.core.frames import as_picture
from gym3x.core.guide import Guide
from gym3x.core.infos import Columns, Infos, as_columns, as_infos
from gym3x.core.options import whole_number
from gym3x.core.seeding import seed_or_random, world_seeds
from gym3x.core.slots import chosen_slots
from gym3x.core.storing import observe_into
from gym3x.types import Tree, ValType, as_space
from gym3x.types_np import Array

Step = tuple[Array, Tree, Array]
Question = Callable[[Any, bool], Any]
HOW_TO_RESTART = "An env needs a restart method for that, and a wrapper keeps_additions = True."
_Self = TypeVar("_Self", bound="Env")
_STATE_METHODS = ("get_state", "check_state", "set_state")
_ONLY_POOLS = (
    "{} steps all its slots together. recv and send need workers, with any wrappers inside them: "
    "give make or vectorize_gym workers=n and wrap=function"
)
_REFUSED_AFTER_CLOSE = (
    "observe", "act", "get_info", "get_info_columns", "callmethod", "get_endings", "restart",
    "render", "get_state", "set_state", "recv", "send", "_act_except", "_save", "_load",
)  # fmt: skip


class Env(Resumable):
    """A batch of `num` slots, each of which starts its next episode as soon as one ends.

    A subclass needs only `observe` and `act`; everything else has a default. The arrays and infos
    that an env returns belong to the caller, and no later call changes them.
    """

    group_size: int = 1
    """Each run of this many slots is the agents of one world, and they end together."""
    agent_names: Sequence[Any] | None = None
    """A name for each agent of a world."""
    pays_agents_that_are_out: bool = True
    """False promises that an agent that is not `alive` earns nothing until its world ends."""
    state_is_sided: bool = False
    """A promise that an observation's `state` is seen from the agent's own side."""
    steps_per_second: float | None = None
    """The pace of real time, if the env has one."""
    guide: Guide | None = None
    """Its name, goal, controls and labels, for the viewer. The outermost layer's counts."""
    workers: int = 0
    """The processes that a runner steps it in."""
    on_gpu: bool = False
    """Whether observations are on a GPU. Layers that work on NumPy arrays then refuse the env."""
    waits_natively: bool = False
    """A promise that `act` leaves the `waiting` slots alone, and that `get_endings` is its own."""
    waiting: Array | None = None
    """During `act_except`, the slots that sit the step out."""
    gives_arrays_away: bool = False
    """A promise never to read an observation after handing it out, so adapters may edit it."""
    ignores_actions: bool = False
    """Tells `check_env` that bad actions are not refused."""
    needs_exact_actions: bool = False
    """Tells `check_env` that lists and other dtypes are refused."""
    learns_across_slots: bool = False
    """Tells `check_env` that something outlasts restarts, so that a seed cannot replay a run."""
    closed: bool = False

    not_saved: tuple[str, ...] = (
        "ob_space", "ac_space", "num", "group_size", "teams", "can_restart", "waiting",
        "_world_seeds", "_check_action", "guide", "on_gpu",
    )  # fmt: skip
    _began_without_ending: Any = np.True_  # a mask, or one bool for all; see `bookkeeping`

    def __init__(self, ob_space: ValType, ac_space: ValType, num: int) -> None:
        self.ob_space = as_space(ob_space, "ob_space")
        self.ac_space = as_space(ac_space, "ac_space")
        self.num = whole_number("num", num, least=1)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        bookkeeping.add_to(cls, Env)

    @functools.cached_property
    def teams(self) -> tuple[int, ...]:
        """The team of each agent of a world, such as `(0, 0, 1)`. By default they share one."""
        return (0,) * self.group_size

    @functools.cached_property
    def can_restart(self) -> bool:
        """Whether `restart` and `act_except` work. By default, whether the class has `restart`."""
        return type(self).restart is not Env.restart

    # gym3's four calls

    def observe(self) -> Step:
        """`(rew, ob, first)`: float32 (num,), a tree of (num, ...) arrays, and bool (num,).

        Where `first` is true, `rew` closes the old episode and `ob` opens the new one. Every slot
        starts with `first`. Observing any number of times, or never, changes nothing.
        """
        raise NotImplementedError(f"{type(self).__name__} must define observe")

    def act(self, ac: Tree) -> None:
        """Advance every slot by one step. It may return before the work is done.

        An action outside the space raises `ValueError` or `TypeError` before any slot moves.
        """
        raise NotImplementedError(f"{type(self).__name__} must define act")

    def get_info(self) -> Infos:
        """One dict a slot, for the same instant as `observe`.

        At an ending the ended episode's values win, except for `rgb`, `action_mask` and
        `level_seed`, which describe the observation on show. `get_endings` has both infos whole.
        """
        return as_infos(self._info_columns(), self.num)

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Call the innermost env's `method`. Arguments and result have one entry a slot.

        If there is no such method, the `AttributeError` has `method` as its `name`.
        """
        if method in _STATE_METHODS:
            return getattr(self, method)(*args, **kwargs)
        return self._call_inside(method, *args, **kwargs)

    # Episodes

    @bookkeeping.completing_infos
    def get_endings(self) -> Endings:
        """The episodes that the last `act` ended. By default they are read from `first`."""
        _, ob, first = self.observe()
        slots = np.flatnonzero(first & ~self._began_without_ending)
        return Endings.of(slots, types_np.take(ob, slots), known=False)

    def get_outcomes(self) -> Array:
        """float32 (num,): each slot's `Endings.outcome`, were its episode cut off now."""
        return np.full(self.num, np.nan, np.float32)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        """Start new episodes now, in these slots (whole groups) or in all.

        They then show `first`, reward 0 and no ending; other slots keep everything. With a seed,
        world i is seeded with `world_seed(seed, i)`, as if the env had just been made with it.
        Callers may also pass a list with each world's own seed; an override never sees one.
        """
        raise NotImplementedError(f"{type(self).__name__} cannot restart: it defines no restart")

    def act_except(self, ac: Tree, slots: ArrayLike) -> None:
        """`act`, while these slots (whole groups, which show `first`) sit the step out.

        Nothing in them moves or is used up, and their actions are ignored. Afterwards they show
        `first`, reward 0 and no ending. An env that does not wait natively is restarted instead.
        """
        waiting = chosen_slots(self, slots)
        if not self.can_restart:
            raise NotImplementedError(f"{self!r} cannot let a world wait. {HOW_TO_RESTART}")
        if not all(self.observe()[2][waiting].tolist()):
            raise ValueError(f"only slots that show first can wait, and some of {waiting} do not")
        if len(waiting) == self.num:  # no layer will look at it
            action_checker(self.ac_space, self.num)(ac)
        self._act_except(ac, waiting)

    def get_seeds(self) -> Array:
        """uint64, one a world: its last seed, from `restart` or the constructor's `seed`.

        Wrappers and policies with randomness of their own follow these. They are random if the env
        was never seeded.
        """
        return self._world_seeds[: self.num // self.group_size].copy()

    # States

    def get_state(self) -> list[Any]:
        """One state a slot: all that decides how the game goes on, without the wrappers' part."""
        return self._call_inside("get_state")  # type: ignore[no-any-return]

    def check_state(self, states: Sequence[Any]) -> None:
        """Raise if `set_state` would, and change nothing."""
        with suppress(AttributeError):  # an outside env need not have such a check
            self._call_inside("check_state", states)

    def set_state(self, *states: Any, **named: Any) -> Any:
        """Continue from `get_state`'s result. No episode ends, and wrappers forget their past."""
        result = self._call_inside("set_state", *states, **named)
        self._began_without_ending = np.True_
        return result

    def get_progress(self) -> Progress:
        """This layer's part of a checkpoint: its `get_state` if it has one, else its attributes."""
        if type(self).get_state is Env.get_state:
            return super().get_progress()
        return {"states": self.get_state()}

    def set_progress(self, progress: Progress) -> None:
        """Take back what `get_progress` gave."""
        if type(self).get_state is Env.get_state:
            super().set_progress(progress)
        else:
            self.set_state(progress["states"])

    # The rest

    def get_info_columns(self) -> Columns:
        """`get_info` as `{key: (slots, values)}`, which a big batch of games makes much faster.

        `values` is a list or an array, with an entry for each of `slots`. Override `get_info`, not
        this.
        """
        if bookkeeping.still_covers(self, "_info_columns", "get_info"):
            return self._info_columns()
        if len(infos := self.get_info()) != self.num:
            raise ValueError(f"get_info of {self!r} must give one dict a slot, not {len(infos)}")
        return as_columns(infos, range(self.num))

    def render(self, slot: int = 0) -> Array:
        """A uint8 (H, W, 3) picture of one slot: by default `rgb` from its observation or info."""
        slot = whole_number("slot", slot, 0, self.num - 1)
        ob = self.observe()[1]
        if isinstance(ob, dict) and np.ndim(ob.get("rgb", 0)) > 2:
            return as_picture(ob["rgb"][slot], 'the observation\'s "rgb"')
        if isinstance(ob, np.ndarray) and ob.dtype == np.uint8 and ob.shape[3:] == (3,):
            return np.array(ob[slot])
        if np.ndim(frame := self.get_info()[slot].get("rgb", 0)) < 2:
            raise NotImplementedError(f"{type(self).__name__} has no picture to render")
        return as_picture(frame, 'info["rgb"]')

    def get_scenes(self, worlds: Array, final: bool = False) -> Array | None:
        """A record a world of all that its picture needs; with `final`, as it just ended."""
        return None

    def draw_scene(self, scene: Any, agent: int) -> Array:
        """The picture that `render` gave for this agent of a world, from `get_scenes`' record."""
        raise NotImplementedError(f"{type(self).__name__} draws no scenes")

    def bot(self) -> Callable[..., Tree]:
        """A scripted policy with no memory, for any rows of this env's observations."""
        raise NotImplementedError(f"{type(self).__name__} has no bot of its own")

    def recv(self, at_least: int | None = None) -> Any:
        """In a pool: wait until `at_least` slots have finished a step, and give all that have."""
        raise NotImplementedError(_ONLY_POOLS.format(type(self).__name__))

    def send(self, ac: Tree, slots: ArrayLike) -> None:
        """In a pool: start a step in these slots, with a row of `ac` each, and return at once."""
        raise NotImplementedError(_ONLY_POOLS.format(type(self).__name__))

    def close(self) -> None:
        """Release what the env holds. An override runs once, however often it is called."""
        self.closed = True
        # Shadowing the methods keeps any check for this off the hot path.
        for method in _REFUSED_AFTER_CLOSE:
            setattr(self, method, functools.partial(_refuse, type(self).__name__, method))

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}(num={self.num})"

    # What layers ask of each other

    def _info_columns(self) -> Columns:
        """The infos of a class that does not override `get_info`."""
        return {}

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Pass a call on to what this env holds. One that holds no other answers it itself."""
        if method in _STATE_METHODS:
            raise NoStatesError(f"{type(self).__name__} has no saved states", name=method)
        return getattr(self, method)(*args, **kwargs)

    def _act_except(self, ac: Tree, waiting: Array) -> None:
        """`act_except` without its checks. If every slot waits, `ac` is not read."""
        everyone_waits = len(waiting) == self.num
        if not len(waiting):
            self.act(ac)
        elif self.waits_natively:
            self.waiting = waiting
            try:
                self.act(
                    types_np.nearest_zeros(self.ac_space, (self.num,)) if everyone_waits else ac
                )
            finally:
                self.waiting = None
        else:
            if not everyone_waits:
                idle = idle_actions(self.ac_space, self.observe()[1], waiting)
                checked = action_checker(self.ac_space, self.num)(ac)
                self.act(types_np.with_rows(checked, waiting, idle))
            self.restart(waiting)

    def _act_into(self, ac: Tree, waiting: Array, out: Step) -> None:
        """`_act_except` with a checked action, then `observe` into these arrays."""
        self._act_except(types_np.copy(ac), waiting)
        observe_into(self, *out)

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        """For each slot, the first `question(layer, is_innermost)` that is not None, going inward.

        It is asked where the layers live. Runners and batches of outside envs leave themselves out.
        """
        answer = question(self, True)
        return [answer.given(slots) if isinstance(answer, BySlots) else answer] * len(slots)

    def _save(self) -> list[Piece]:
        """A checkpoint, as pieces that cover the slots in order."""
        return [checkpoints.piece_of(self, [self])]

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        """Raise if the pieces do not fit. Only with `commit`, take them."""
        checkpoints.load_piece(self, [self], pieces, commit)

    @functools.cached_property
    def _world_seeds(self) -> Array:
        """Always changed in place, so that a policy can hold on to it."""
        return world_seeds(seed_or_random(None), np.arange(self.num // self.group_size))


class BySlots(NamedTuple):
    """An innermost env's answer to `_ask_layers` that depends on which of its slots are meant."""

    given: Callable[[Array], Any]


class NoStatesError(AttributeError, NotImplementedError):
    """Both a missing method and a missing ability, so that either `except` catches it."""


def _refuse(name: str, method: str, /, *args: Any, **kwargs: Any) -> NoReturn:
    raise RuntimeError(f"cannot call {method.lstrip('_')}: this {name} is closed")
