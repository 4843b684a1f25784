"""A recorded data set, read back as episodes or as arrays."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.datasets import files
from gym3x.types import Tree, multimap
from gym3x.types_np import Array

Episode = dict[str, Any]


class Dataset:
    """The files in a folder. Episodes come file by file, in the order in which they stopped.

    One that was stopped by a restart, a checkpoint's loading or the recording's end is not
    `finished`, and counts as truncated. An ending that is not `known` counts as terminated.
    """

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.paths = files.files_in(Path(directory).expanduser().absolute())
        if not self.paths:
            raise FileNotFoundError(f"{directory} is no folder with a data set's *{files.SUFFIX}")
        self._header = header = files.read_header(self.paths[0])
        for path in self.paths[1:]:
            header.require_like(path)
        self.ob_space, self.ac_space, self.teams = header.ob_space, header.ac_space, header.teams

    def episodes(self) -> Iterator[Episode]:
        """One dict each, holding little more in memory than the episodes that were in play.

        `ob`, `act` and `reward` have an entry a step. `final_ob`, `final_info`, `truncated`,
        `known`, `outcome` and `finished` describe the ending. `first` is false if the recording
        joined it midway, and `slot` is the recorder's.
        """
        for rows, stops, infos in self._tables():
            for start, stop, info in zip([0, *stops], stops, infos):
                steps, last = slice(start, stop), stop - 1
                flags = ("truncated", "known", "outcome", "finished", "slot")
                yield {
                    **{key: _copied(rows[key], steps) for key in ("ob", "act", "reward")},
                    "final_ob": _copied(rows["next_ob"], last),
                    "final_info": info,
                    "first": rows["first"][start].item(),
                    **{key: rows[key][last].item() for key in flags},
                }

    def arrays(self) -> dict[str, Tree]:
        """Every step in memory, one row each, with each episode's steps together and in order.

        The keys are `ob`, `act`, `reward`, `next_ob`, `first`, `terminated`, `truncated`, `known`,
        `outcome`, `finished`, `slot` and `episode`. At an ending, `next_ob` is the final one.
        """
        tables, lengths = [_described(_no_rows(self._header), np.zeros(0, np.int64))], []
        for rows, stops, _ in self._tables():
            tables.append(rows)
            lengths += np.diff(stops, prepend=0).tolist()
        return {**types_np.concat(tables), "episode": np.repeat(np.arange(len(lengths)), lengths)}

    def to_minari(self, dataset_id: str, **options: Any) -> Any:
        """Export to Minari's local store, and return the `MinariDataset`.

        `options` go to `minari.create_dataset_from_buffers`. Pictures are kept exact, unless
        `jpeg_encoding=True`. It needs the `minari` extra.
        """
        from gym3x.datasets.to_minari import export

        return export(self, dataset_id, options)

    def __repr__(self) -> str:
        return f"Dataset({str(self.paths[0].parent)!r})"

    def _tables(self) -> Iterator[tuple[Tree, list[int], list[dict[str, Any]]]]:
        """Whole episodes laid end to end, with the row at which each stops and its final info."""
        for path in self.paths:
            infos: dict[tuple[int, int], dict[str, Any]] = {}
            for rows, stops in _whole_episodes(_rows_by_piece(path, infos)):
                ends = zip(rows["step"][stops - 1].tolist(), rows["slot"][stops - 1].tolist())
                yield _described(rows, stops), stops.tolist(), [infos.pop(e, {}) for e in ends]


def load_dataset(directory: str | os.PathLike[str]) -> Dataset:
    """Open the folder that `DatasetRecorderWrapper` wrote, or is still writing. It runs no code."""
    return Dataset(directory)


def _no_rows(header: files.Header) -> Tree:
    """A row is one slot's step. `begins` marks an episode's first row, and `step` counts acts."""
    rows = types_np.zeros(header.step_space(), (0,)) | types_np.zeros(header.start_space(), (0,))
    return rows | {"begins": np.zeros(0, bool)}


def _rows_by_piece(path: Path, infos: dict[tuple[int, int], Any]) -> Iterator[Tree]:
    """The steps that were played, in the order of time. Final infos go into `infos`."""
    header, elapsed = files.read_header(path), 0
    num = header.num
    flags = np.zeros((1, num), bool)
    # What each slot showed, before each step and after the last.
    shown = {"ob": types_np.zeros(header.ob_space, (1, num)), "first": flags, "begins": flags}
    for piece in files.read_pieces(path):
        steps, starts, count = piece.steps, piece.starts, len(piece.steps["kind"])
        flags = np.zeros((count, num), bool)
        after = {"ob": steps["next_ob"], "first": flags, "begins": flags}
        shown = types_np.concat([types_np.take(shown, slice(-1, None)), after])
        places = starts["step"] * num + starts["slot"]
        latest = len(places) - 1 - np.unique(places[::-1], return_index=True)[1]
        starts = types_np.take(starts, latest)
        begun = {"ob": starts["ob"], "first": starts["first"], "begins": True}
        types_np.put(shown, (starts["step"], starts["slot"]), begun)
        for step, slots, ended in piece.final_infos:
            infos.update(((elapsed + step, slot), info) for slot, info in zip(slots, ended))
        played = np.nonzero(steps["kind"] != files.SAT_OUT)
        yield types_np.take(steps | shown, played) | {
            "step": played[0] + elapsed,
            "slot": played[1],
        }
        elapsed += count


def _whole_episodes(pieces: Iterator[Tree]) -> Iterator[tuple[Tree, Array]]:
    """The same rows, episode by episode, in tables. With each comes where its episodes stop."""
    waiting: list[Tree] = []
    held = new = 0
    for piece in pieces:
        waiting.append(piece)
        new += len(piece["slot"])
        if new > held:  # sorting any sooner would make long episodes cost quadratic time
            rows, stops = _by_episode(waiting)
            # An episode that is still going on played the latest step.
            stops = stops[rows["step"][stops - 1] < rows["step"][-1]]
            cut = stops[-1] if len(stops) else 0
            waiting, held, new = [_copied(rows, slice(cut, None))], len(rows["slot"]) - cut, 0
            if cut:
                yield types_np.take(rows, slice(cut)), stops
    if held + new:
        yield _by_episode(waiting)


def _by_episode(tables: list[Tree]) -> tuple[Tree, Array]:
    """Sorted by the step at which each episode stopped, then by slot."""
    rows = types_np.concat(tables)
    by_slot = np.argsort(rows["slot"], kind="stable")
    starts = np.flatnonzero(rows["begins"][by_slot])
    lengths = np.diff(starts, append=len(by_slot))
    order = np.argsort(rows["step"][by_slot[starts + lengths - 1]], kind="stable")
    starts, lengths = starts[order], lengths[order]
    stops = np.cumsum(lengths)
    places = np.arange(len(by_slot)) + np.repeat(starts - (stops - lengths), lengths)
    return types_np.take(rows, by_slot[places]), stops


def _described(rows: Tree, stops: Array) -> Tree:
    """Rows as the user sees them."""
    kind, is_last = rows["kind"], np.zeros(len(rows["kind"]), bool)
    is_last[stops - 1] = True
    terminated = (kind == files.TERMINATED) | (kind == files.UNKNOWN_ENDING)
    return {
        **{k: rows[k] for k in ("ob", "act", "reward", "next_ob", "first", "outcome", "slot")},
        "terminated": terminated,
        "truncated": is_last & ~terminated,
        "known": kind != files.UNKNOWN_ENDING,
        "finished": kind != files.GOES_ON,
    }


def _copied(tree: Tree, index: Any) -> Tree:
    """So that what is kept of a table does not keep all of it in memory."""
    return multimap(lambda array: np.array(array[index]), tree)
