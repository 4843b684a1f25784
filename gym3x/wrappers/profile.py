"""Where a real loop's wall time goes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.infos import Columns
from gym3x.core.wrapper import Wrapper
from gym3x.types import Tree
from gym3x.types_np import Array

Result = TypeVar("Result")


@dataclass(frozen=True)
class Profile:
    """Wall time from the start of the first call to the end of the last."""

    seconds: dict[str, float]
    """Spent inside the env, by method."""
    calls: dict[str, int]
    caller_seconds: float
    """Spent between calls, in the caller's own code."""
    slot_steps: int
    after_act: str = ""
    """The call that last came straight after an `act`."""

    @property
    def env_seconds(self) -> float:
        return sum(self.seconds.values())

    def __str__(self) -> str:
        total = self.env_seconds + self.caller_seconds
        if not (self.slot_steps and self.caller_seconds):
            return "Too few calls to profile."
        lines = [f"{'':12}{'calls':>10}{'seconds':>10}{'share':>7}"]
        for name, seconds in [*self.seconds.items(), ("your code", self.caller_seconds)]:
            lines.append(
                f"{name:12}{self.calls.get(name, ''):>10}{seconds:10.3f}{seconds / total:7.0%}"
            )
        lines.append(
            f"{self.slot_steps / total:,.0f} slot-steps a second; with an env that cost nothing, "
            f"at most {self.slot_steps / self.caller_seconds:,.0f}."
        )
        if self.seconds.get(self.after_act, 0) > self.seconds["act"]:
            lines.append(
                f"If the env steps in the background, as a pool does, {self.after_act} includes "
                "the wait for that."
            )
        return "\n".join(lines)


class ProfileWrapper(Wrapper):
    """Times every call to the env inside it, and the gaps between calls. Print `report()`.

    An env that steps in the background shows its wait under the next call, usually `observe`.
    """

    keeps_additions = gives_arrays_away = True
    not_saved = (
        "_seconds",
        "_calls",
        "_caller_seconds",
        "_last_return",
        "_last_call",
        "_after_act",
    )

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.clear()

    def clear(self) -> None:
        """Start afresh, for example after warming up."""
        self._seconds: dict[str, float] = {}
        self._calls: Counter[str] = Counter()
        self._caller_seconds = 0.0
        self._last_return: float | None = None
        self._last_call = self._after_act = ""

    def report(self) -> Profile:
        steps = self._calls["act"] * self.num
        return Profile(
            dict(self._seconds), dict(self._calls), self._caller_seconds, steps, self._after_act
        )

    def _timed(
        self, name: str, call: Callable[..., Result], /, *args: Any, **kwargs: Any
    ) -> Result:
        if self._last_call == "act":
            self._after_act = name
        started, self._last_call = perf_counter(), name
        if self._last_return is not None:
            self._caller_seconds += started - self._last_return
        try:
            return call(*args, **kwargs)
        finally:
            self._last_return = now = perf_counter()
            self._seconds[name] = self._seconds.get(name, 0.0) + now - started
            self._calls[name] += 1

    def observe(self) -> Step:
        return self._timed("observe", self._inner.observe)

    def act(self, ac: Tree) -> None:
        self._timed("act", super().act, ac)

    def get_info(self) -> list[dict[str, Any]]:
        return self._timed("get_info", self._inner.get_info)

    def _info_columns(self) -> Columns:
        return self._timed("get_info", self._inner.get_info_columns)

    def get_endings(self) -> Endings:
        return self._timed("get_endings", super().get_endings)

    def _call_inside(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._timed("callmethod", self._inner.callmethod, method, *args, **kwargs)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        self._timed("restart", super().restart, slots, seed)

    def render(self, slot: int = 0) -> Array:
        return self._timed("render", self._inner.render, slot)
