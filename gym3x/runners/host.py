"""The envs inside one worker, whatever carries its messages."""

import functools
import inspect
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from time import perf_counter
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.foreign import as_env
from gym3x.core.infos import InfoRows, Infos
from gym3x.core.slots import NO_SLOTS
from gym3x.core.storing import observe_into
from gym3x.runners.concat import ConcatEnv
from gym3x.runners.failures import Failure
from gym3x.runners.respawning import Succession, Successor
from gym3x.runners.split import Call, Facts
from gym3x.runners.turns import SteppedApart, endings_among, put_step, take_step
from gym3x.types import Tree
from gym3x.types_np import Array

_CALLERS_NAMES = {
    "build": "start-up",
    "succeed": "start-up",
    "step_with": "act",
    "step_unit_with": "act",
    "show": "observe",
    "get_info_columns": "get_info",
    "_save": "save_checkpoint",
    "_load": "load_checkpoint",
    "_ask_layers": "an attribute",
}


class Arrays(NamedTuple):
    """Where envs find their actions and put their steps."""

    ac: Tree
    waits: Array
    outs: list[Step]
    """One for each bank of observations. A unit that steps alone writes to the last."""

    @classmethod
    def new(cls, env: Env) -> "Arrays":
        ob, ac = (types_np.zeros(space, (env.num,)) for space in (env.ob_space, env.ac_space))
        out = np.zeros(env.num, np.float32), ob, np.zeros(env.num, bool)
        return cls(ac, np.zeros(env.num, bool), [out])

    def rows(self, span: slice) -> "Arrays":
        outs = [take_step(out, span) for out in self.outs]
        return Arrays(types_np.take(self.ac, span), self.waits[span], outs)


