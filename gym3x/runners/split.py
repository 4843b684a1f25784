"""The base of every env whose batch is split among parts, here or in other processes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Piece, misfit
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question
from gym3x.core.infos import Columns, side_by_side
from gym3x.core.options import whole_number
from gym3x.core.seeding import world_seed
from gym3x.core.slots import chosen_slots, slots_within
from gym3x.types import ValType
from gym3x.types_np import Array


class Facts(NamedTuple):
    """What must be known of a part to join it to others."""

    num: int
    ob_space: ValType
    ac_space: ValType
    group_size: int
    teams: tuple[int, ...]
    can_restart: bool

    @classmethod
    def of(cls, env: Env) -> "Facts":
        return cls(*(getattr(env, name) for name in cls._fields))


class Call(NamedTuple):
    method: str
    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] = {}

    def on(self, target: Any) -> Any:
        return getattr(target, self.method)(*self.args, **self.kwargs)


class SplitEnv(Env):
    """Routes every call but `observe` and `act` to its parts, through `_ask`."""

    def __init__(self, parts: Sequence[Facts], part_name: str = "env") -> None:
        model = parts[0]
        for index, part in enumerate(parts):
            for name in ("ob_space", "ac_space", "group_size", "teams"):
                if getattr(part, name) != getattr(model, name):
                    raise ValueError(
                        f"{part_name} {index} has the {name} {getattr(part, name)}, "
                        f"but {part_name} 0 has {getattr(model, name)}"
                    )
        ends = np.cumsum([part.num for part in parts]).tolist()
        super().__init__(model.ob_space, model.ac_space, ends[-1])
        self.group_size, self.teams = model.group_size, model.teams
        self._stuck = [f"{part_name} {n}" for n, o in enumerate(parts) if not o.can_restart]
        self.can_restart = not self._stuck
        self._spans = [slice(end - part.num, end) for part, end in zip(parts, ends)]
        self._starts = [span.start for span in self._spans]
        self._check_action = action_checker(self.ac_space, self.num)

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        """Make each call on the part with that index, and return the results in order."""
        raise NotImplementedError

    def _ask_all(self, method: str, /, *args: Any, **kwargs: Any) -> list[Any]:
        return self._ask(dict.fromkeys(range(len(self._spans)), Call(method, args, kwargs)))

    def _ask_about(self, slots: Array, call: Callable[[Array, int], Call]) -> list[Any]:
        """Ask each part that has any of these ascending slots `call(its own, its first slot)`."""
        shares = enumerate(slots_within(slots, span) for span in self._spans)
        return self._ask({n: call(own, self._starts[n]) for n, own in shares if len(own)})

    def _info_columns(self) -> Columns:
        return side_by_side(self._ask_all("get_info_columns"), self._starts)

    def get_endings(self) -> Endings:
        return Endings.join(self._ask_all("get_endings"), self._starts)

    def get_outcomes(self) -> Array:
        return np.concatenate(self._ask_all("get_outcomes"))

    def get_seeds(self) -> Array:
        return np.concatenate(self._ask_all("get_seeds"))

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        for name, values in [*enumerate(args), *kwargs.items()]:
            if not hasattr(values, "__len__") or len(values) != self.num:
                raise ValueError(f"argument {name!r} of {method} must be a list of {self.num}")
        calls = {
            index: Call(
                "callmethod",
                (method, *[values[span] for values in args]),
                {key: values[span] for key, values in kwargs.items()},
            )
            for index, span in enumerate(self._spans)
        }
        results: list[Any] = []
        for span, result in zip(self._spans, self._ask(calls)):
            results.extend([None] * (span.stop - span.start) if result is None else result)
        return results

    def set_state(self, *states: Any, **named: Any) -> Any:
        if len(given := [*states, *named.values()]) == 1:
            self.check_state(*given)  # so that every part can refuse before any changes
        return super().set_state(*states, **named)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        if self._stuck:
            raise NotImplementedError(
                f"{type(self).__name__} cannot restart: {self._stuck[0]} cannot"
            )

        def call(own: Array, start: int) -> Call:
            own_seed = None if seed is None else world_seed(seed, start // self.group_size)
            return Call("restart", (own, own_seed))

        self._ask_about(chosen_slots(self, slots), call)

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        answers = self._ask_about(slots, lambda own, _: Call("_ask_layers", (question, own)))
        return [answer for part in answers for answer in part]

    def _save(self) -> list[Piece]:
        """Only the parts' pieces, so that they can be shared out in another way when loaded."""
        return [piece for pieces in self._ask_all("_save") for piece in pieces]

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        edges = np.cumsum([0, *(piece["num"] for piece in pieces)]).tolist()
        if edges[-1] != self.num or not set(self._starts) <= set(edges):
            raise misfit(pieces, self)
        shares = [pieces[edges.index(s.start) : edges.index(s.stop)] for s in self._spans]
        self._ask({index: Call("_load", (own, commit)) for index, own in enumerate(shares)})

    def render(self, slot: int = 0) -> Array:
        slot = whole_number("slot", slot, 0, self.num - 1)
        index = next(index for index, span in enumerate(self._spans) if slot < span.stop)
        frame: Array = self._ask({index: Call("render", (slot - self._spans[index].start,))})[0]
        return frame


def even_shares(count: int, parts: int) -> list[range]:
    """`range(count)` cut into `parts` runs whose lengths differ by at most one."""
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
