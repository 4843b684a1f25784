"""The observations that the env offers, and how the kernel's output becomes each of them."""

from collections.abc import Callable

import numpy as np

from gym3x.core.options import one_of, whole_number
from gym3x.games.haxball.kernel import observations
from gym3x.games.haxball.kernel.pitch import Plan
from gym3x.games.haxball.picture import Painter, PlayerViews
from gym3x.games.haxball.snapshot import Snapshot
from gym3x.games.haxball.stadiums.stadium import Stadium
from gym3x.types import DictType, Discrete, Real, TensorType, Tree, ValType
from gym3x.types_np import Array

OBSERVATIONS = ("full", "compact", "pixels")
ObservationFn = Callable[[Snapshot], Array]
_LARGEST_FRAME = 1024


def choose_function(
    observations: str | ObservationFn,
    frame_size: tuple[int, int],
    stadium: Stadium,
    plan: Plan,
    teams: tuple[int, ...],
) -> ObservationFn | None:
    """What makes these observations from a snapshot, or None if the kernel makes them."""
    if callable(observations):
        return observations
    if one_of("observations", observations, OBSERVATIONS) != "pixels":
        return None
    if not isinstance(frame_size, (tuple, list)) or len(frame_size) != 2:
        raise TypeError(f"frame_size must be (height, width), not {frame_size!r}")
    height, width = (whole_number("frame_size", side, 1, _LARGEST_FRAME) for side in frame_size)
    return PlayerViews(Painter(stadium, plan, (height, width)), plan, teams)


class View:
    """The kernel fills one buffer with every slot's numbers, and then any states."""

    def __init__(
        self,
        matches: int,
        red: int,
        blue: int,
        is_compact: bool,
        is_full_match: bool,
        has_state: bool,
        function: ObservationFn | None,
    ) -> None:
        if is_compact and (red, blue) != (1, 1):
            raise ValueError(f'observations="compact" is for 1 against 1, not {red} against {blue}')
        self.names = observations.observation_names(red, blue, is_full_match)
        self.state_names = observations.state_names(red, blue, is_full_match) * has_state
        limit = observations.LIMIT
        if is_compact:
            self.names, limit = observations.COMPACT_NAMES, observations.COMPACT_LIMIT
        self._ob_space = _row(self.names, limit)
        self._players, self._function = red + blue, function
        self._num = matches * self._players
        self.is_plain = not (has_state or function)
        """Whether the buffer is the observation."""
        self.shape = (self._num, len(self.names) + len(self.state_names))

    def space(self, snapshot: Callable[[], Snapshot]) -> ValType:
        """A function's space is learnt from a first call."""
        if self._function:
            example = np.asarray(self._function(snapshot()))
            eltype = Discrete(256, "uint8") if example.dtype == np.uint8 else Real()
            self._ob_space = TensorType(eltype, example.shape[2:])
        if self.state_names:
            return DictType(ob=self._ob_space, state=_row(self.state_names, observations.LIMIT))
        return self._ob_space

    def unpack(
        self, buffer: Array, snapshot: Callable[[], Snapshot], slots: Array | None = None
    ) -> Tree:
        """The observations of all slots, or copies of those of whole matches' `slots`."""
        flat, edge = buffer.reshape(-1), self._num * len(self.names)
        ob, state = flat[:edge].reshape(self._num, -1), flat[edge:].reshape(self._num, -1)
        if slots is not None:
            ob, state = ob[slots], state[slots]
        if self._function and not len(ob):
            ob = np.zeros((0, *self._ob_space.shape), self._ob_space.eltype.dtype)
        elif self._function:
            seen = snapshot()
            if slots is not None:
                seen = seen.take(slots[:: self._players] // self._players)
            ob = self._checked(self._function(seen), len(seen.ended))
        return {"ob": ob, "state": state} if self.state_names else ob

    def _checked(self, result: Array, matches: int) -> Array:
        shape, dtype = self._ob_space.shape, self._ob_space.eltype.dtype
        if isinstance(self._function, PlayerViews):  # which fits, and keeps nothing
            return result.reshape(-1, *shape)
        return per_slot(
            "the observations function", result, (matches, self._players, *shape), dtype
        )


def per_slot(
    source: str, result: Array, shape: tuple[int, ...], dtype: np.dtype[np.generic]
) -> Array:
    """What a user's function returned, [matches, players, ...], as a new array [slots, ...]."""
    array = np.array(result, dtype)
    if array.shape != shape:
        raise ValueError(
            f"{source} must return [matches, players, ...] = {shape}, not the shape {array.shape}"
        )
    if dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{source} returned a value that is not finite")
    return array.reshape(shape[0] * shape[1], *shape[2:])


def _row(names: tuple[str, ...], limit: float) -> TensorType:
    return TensorType(Real(low=-limit, high=limit), (len(names),))
