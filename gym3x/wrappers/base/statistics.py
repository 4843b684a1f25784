"""Running means and variances, and the base of the wrappers that normalise by them."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gym3x.core.options import finite_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.system.buffers import OutputArrays
from gym3x.system.files import write_whole
from gym3x.types_np import Array

VERSION = 1


class Moments:
    """The mean and variance, element by element, of all batches seen. It starts near (0, 1)."""

    def __init__(self, shape: tuple[int, ...], epsilon: float) -> None:
        from gym3x.wrappers.base import moment_kernels  # Numba loads on first use

        self._take_in, self._standardize = moment_kernels.take_in, moment_kernels.standardize
        self.shape, self._epsilon = shape, epsilon
        self._table = np.zeros((5, math.prod(shape)))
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

    def update(self, batch: Array) -> None:
        self._take_in(self._rows(batch), self.count, self._epsilon, self._table)
        self.count += len(batch)

    def standardized(self, batch: Array) -> Array:
        """A float32 batch of each value's distance from the mean, in deviations."""
        rows = self._rows(batch)
        self._standardize(rows, self._table, out := self._outputs.rows(len(rows)))
        return out.reshape(batch.shape)

    def _rows(self, batch: Array) -> Array:
        if batch.dtype == np.float16:  # which Numba lacks
            batch = batch.astype(np.float32)
        return batch.reshape(len(batch), self._table.shape[1])  # which also checks its size


class NormalizingWrapper(StatefulWrapper):
    """Statistics are shared by all slots and outlast restarts. Set `frozen` to stop learning."""

    def __init__(self, env: Any, epsilon: float, clip: float | None, frozen: bool) -> None:
        super().__init__(env)
        self.frozen = frozen
        self._epsilon = finite_number("epsilon", epsilon)
        self._clip = None if clip is None else finite_number("clip", clip)
        self._moments: dict[str, Moments] = {}

    @property
    def learns_across_slots(self) -> bool:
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
        with np.load(path) as file:
            self.set_statistics(dict(file))
