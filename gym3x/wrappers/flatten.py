"""Any observation as one vector."""

from typing import Any

import numpy as np

from gym3x.types import DictType, Discrete, Real, TensorType, Tree, ValType
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import LEFT_ALONE
from gym3x.wrappers.base.simple import ObservationWrapper


class FlattenObservationWrapper(ObservationWrapper):
    """Joins all tensors, in the space's order, into one float vector; choices become one-hot.

    If the observation has multi-agent extras, it stays a dict: `ob` and `state` are flattened
    apart, and `action_mask` and `alive` are left alone.

    >>> import gym3x
    >>> FlattenObservationWrapper(gym3x.make("identity")).ob_space
    <TensorType: R(0..1)[2]>
    """

    gives_arrays_away = True
    not_saved = ("_whole", "_apart")

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        space = self.ob_space
        self._whole: _Flat | None = None
        if isinstance(space, DictType) and _has_extras(space):
            self._apart = {key: _Flat(part) for key, part in space.items() if key not in LEFT_ALONE}
            flat_spaces = {key: flat.space for key, flat in self._apart.items()}
            self.ob_space = DictType({**dict(space.items()), **flat_spaces})
        else:
            self._whole = _Flat(space)
            self.ob_space = self._whole.space

    def observation(self, ob: Tree) -> Tree:
        if self._whole:
            return self._whole(ob)
        return {**ob, **{key: flat(ob[key]) for key, flat in self._apart.items()}}


def _has_extras(space: DictType) -> bool:
    return any(key in space for key in LEFT_ALONE) or ("ob" in space and "state" in space)


class _Flat:
    def __init__(self, space: ValType) -> None:
        self._pieces: list[tuple[tuple[Any, ...], slice, Array | None]] = []
        self._low: list[Array] = []
        self._high: list[Array] = []
        self._size, self._dtype = 0, "float32"
        self._add(space, ())
        bounds = (np.concatenate([[], *bound]) for bound in (self._low, self._high))
        self.space = TensorType(Real(self._dtype, *bounds), (self._size,))

    def _add(self, space: ValType, path: tuple[Any, ...]) -> None:
        if isinstance(space, DictType):
            for key, part in space.items():
                self._add(part, (*path, key))
            return
        assert isinstance(space, TensorType)
        eltype, zero_places = space.eltype, None
        low, high = (np.broadcast_to(b, space.shape).ravel() for b in (eltype.low, eltype.high))
        # Arrays of 8-bit values, pixels and on/off flags, are quantities and not choices.
        is_quantity = space.shape and eltype.dtype.itemsize == 1 and np.ndim(eltype.high) == 0
        if isinstance(eltype, Discrete) and not is_quantity:
            counts = high.astype(np.int64) + 1
            zero_places = self._size + np.cumsum(counts) - counts
            low, high = np.zeros(counts.sum()), np.ones(counts.sum())
        elif eltype.dtype == np.float64:
            self._dtype = "float64"
        self._pieces.append((path, slice(self._size, self._size + len(low)), zero_places))
        self._size += len(low)
        self._low.append(low)
        self._high.append(high)

    def __call__(self, tree: Tree) -> Array:
        flat = None
        for path, span, zero_places in self._pieces:
            batch = tree
            for key in path:
                batch = batch[key]
            if zero_places is None and len(self._pieces) == 1:
                return np.array(batch, self._dtype, order="C").reshape(len(batch), self._size)
            if flat is None:
                flat = np.zeros((len(batch), self._size), self._dtype)
            if zero_places is None:
                flat[:, span] = batch.reshape(len(batch), span.stop - span.start)
            else:
                choices = batch.reshape(len(batch), len(zero_places)).astype(np.int64)
                np.put_along_axis(flat, zero_places + choices, 1, axis=1)
        assert flat is not None
        return flat
