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
from gym3x.system.buffers import OutputArrays
from gym3x.system.files import read_npz, write_whole
from gym3x.types_np import Array

VERSION = 1


class Moments(Part):
    """The mean and variance, element by element, of all batches seen. It starts near (0, 1)."""

    not_saved = ("shape", "_epsilon", "_outputs", "_proposed", "_proposed_count")

    def __init__(self, shape: tuple[int, ...], epsilon: float) -> None:
        self.shape, self._epsilon = shape, epsilon
        self._table, self._proposed = np.zeros((2, 3, math.prod(shape)))
        self._outputs = OutputArrays((0, math.prod(shape)), np.float32)
        self.set(0.0, 1.0, 1e-4)

    @property
    def mean(self) -> Array:
        return self._table[0, :]

    @property
    def variance(self) -> Array:
        return self._table[1, :]

    @property
    def deviation(self) -> Array:
        return self._table[2, :]

    def set(self, mean: Array | float, variance: Array | float, count: float) -> None:
        self.mean[:], self.variance[:], self.count = mean, variance, count
        self.deviation[:] = np.sqrt(variance + self._epsilon)

    def propose(self, batch: Array, name: str, left_out: Array | None) -> None:
        """Work out the moments with this batch too. Raises `ValueError` if it would spoil them."""
        rows = self._rows(batch if left_out is None else np.delete(batch, left_out, axis=0))
        if not _kernels().merge(rows, self.count, self._epsilon, self._table, self._proposed):
            raise unfit_value(batch, name)
        self._proposed_count = self.count + len(rows)

    def accept(self) -> None:
        self._table, self._proposed, self.count = self._proposed, self._table, self._proposed_count

    def standardized(self, batch: Array) -> Array:
        """A float32 batch of each value's distance from the mean, in deviations."""
        rows = self._rows(batch)
        _kernels().standardize(rows, self._table, out := self._outputs.rows(len(rows)))
        return out.reshape(batch.shape)

    def _rows(self, batch: Array) -> Array:
        if batch.dtype == np.float16:  # which Numba lacks
            batch = batch.astype(np.float32)
        return batch.reshape(len(batch), self._table.shape[1])  # which also checks its size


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

    def _clipped(self, values: Array) -> Array:
        return values if self._clip is None else values.clip(-self._clip, self._clip, out=values)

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
