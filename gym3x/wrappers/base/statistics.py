"""Running means and variances, and the base of the wrappers that normalise by them."""

import functools
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gym3x.core.checkpoints import Part
from gym3x.core.options import finite_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.system.buffers import OutputArrays, aligned_zeros
from gym3x.system.files import read_npz, write_whole
from gym3x.types_np import Array

VERSION = 1
_LINE, _LINES_A_PART, _MOST_PARTS = 256, 16, 16  # a line is in values; see `moment_kernels`


class Moments(Part):
    """The mean and variance, element by element, of all batches seen. It starts near (0, 1)."""

    not_saved = (
        "shape",
        "_size",
        "_epsilon",
        "_outputs",
        "_proposed",
        "_proposed_count",
        "_totals",
    )

    def __init__(self, shape: tuple[int, ...], epsilon: float, slots: int) -> None:
        self.shape, self._size, self._epsilon = shape, math.prod(shape), epsilon
        # Sums are taken in parts that depend on the batch alone, so any threads round them alike.
        slots_a_line = max(1, min(_LINE // max(self._size, 1), slots // _LINES_A_PART))
        parts = min(max(1, slots // (slots_a_line * _LINES_A_PART)), _MOST_PARTS)
        width = slots_a_line * self._size
        self._table = aligned_zeros((4, width), np.float64)
        self._proposed = aligned_zeros((4, width), np.float64)
        self._totals = aligned_zeros((parts, 2, width), np.float64)
        self._outputs = OutputArrays((0, *shape), np.float32)
        self.set(0.0, 1.0, 1e-4)

    @property
    def mean(self) -> Array:
        return self._table[0, : self._size]

    @property
    def variance(self) -> Array:
        return self._table[1, : self._size]

    @property
    def deviation(self) -> Array:
        return self._table[2, : self._size]

    def set(self, mean: Array | float, variance: Array | float, count: float) -> None:
        deviation, self.count = np.sqrt(variance + self._epsilon), count
        with np.errstate(divide="ignore"):
            for row, values in zip(self._table, (mean, variance, deviation, 1 / deviation)):
                row[:] = np.resize(values, len(row))

    def propose(self, batch: Array, name: str, left_out: Array | None) -> None:
        """Work out the moments with this batch too. Raises `ValueError` if it would spoil them."""
        rows = batch if left_out is None else np.delete(batch, left_out, axis=0)
        kernels, totals, old = _kernels(), self._totals, self._table
        if self._size:
            kernels.add_up(len(totals), self._values(rows), old, totals)
        counts = self._size, self.count, len(rows)
        if not kernels.merge(totals, *counts, self._epsilon, old, self._proposed):
            raise unfit_value(batch, name)
        self._proposed_count = self.count + len(rows)

    def accept(self) -> None:
        self._table, self._proposed, self.count = self._proposed, self._table, self._proposed_count

    def standardized(self, batch: Array, limit: float) -> Array:
        """A float32 batch of each value's distance from the mean, in deviations, up to `limit`."""
        out, parts = self._outputs.rows(len(batch)), len(self._totals)
        if self._size:
            values = self._values(batch)
            _kernels().standardize(parts, values, parts, self._table, limit, out.ravel())
        return out

    def _values(self, batch: Array) -> Array:
        if batch.dtype == np.float16:  # which Numba lacks
            batch = batch.astype(np.float32)
        return batch.ravel().reshape(len(batch) * self._size)  # which also checks its size


@functools.cache
def _kernels() -> Any:
    from gym3x.wrappers.base import moment_kernels  # Numba loads on first use

    return moment_kernels


def unfit_value(batch: Array, name: str) -> ValueError:
    """The error for a batch's wildest value."""
    sizes = np.nan_to_num(np.abs(batch.astype(np.float64)), nan=np.inf, posinf=np.inf)
    slot, *element = index = tuple(map(int, np.unravel_index(sizes.argmax(), batch.shape)))
    return ValueError(
        f"{name}{element or ''} of slot {slot} is {batch[index]}, which cannot be normalised. The "
        "statistics are unchanged"
    )


class NormalizingWrapper(StatefulWrapper):
    """Statistics are shared by all slots and outlast restarts. Set `frozen` to stop learning."""

    must_match: tuple[str, ...] = ("_epsilon", "_clip")

    def __init__(self, env: Any, epsilon: float, clip: float | None, frozen: bool) -> None:
        super().__init__(env)
        self.frozen = frozen
        self._epsilon = finite_number("epsilon", epsilon)
        self._clip = None if clip is None else finite_number("clip", clip)

    @property
    def _moments(self) -> dict[str, Moments]:
        raise NotImplementedError

    @property
    def learns_across_slots(self) -> bool:  # type: ignore[override]
        return not self.frozen

    def get_statistics(self) -> dict[str, Array]:
        """A copy of the statistics, as named arrays."""
        statistics = {"version": np.array(VERSION)}
        for name, moments in self._moments.items():
            statistics[f"{name}/mean"] = moments.mean.reshape(moments.shape).copy()
            statistics[f"{name}/variance"] = moments.variance.reshape(moments.shape).copy()
            statistics[f"{name}/count"] = np.array(moments.count)
        return statistics

    def set_statistics(self, statistics: Mapping[str, Array]) -> None:
        """Take statistics from a wrapper of the same kind and spaces, or raise `ValueError`."""
        expected = {name: array.shape for name, array in self.get_statistics().items()}
        found = {name: np.shape(array) for name, array in statistics.items()}
        if (version := statistics.get("version")) != VERSION:
            raise ValueError(f"these statistics are format {version}, not {VERSION}")
        if found != expected:
            raise ValueError(f"expected statistics with the shapes {expected}, not {found}")
        for name, array in statistics.items():
            values, least = np.asarray(array), -np.inf if name.endswith("/mean") else 0
            if (
                values.dtype.kind not in "fiu"
                or not (np.isfinite(values) & (values >= least)).all()
            ):
                raise ValueError(f"the statistics have an impossible {name}: {values}")
        for name, moments in self._moments.items():
            mean, variance, count = (
                np.array(statistics[f"{name}/{part}"], np.float64).ravel()
                for part in ("mean", "variance", "count")
            )
            moments.set(mean, variance, float(count[0]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the statistics as a .npz file, at exactly this path."""
        statistics: dict[str, Any] = self.get_statistics()
        with write_whole(Path(path)) as file:
            np.savez(file, **statistics)

    def load(self, path: str | os.PathLike[str]) -> None:
        self.set_statistics(read_npz(path, "file of statistics"))
