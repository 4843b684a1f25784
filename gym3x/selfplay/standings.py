"""A tournament's results and ratings."""

import html
import json
import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gym3x.pictures.plotting import new_plot
from gym3x.system.extras import needs_extra
from gym3x.types_np import Array

VERSION = 1
_ELO_POINTS = 400 / math.log(10)  # for one unit of log odds
_PRIOR_DEVIATION = 1000 / _ELO_POINTS  # wide; it only keeps an unbeaten policy's rating finite
_ARRAYS = ("wins", "draws", "ratings", "deviations")


def require_scipy() -> Any:
    with needs_extra("ratings"):
        import scipy.optimize
        import scipy.special
    return scipy


@dataclass(frozen=True, eq=False)
class Standings:
    """`print` shows the table, as does a notebook."""

    names: tuple[str, ...]
    wins: Array
    """[a, b]: the games that a won against b."""
    draws: Array
    ratings: Array
    """On Elo's scale: 400 more is odds of ten to one. 0 is their mean, weighted by certainty."""
    deviations: Array
    """Each rating's standard error."""

    @classmethod
    def fit(cls, names: Sequence[str], wins: Array, draws: Array) -> "Standings":
        """Fit the Bradley-Terry model, counting a draw as half a win for each side."""
        scipy, points, size = require_scipy(), wins + draws / 2, len(names)

        def loss(skills: Array) -> tuple[float, Array]:
            gaps = skills[:, np.newaxis] - skills
            surprise = points * scipy.special.expit(-gaps)
            value = skills @ skills / 2 / _PRIOR_DEVIATION**2
            value -= (points * scipy.special.log_expit(gaps)).sum()
            return value, surprise.sum(0) - surprise.sum(1) + skills / _PRIOR_DEVIATION**2

        def curvature(skills: Array) -> Array:
            chance = scipy.special.expit(skills[:, np.newaxis] - skills)
            weights = (points + points.T) * chance * (1 - chance)
            return np.asarray(np.diag(weights.sum(1) + _PRIOR_DEVIATION**-2) - weights)

        skills = scipy.optimize.minimize(
            loss, np.zeros(size), jac=True, hess=curvature, method="trust-exact"
        ).x
        # A plain mean would pass one unbeaten policy's uncertainty on to all the others.
        information = curvature(skills)
        centring = np.eye(size) - np.diag(information) / np.trace(information)
        variances = np.diag(centring @ np.linalg.inv(information) @ centring.T)
        ratings, deviations = _ELO_POINTS * centring @ skills, _ELO_POINTS * np.sqrt(variances)
        return cls(tuple(names), wins, draws, ratings, deviations)

    @property
    def win_rates(self) -> Array:
        """[a, b]: a's share of the points against b. It is NaN where they never met."""
        with np.errstate(invalid="ignore"):
            return np.asarray((self.wins + self.draws / 2) / (self.wins + self.wins.T + self.draws))

    def _rows(self) -> list[tuple[int, str, float, float, list[str]]]:
        """Best first: the rank, name, rating, 95% margin, and win rate against each rank."""
        order, rates = np.argsort(-self.ratings, kind="stable"), self.win_rates
        return [
            (
                rank,
                self.names[a],
                self.ratings[a],
                1.96 * self.deviations[a],
                ["-" if a == b else f"{rates[a, b]:.0%}" for b in order],
            )
            for rank, a in enumerate(order, 1)
        ]

    def __str__(self) -> str:
        width = max(len("policy"), *map(len, self.names))
        ranks = "".join(f"{rank:>6}" for rank in range(1, len(self.names) + 1))
        lines = [f"{'':3} {'policy':{width}}  rating ± 95% {ranks}"]
        for rank, name, rating, margin, rates in self._rows():
            against = "".join(f"{rate:>6}" for rate in rates)
            lines.append(f"{rank:3} {name:{width}}  {rating:6.0f} ± {margin:<4.0f}{against}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def row(tag: str, *cells: object) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(str(c))}</{tag}>' for c in cells)}</tr>"

        rows = self._rows()
        head = row("th", "", "policy", "rating", "± 95%", *(f"against {r[1]}" for r in rows))
        body = "".join(
            row("td", rank, name, f"{rating:.0f}", f"{margin:.0f}", *rates)
            for rank, name, rating, margin, rates in rows
        )
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"

    def to_json(self) -> str:
        arrays = {name: getattr(self, name).tolist() for name in _ARRAYS}
        return json.dumps({"version": VERSION, "names": self.names, **arrays})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Standings":
        saved = json.loads(text)
        if not isinstance(saved, dict) or not saved.keys() >= {"version", "names", *_ARRAYS}:
            raise ValueError(f"standings need the keys version, names, {', '.join(_ARRAYS)}")
        if saved["version"] != VERSION:
            raise ValueError(f"these standings are format {saved['version']}, not {VERSION}")
        names = saved["names"]
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise ValueError(f"the standings' names must be a list of text, not {names!r}")
        return cls(tuple(names), *(_checked(name, saved[name], len(names)) for name in _ARRAYS))

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """Ratings beside the win rates, in the order given. It needs the `plot` extra."""
        size, rows = len(self.names), np.arange(len(self.names))
        figure = new_plot(Path(path), (9, 2 + 0.25 * size))
        left, right = figure.subplots(1, 2, sharey=True)
        left.errorbar(self.ratings, rows, xerr=1.96 * self.deviations, fmt="o", capsize=3)
        left.set_yticks(rows, self.names, parse_math=False)
        left.set_xlabel("rating, with its 95% interval")
        left.grid(alpha=0.3)
        image = right.imshow(self.win_rates, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
        right.set_xticks(rows, self.names, rotation=45, ha="right", parse_math=False)
        figure.colorbar(image, label="row's share of the points")
        figure.savefig(path, dpi=110)


def _checked(name: str, values: Any, size: int) -> Array:
    is_count = name in ("wins", "draws")
    shape, least = (size, size) if is_count else (size,), -np.inf if name == "ratings" else 0
    with suppress(ValueError):  # rows of different lengths
        array = np.array(values)
        fits = array.shape == shape and array.dtype.kind in "iuf"
        if fits and (np.isfinite(array) & (array >= least)).all():
            return array
    wanted = "finite numbers" if name == "ratings" else "finite numbers, none negative,"
    raise ValueError(f"the standings' {name} must be {wanted} in the shape {shape}, not {values}")
