"""The base of every env whose batch is split among parts, here or in other processes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, chosen_slots
from gym3x.core.infos import Columns, side_by_side
from gym3x.core.options import whole_number
from gym3x.core.shortcuts import shortcut_of
from gym3x.types import ValType
from gym3x.types_np import Array


class Outline(NamedTuple):
    """What must be known of a part to join it to others."""

    num: int
    ob_space: ValType
    ac_space: ValType
    group_size: int
    teams: tuple[int, ...]
    can_restart: bool

    @classmethod
    def of(cls, env: Env) -> "Outline":
        return cls(*(getattr(env, name) for name in cls._fields))


class Call(NamedTuple):
    method: str
    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] = {}

    def on(self, target: Any) -> Any:
        return getattr(target, self.method)(*self.args, **self.kwargs)


class SplitEnv(Env):
    """Routes every call but `observe` and `act` to its parts, through `_ask`."""

    def __init__(self, outlines: Sequence[Outline], part_name: str = "env") -> None:
        model = outlines[0]
        for index, outline in enumerate(outlines):
            for name in ("ob_space", "ac_space", "group_size", "teams"):
                if getattr(outline, name) != getattr(model, name):
                    raise ValueError(
                        f"{part_name} {index} has the {name} {getattr(outline, name)}, "
                        f"but {part_name} 0 has {getattr(model, name)}"
                    )
        ends = np.cumsum([outline.num for outline in outlines]).tolist()
        super().__init__(model.ob_space, model.ac_space, ends[-1])
        self.group_size, self.teams = model.group_size, model.teams
        self._stuck = [f"{part_name} {n}" for n, o in enumerate(outlines) if not o.can_restart]
        self.can_restart = not self._stuck
        self._spans = [slice(end - outline.num, end) for outline, end in zip(outlines, ends)]
        self._starts = [span.start for span in self._spans]
        self._check_action = action_checker(self.ac_space, self.num)

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        """Make each call on the part with that index, and return the results in order."""
        raise NotImplementedError

    def _ask_all(self, method: str) -> list[Any]:
        return self._ask(dict.fromkeys(range(len(self._spans)), Call(method)))

    def get_info(self) -> list[dict[str, Any]]:
        return [info for infos in self._ask_all("get_info") for info in infos]

    @shortcut_of(get_info)
    def _info_columns(self) -> Columns:
        return side_by_side(self._ask_all("get_info_columns"), self._starts)

    def get_endings(self) -> Endings:
        return Endings.join(self._ask_all("get_endings"), self._starts)

    def callmethod(self, method: str, *args: Any, **kwargs: Any) -> list[Any]:
        for name, values in [*enumerate(args), *kwargs.items()]:
            if not hasattr(values, "__len__") or len(values) != self.num:
                raise ValueError(f"argument {name!r} of {method} must be a list of {self.num}")

        def calls(name: str) -> Iterator[tuple[int, Call]]:
            for index, span in enumerate(self._spans):
                named = {key: values[span] for key, values in kwargs.items()}
                yield index, Call("callmethod", (name, *[values[span] for values in args]), named)

        if method in ("set_state", "check_state"):  # let every part refuse before any changes
            for index, call in calls("check_state"):
                with suppress(AttributeError):
                    self._ask({index: call})
            if method == "check_state":
                return [None] * self.num
        results: list[Any] = []
        for span, result in zip(self._spans, self._ask(dict(calls(method)))):
            results.extend([None] * (span.stop - span.start) if result is None else result)
        return results

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        if self._stuck:
            raise NotImplementedError(
                f"{type(self).__name__} cannot restart: {self._stuck[0]} cannot"
            )
        chosen, calls = chosen_slots(self, slots), {}
        for index, span in enumerate(self._spans):
            own = chosen[(span.start <= chosen) & (chosen < span.stop)] - span.start
            if len(own):
                offset = span.start // self.group_size
                own_seed = None if seed is None else whole_number("seed", seed) + offset
                calls[index] = Call("restart", (own, own_seed))
        self._ask(calls)

    def render(self, slot: int = 0) -> Array:
        slot = whole_number("slot", slot, 0, self.num - 1)
        index = next(index for index, span in enumerate(self._spans) if slot < span.stop)
        frame: Array = self._ask({index: Call("render", (slot - self._spans[index].start,))})[0]
        return frame


def even_shares(count: int, parts: int) -> list[range]:
    """`range(count)` cut into `parts` runs whose lengths differ by at most one."""
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
