"""Running means and variances, and the base of the wrappers that normalise by them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gym3x.core.files import write_whole
from gym3x.core.options import finite_number
from gym3x.types_np import Array
from gym3x.wrappers.bases import StatefulWrapper

VERSION = 1


class Moments:
    """The mean and variance, element by element, of all batches seen. It starts near (0, 1)."""

    def __init__(self, shape: tuple[int, ...], epsilon: float) -> None:
        self.shape, self._epsilon = shape, epsilon
        size = int(np.prod(shape))
        self.set(np.zeros(size), np.ones(size), 1e-4)

    def set(self, mean: Array, variance: Array, count: float) -> None:
        self.mean, self.variance, self.count = mean, variance, count
        self.deviation = np.sqrt(variance + self._epsilon)

    def update(self, batch: Array) -> None:
        rows = batch.reshape(len(batch), -1)
        origin = rows[0].astype(np.float64)  # sums of squares about a sample do not cancel
        offsets = rows - origin
        weights = np.full(len(rows), 1 / len(rows))  # a product sums short rows fastest
        middle = weights @ offsets
        offsets *= offsets
        spread = weights @ offsets - middle * middle
        shift, share = origin + middle - self.mean, len(rows) / (self.count + len(rows))
        variance = (1 - share) * (self.variance + share * shift * shift) + share * spread
        self.set(self.mean + share * shift, variance, self.count + len(rows))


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