class Host:
    """A unit is the least that can step alone: an env, or one slot of a `SteppedApart` env."""

    def __init__(self) -> None:
        self.parts: list[Env] = []
        self._open = ExitStack()
        self._successor: Successor | None = None
        self._log: list[tuple[float, int]] | None = None

    def build(self, env_fns: dict[int, bytes], seeds: Mapping[int, int] = {}) -> list[Facts]:
        """Make envs from pickled functions, keyed by their `env_id`."""
        for env_id, pickled in env_fns.items():
            env_fn = pickle.loads(pickled)
            options = {"env_id": env_id} if _takes_env_id(env_fn) else {}
            if env_id in seeds and "seed" in inspect.signature(env_fn).parameters:
                options["seed"] = seeds[env_id]
            self.parts.append(self._open.enter_context(as_env(env_fn(**options))))
        return [Facts.of(part) for part in self.parts]

    def succeed(self, succession: Succession, attach: Call) -> Any:
        """Take the place of a lost worker."""
        facts = self.build(succession.env_fns, succession.seeds_to_build_with)
        if facts != succession.facts:
            raise ValueError(f"the new envs are {facts}, but the lost were {succession.facts}")
        succession.reseed(self.parts)
        self.env = self._successor = Successor(self.env, succession.last, succession.has_ended)
        return attach.on(self)

    @functools.cached_property
    def env(self) -> Env:
        return self.parts[0] if len(self.parts) == 1 else ConcatEnv(self.parts)

    def unit_sizes(self) -> list[int]:
        return [span.stop - span.start for _, span, _ in self._units]

    @functools.cached_property
    def _units(self) -> list[tuple[Env, slice, int | None]]:
        """Each one's env, its slots in this worker, and its slot in the env if it is only one."""
        units: list[tuple[Env, slice, int | None]] = []
        for part, span in _side_by_side(self.parts):
            if isinstance(part, SteppedApart) and part.steps_apart and part.num > 1:
                slots = range(span.start, span.stop)
                units += [(part, slice(n, n + 1), own) for own, n in enumerate(slots)]
            else:
                units.append((part, span, None))
        return units

    def use(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._unit_arrays = [arrays.rows(span) for _, span, _ in self._units]
        # An env that does not write its own step may be stepping in the background, so all of
        # those act before one is read.
        self._shares = [
            (env, *arrays.rows(span), type(env)._act_into is not Env._act_into)
            for env, span in _side_by_side([self._successor] if self._successor else self.parts)
        ]

    def step(self, bank: int, some_wait: bool) -> None:
        started = perf_counter()
        for env, ac, waits, outs, writes_itself in self._shares:
            waiting = waits.nonzero()[0] if some_wait else NO_SLOTS
            if writes_itself:
                env._act_into(ac, waiting, outs[bank])
            else:
                env._act_except(types_np.copy(ac), waiting)
        for env, _, _, outs, writes_itself in self._shares:
            if not writes_itself:
                observe_into(env, *outs[bank])
        if self._log is not None:
            self._note(started, self.arrays.outs[bank])

    def look(self, bank: int) -> None:
        for env, _, _, outs, _ in self._shares:
            observe_into(env, *outs[bank])

    def step_unit(self, unit: int) -> bytes:
        """Returns its pickled endings, with its slots counted from 0, or nothing if it has none."""
        started, (part, span, slot) = perf_counter(), self._units[unit]
        ac, out = self._unit_arrays[unit].ac, self._unit_arrays[unit].outs[-1]
        if self._successor and len(lost := self._successor.take_turn(span)):
            if len(lost) < len(out[0]):  # the others have been restarted since
                part._act_except(types_np.copy(ac), lost)
            put_step(out, ..., take_step(self._successor.observe(), span))
            own = endings_among(self._successor.get_endings(), np.arange(span.start, span.stop))
            endings: Endings | None = Endings.join([own], [-span.start])
        elif slot is not None:
            assert isinstance(part, SteppedApart)
            endings = part._act_alone(slot, ac, out)
        else:
            part._act_into(ac, NO_SLOTS, out)
            endings = part.get_endings() if np.count_nonzero(out[2]) else None
        if self._log is not None:
            self._note(started, out)
        return _pickled(endings, "get_endings") if endings else b""

    def swap_log(self, log: list[tuple[float, int]] | None) -> list[tuple[float, int]] | None:
        """For the benchmark. A log gets each step's seconds, and how many slots it ended."""
        self._log, old = log, self._log
        return old

    def _note(self, started: float, out: Step) -> None:
        assert self._log is not None
        self._log.append((perf_counter() - started, int(np.count_nonzero(out[2]))))

    def close(self) -> None:
        self._open.close()

    def answer(self, request: bytes) -> bytes:
        """Make a pickled `Call`, on the host if it has that method and else on its env.

        The answer is the pickled result, or a pickled `Failure`.
        """
        doing = "reading a request"
        try:
            call: Call = pickle.loads(request)
            doing = describe(call)
            target = self if hasattr(self, call.method) else self.env
            return _pickled(call.on(target), call.method)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            return pickle.dumps(Failure.of(error, doing))


def describe(call: Call) -> str:
    if call.method == "callmethod":
        return f"callmethod({call.args[0]!r})"
    return _CALLERS_NAMES.get(call.method, call.method)


def _side_by_side(envs: Sequence[Env]) -> Iterator[tuple[Env, slice]]:
    start = 0
    for env in envs:
        yield env, slice(start, start := start + env.num)


def _pickled(result: Any, method: str) -> bytes:
    try:
        return bytes(cloudpickle.dumps(result))
    except Exception as error:
        if isinstance(result, Endings):  # an odd info must not cost the rest of an ending
            infos = map(_as_travelling, (result.final_info, result.first_info))
            return bytes(cloudpickle.dumps(result.with_infos(*infos)))
        columns = result if method == "get_info_columns" else {}
        parts = (f"info[{key!r}]" for key in columns if not _travels(columns[key]))
        raise TypeError(f"{next(parts, 'the result')} cannot be pickled: {error}") from error


def _takes_env_id(env_fn: Callable[..., Any]) -> bool:
    is_bound = "env_id" in getattr(env_fn, "keywords", {})  # a functools.partial
    return "env_id" in inspect.signature(env_fn).parameters and not is_bound


def _travels(value: Any) -> bool:
    try:
        cloudpickle.dumps(value)
    except Exception:
        return False
    return True


def _as_travelling(infos: InfoRows) -> Infos:
    return [{k: v if _travels(v) else repr(v) for k, v in info.items()} for info in infos]
