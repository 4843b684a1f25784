"""The env of a declared game: holds its worlds and calls its kernel."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gym3x.compiling.users_code import short_errors
from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress
from gym3x.core.endings import Endings
from gym3x.core.frames import as_picture
from gym3x.core.guide import Guide
from gym3x.core.infos import Columns, InfoRows, columns_at
from gym3x.core.options import one_of, whole_number
from gym3x.core.seeding import seed_or_random
from gym3x.core.slots import slots_of
from gym3x.kit.declared import work
from gym3x.kit.declared.fields import as_tree
from gym3x.kit.env import GameEnv, GpuPlan
from gym3x.kit.field_copies import per_world
from gym3x.kit.lanes import LANES
from gym3x.kit.saving import Saver
from gym3x.kit.states import StateFormat
from gym3x.system.buffers import OutputArrays, aligned_zeros
from gym3x.types import TensorType, Tree, multimap
from gym3x.types_np import Array, nearest_zeros

if TYPE_CHECKING:
    from gym3x.kit.declared.game import Game

MOST_SLOTS = 2**26
_SLOTS_A_THREAD = 128  # fewer than this are not worth sharing
_NO_LIMIT = 2**62


class KitEnv(GameEnv):
    """A batch of a `Game`'s worlds, one slot an agent. Calling the game makes one.

    Args:
        num: slots, a multiple of a world's agents. The default is one world.
        seed: world i is seeded with `world_seed(seed, i)`. None is unpredictable.
        threads: the default is the usable cores, or fewer for a small batch.
        max_steps: in place of the game's.
        options: see `set_options`.
    """

    not_saved = ("game", "_work")

    def __init__(
        self,
        game: Game,
        num: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        max_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.game, self.teams = game, tuple(game.teams) or (0,)
        self.group_size = group = len(self.teams)
        num = group if num is None else whole_number("num", num, 1, MOST_SLOTS)
        if num % group:
            raise ValueError(f"num counts agents, so it must be a multiple of {group}, not {num}")
        super().__init__(game.ob_space, game.ac_space, num)
        guide = game.guide or Guide()
        buttons = guide.buttons or {key: "" for key in game.keys if key}
        self.guide = dataclasses.replace(guide, name=game.name, buttons=buttons)
        limit = next(n for n in (max_steps, game.max_steps, _NO_LIMIT) if n is not None)
        self._options = {"max_steps": whole_number("max_steps", limit, 1, _NO_LIMIT)}
        seed, worlds = seed_or_random(seed), num // group
        self._game = work.WorldArrays(
            worlds=aligned_zeros((worlds,), game.world_type),
            endings=np.zeros(worlds, game.world_type),
            options=np.zeros(worlds, game.option_type),
            marks=np.zeros(worlds, work.MARKS),
            actions=np.zeros((worlds, group) if game.teams else worlds, game.action_type),
            rew=np.zeros(num, np.float32),
            first=np.zeros(num, bool),
            final_ob=np.zeros(num, game.ob_type),
            max_steps=self._options["max_steps"],
        )
        by_slot = self._game.actions.reshape(num, *game.action_type.shape)
        self._action_views = as_tree(self.ac_space, by_slot)
        self._check_action = action_checker(self.ac_space, num)
        for name, value in {**game.options, **options}.items():
            self._game.options[name] = self._by_world(name, value)
        self._work = work.work_for(game.reset, game.step, game.observe, len(game.teams) or None)
        returns = "done, a bool" if game.teams else "(reward, done), a number and a bool"
        with short_errors(f"every path through {game.name}'s step must return {returns}"):
            kernel, outputs = (
                work.kernel_for(self._work, game.name),
                OutputArrays((num,), game.ob_type),
            )
            self._start(kernel, outputs, -(-worlds // LANES), threads, num // _SLOTS_A_THREAD)
        self.restart(seed=seed)

    def __repr__(self) -> str:
        return f"KitEnv({self.game.name!r}, num={self.num})"

    def set_options(self, **options: Any) -> list[None]:
        """Change options from each world's next episode. Each is one value, or one a slot."""
        checked = {name: self._by_world(name, value) for name, value in options.items()}
        with self._lock:
            for name, values in checked.items():
                self._game.options[name] = values
        return [None] * self.num

    def _by_world(self, name: str, value: Any) -> Array:
        kind = self.game.option_type[one_of(f"{self.game.name} option", name, self.game.options)]
        values = np.asarray(value)
        if not np.can_cast(values.dtype, kind.base, "same_kind") or np.isnan(values).any():
            like = self.game.options[name]
            raise TypeError(f"{name} must be of the same kind as {like!r}, not {value!r}")
        if values.shape == kind.shape:
            return values
        if values.shape != (self.num, *kind.shape):
            raise ValueError(
                f"{name} must have the shape {kind.shape}, or {(self.num, *kind.shape)} for one a "
                f"slot, not {values.shape}"
            )
        if (values != values[:: self.group_size].repeat(self.group_size, axis=0)).any():
            raise ValueError(f"the slots of a world must be given the same {name}")
        return values[:: self.group_size]

    @property
    def worlds(self) -> Array:
        """A copy of every world's fields, to be read as `env.worlds["x"]`."""
        with self._lock:
            return np.array(self._game.worlds)

    def _step(self, ac: Tree, task: int, out: Array | None) -> None:
        multimap(np.copyto, self._action_views, ac)
        self._crew.run(task, out)

    def _observation(self, out: Array) -> Tree:
        if isinstance(self.ob_space, TensorType):
            return out["ob"] if self.ob_space.shape else out["ob"][:, 0]
        return multimap(lambda part: part.copy(), as_tree(self.ob_space, out["ob"]))

    def _output_in(self, ob: Tree) -> Array:
        return self._new_output()

    def _for_gpu(self, arrays: Any, memory: Any) -> GpuPlan:
        def observation(out: Any, slots: Array | None) -> Tree:
            return self._observation(out if slots is None else out[slots])

        at_endings = "marks", *("endings", "worlds") * bool(self.game.info or self.game.score)
        return GpuPlan(self._work, "marks", observation, at_endings, bool(self.game.info))

    def _mark_restarts(self, worlds: Array, keys: Array | None) -> None:
        self._game.marks["to_restart"] = 0
        self._game.marks["to_restart"][worlds] = 1
        if keys is not None:
            self._game.worlds["_key"][worlds], self._game.worlds["_draws"][worlds] = keys, 0

    def _mark_waiting(self, worlds: Array) -> None:
        self._game.marks["waiting"] = 0
        self._game.marks["waiting"][worlds] = 1

    def _read_endings(self) -> Endings:
        game, (worlds, slots) = self._game, self._ended()
        ended, begun, rows = game.endings.take(worlds), game.worlds.take(worlds), len(slots)
        return Endings.of(
            slots,
            self._observation(game.final_ob.take(slots)),
            truncated=(game.marks["cause"][worlds] == work.TIME_LIMIT).repeat(self.group_size),
            outcome=self._outcomes(ended),
            final_info=InfoRows(rows, lambda: _infos(self.game, ended)),
            first_info=InfoRows(rows, lambda: _infos(self.game, begun)),
        )

    def _ended(self) -> tuple[Array, Array]:
        worlds = self._game.first[:: self.group_size].nonzero()[0]
        worlds = worlds[self._game.marks["cause"][worlds] != work.NO_ENDING]
        return worlds, slots_of(self, worlds)

    def _read_infos(self) -> Columns:
        columns = _infos(self.game, self._game.worlds)
        return self._read_endings().laid_over(columns) if columns else columns

    def get_outcomes(self) -> Array:
        with self._lock:
            return self._outcomes(self._game.worlds)

    def _outcomes(self, worlds: Array) -> Array:
        if self.game.score is None:
            return np.full(len(worlds) * self.group_size, np.nan, np.float32)
        scores = worlds[self.game.score].astype(np.float64)
        leads = [scores[:, team] - np.delete(scores, team, 1).max(1) for team in self.teams]
        return np.asarray(np.sign(np.stack(leads, 1)).ravel(), np.float32)

    def _make_savers(self) -> list[Saver]:
        return [_WorldSaver(self.game, self._game, self.group_size)]

    def get_progress(self) -> Progress:
        options = {name: self._game.options[name].copy() for name in self.game.options}
        return super().get_progress() | {"options": options}

    def set_progress(self, progress: Progress) -> None:
        options = (rest := dict(progress)).pop("options")
        super().set_progress(rest)
        for name, values in options.items():
            self._game.options[name] = values

    def render(self, slot: int = 0) -> Array:
        if self.game.draw is None:
            return super().render(slot)
        world, agent = divmod(whole_number("slot", slot, 0, self.num - 1), self.group_size)
        with self._lock:
            scenes = self._game.worlds.take([world])
        return self.draw_scene(scenes[0], agent)

    def get_scenes(self, worlds: Array, final: bool = False) -> Array | None:
        """Whole worlds, since `draw` may read any field."""
        with self._lock:
            if self.game.draw is None or (final and self._loaded_endings):
                return None
            kept: Array = self._game.endings if final else self._game.worlds
            return kept.take(worlds)

    def draw_scene(self, scene: Any, agent: int) -> Array:
        if self.game.draw is None:
            return super().draw_scene(scene, agent)
        if not np.can_cast(scene.dtype, self.game.world_type, "equiv"):
            raise ValueError(
                f"this was not recorded from {self.game.name} with the fields it has now"
            )
        world = np.array([scene]).astype(self.game.world_type)[0]  # a file's has no attributes
        picture = self.game.draw(world, agent) if self.game.teams else self.game.draw(world)
        return as_picture(picture, f"what {self.game.name}'s draw returns")

    def keys_to_act(self, keys_list: Sequence[Collection[str]]) -> list[Tree]:
        """For each list of held GLFW key names, a batch of one action, by the game's `keys`."""
        table, check = self.game.keys, action_checker(self.ac_space, 1)
        if not table:
            raise AttributeError(f"{self.game.name} declares no keys", name="keys_to_act")
        held = [next((key for key in table if key in keys), "") for keys in keys_list]
        return [check(table.get(key, nearest_zeros(self.ac_space, (1,)))) for key in held]


def _infos(game: Game, worlds: Array) -> Columns:
    group = len(game.teams) or 1
    values = {name: worlds[name].repeat(group, axis=0) for name in game.info}
    return columns_at(np.arange(len(worlds) * group), **values) if values else {}


class _WorldSaver(Saver):
    def __init__(self, game: Game, arrays: work.WorldArrays, group: int) -> None:
        self._arrays, whole = arrays, np.dtype((np.void, game.world_type.itemsize))
        dtype = np.dtype(
            [("world", game.world_type), ("rew", "<f4", (group,)), ("first", "?", (group,))]
        )
        saved = np.zeros((), dtype)
        copies = [
            per_world(np.ndarray((), whole, saved), arrays.worlds.view(whole)),
            per_world(saved["rew"], arrays.rew.reshape(-1, group)),
            per_world(saved["first"], arrays.first.reshape(-1, group)),
        ]
        setup = {"format": 1}
        state_format = StateFormat(game.name, game.version, setup, dtype, group)
        super().__init__(state_format, saved, copies, len(arrays.worlds))

    def restore(self, chunks: Iterable[Array]) -> None:
        super().restore(chunks)
        self._arrays.marks["cause"] = work.NO_ENDING
