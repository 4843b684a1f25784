"""Turns an env's steps into moments."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker, as_array
from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.slots import slots_of
from gym3x.pictures.tiling import shrunk_for_sheet
from gym3x.types import Tree, multimap
from gym3x.types_np import Array
from gym3x.viewing.camera import Camera
from gym3x.viewing.model.history import Moment, Seen, Tile, pack
from gym3x.viewing.model.show import LINGER_SECONDS, Show
from gym3x.viewing.model.tally import Tally
from gym3x.viewing.model.words import Seat, describe_info, describe_result, guide_for, seats_of

NO_LAST_FRAME = "The env gave no last picture, so this one is from before the last action."
NO_LAST_OBSERVATION = "The env gave no last observation, so this one is a stand-in."


class Film:
    """`look` before an action, and `keep` after it. The tally must be told of every step."""

    def __init__(
        self, env: Env, camera: Camera, show: Show, tiles: int = 1, is_compact: bool = False
    ) -> None:
        self._env, self._camera, self._show = env, camera, show
        self._tiles, self._is_compact = tiles, is_compact
        self._check_action = action_checker(env.ac_space, env.num)
        self.tally = Tally(env.num)
        self.tally.follow(show.slot)
        self.take_pictures: Callable[[Sequence[int]], Sequence[Array | None]] = camera.pictures
        self.read_infos: Callable[[Sequence[int]], list[str]] = self._infos
        self._aim = show.slot, show.is_grid
        self._seats: dict[int, Seat] = {}
        self._results: dict[int, tuple[int, str]] = {}  # by slot: at which act, and what

    @property
    def is_aimed(self) -> bool:
        """Whether the last look was at what is now chosen."""
        return self._aim == (self._show.slot, self._show.is_grid)

    def look(self, with_info: bool = False) -> Moment:
        """The observations that await an action."""
        env, show = self._env, self._show
        chosen, is_grid = show.slot, show.is_grid
        if chosen != self._aim[0]:
            self.tally.follow(chosen)
            show.guide = guide_for(env, chosen)
        self._aim, show.episodes = (chosen, is_grid), self.tally.recent
        pictured = self._camera.slots_around(chosen, self._tiles if is_grid else 1)
        slots = slots_of(env, np.unique(np.array(pictured) // env.group_size))
        self._seats = dict(zip(slots.tolist(), seats_of(env, slots)))
        ob, seen = env.observe()[1], {}
        infos = self.read_infos(slots.tolist()) if with_info else [""] * len(slots)
        for (slot, seat), info in zip(self._seats.items(), infos):
            seen[slot] = Seen(seat.name, *self.tally.standing(slot), _row(ob, slot), info=info)
        pictures = zip(pictured, self.take_pictures(pictured))
        return Moment([self._tile(slot, p, len(pictured)) for slot, p in pictures], seen)

    def keep(self, before: Moment, ac: Tree, notes: Mapping[str, Any], waiting: Any) -> bool:
        """Add the step that followed the last look. Returns whether to linger on its result."""
        env, (rew, _, first) = self._env, self._env.observe()
        stepped = [slot for slot in before.seen if waiting is None or slot not in waiting]
        endings = env.get_endings() if first[stepped].any() else Endings.none(env.ob_space)
        rows = {slot: row for row, slot in enumerate(endings.slots.tolist()) if slot in stepped}
        ac, seen = self._check_action(ac), {}
        for slot, info in zip(stepped, self.read_infos(stepped)):
            was, reward = before.seen[slot], float(rew[slot])
            seen[slot] = dataclasses.replace(
                was,
                step=was.step + 1,
                total=was.total + reward,
                action=_row(ac, slot),
                reward=reward,
                info=describe_info(endings.final_info[rows[slot]]) if slot in rows else info,
                notes={str(name): _note(value, slot, env.num) for name, value in notes.items()},
            )
        moments = [Moment(before.tiles, seen)]
        if rows:
            moments.append(self._ending(moments[0], endings, rows))
        self._show.history.add(*moments)
        return any(each.lingers for each in moments[-1].seen.values())

    def _ending(self, last: Moment, endings: Endings, rows: Mapping[int, int]) -> Moment:
        show, seen, tiles = self._show, {}, list(last.tiles)
        for slot, row in rows.items():
            was, seat = last.seen[slot], self._seats[slot]
            facts = endings.final_info[row], endings.truncated[row], endings.outcome[row]
            result = describe_result(show.guide, seat, *facts)
            self._results[slot] = self.tally.acts, result
            seen[slot] = Seen(
                *(was.agent, was.episode, was.step, was.total, _row(endings.final_ob, row)),
                info=was.info,
                result=result,
                lingers=len(tiles) == 1 and (show.kind == "play" or show.is_long(was.step)),
                remark="" if endings.known[row] else NO_LAST_OBSERVATION,
            )
        for index, tile in enumerate(tiles):
            if (slot := tile.slot) in rows:
                picture = self._camera.final_picture(endings, rows[slot], self._seats[slot].agent)
                tiles[index] = self._tile(slot, picture, len(tiles))
                if picture is None and tile.picture:
                    tiles[index] = tiles[index]._replace(picture=tile.picture)
                    remark = f"{NO_LAST_FRAME} {seen[slot].remark}".strip()
                    seen[slot] = dataclasses.replace(seen[slot], remark=remark)
        return Moment(tiles, seen)

    def _tile(self, slot: int, pixels: Array | None, count: int) -> Tile:
        if pixels is not None and slot != self._aim[0]:
            pixels = shrunk_for_sheet(pixels, count)
        world = f"world {slot // self._env.group_size}"
        label = world if self._camera.shows_worlds else f"{world} {self._seats[slot].name}".strip()
        ended_at, result = self._results.get(slot, (0, ""))
        is_recent = (self.tally.acts - ended_at) * self._show.step_seconds < LINGER_SECONDS
        picture = None if pixels is None else pack(pixels, self._is_compact)
        return Tile(slot, label, picture, result * is_recent)

    def _infos(self, slots: Sequence[int]) -> list[str]:
        """Those of the episodes now in play."""
        infos, endings = self._env.get_info(), self._env.get_endings()
        rows = {slot: row for row, slot in enumerate(endings.slots.tolist())}
        return [
            describe_info(endings.first_info[rows[s]] if s in rows else infos[s]) for s in slots
        ]


def _row(batch: Tree, row: int) -> Tree:
    return multimap(np.array, types_np.take(batch, row))


def _note(value: Any, slot: int, num: int) -> Array:
    """A slot's row of a batch; anything else is the same for all."""
    try:
        array = as_array(value.float().cpu() if hasattr(value, "cpu") else value)
    except (TypeError, ValueError):  # such as rows of different lengths
        array = np.array(str(value))
    array = array[slot] if array.shape[:1] == (num,) else array
    return np.array(array, str if np.asarray(array).dtype.kind not in "biuf" else None)
