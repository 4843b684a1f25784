"""The arcade env: checks options, holds the arrays and calls the kernel."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.infos import Column, Columns, InfoRows, columns_at
from gym3x.core.options import flag, one_of, whole_number
from gym3x.games.arcade import options as checks
from gym3x.games.arcade import staging
from gym3x.games.arcade.art.sprite import Style
from gym3x.games.arcade.engine import layout
from gym3x.games.arcade.engine.batch import BLOCK, OB_SHAPE, run
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.rules.motion import ACTIONS
from gym3x.games.arcade.rules.world import PLAYING, TIMED_OUT
from gym3x.games.arcade.saving import SlotSaver
from gym3x.kit.env import GameEnv
from gym3x.procgen_interface import ProcgenKeys, one_seed
from gym3x.system.buffers import OutputArrays
from gym3x.types import DictType, Discrete, TensorType, Tree
from gym3x.types_np import Array

MOST_SLOTS = 2**16
_SLOTS_A_THREAD = 8  # fewer are not worth sharing


class ArcadeEnv(ProcgenKeys, GameEnv):
    """Procedurally generated games, seen as `{"rgb": uint8 (64, 64, 3)}`, with 15 actions.

    It takes `ProcgenGym3Env`'s arguments. The rules, levels and art are gym3x's own, so its scores
    are not comparable with published Procgen scores. Infos have the `level_seed` on show,
    `prev_level_seed`, last acted in, and `prev_level_complete`. A saved state needs the same games
    and mode.

    Args:
        num: slots, up to 65,536.
        env_name: one of `GAMES`; several joined by commas, which the slots take in turn; or a
            `Game` of your own.
        seed: slot i draws its levels by `world_seed(seed, i)`. `rand_seed` is another name.
        distribution_mode: "easy" or "hard"; for some games "extreme", "memory" or "exploration".
        num_levels: how many levels to draw from, beginning at `start_level`. 0 or None is all.
        use_sequential_levels: a win leads on to another level within the same episode.
        center_agent: False shows the whole world, in the games that scroll in every mode.
        use_backgrounds: False gives a black backdrop.
        restrict_themes: one look for each kind of thing, unless its colour has a meaning.
        use_monochrome_assets: flat boxes in place of sprites and tiles.
        use_generated_assets: abstract sprites, tiles and backdrops.
        paint_vel_info: show the player's velocity as two grey squares.
        render_mode: "rgb_array" adds `render(slot)` to each info as "rgb". So does `render_human`.
        threads: the default is the usable cores, or fewer for a small batch. `num_threads` is
            Procgen's name for it.
        debug: ignored, as is `debug_mode`. They choose a build of Procgen.
    """

    not_saved = ("games", "_mode", "_style", "_informs_pictures", "_shown")

    def __init__(
        self,
        num: int,
        env_name: str | Game,
        *,
        seed: int | None = None,
        rand_seed: int | None = None,
        distribution_mode: str = "hard",
        num_levels: int | None = None,
        start_level: int | None = None,
        use_sequential_levels: bool = False,
        center_agent: bool = True,
        use_backgrounds: bool = True,
        restrict_themes: bool = False,
        use_monochrome_assets: bool = False,
        use_generated_assets: bool = False,
        paint_vel_info: bool = False,
        render_mode: str | None = None,
        render_human: bool = False,
        threads: int | None = None,
        num_threads: int | None = None,
        debug: bool = False,
        debug_mode: int = 0,
    ) -> None:
        num = whole_number("num", num, 1, MOST_SLOTS)
        ob_space = DictType(rgb=TensorType(Discrete(256, "uint8"), OB_SHAPE))
        super().__init__(ob_space, TensorType(Discrete(ACTIONS, "int32"), ()), num)
        self.games = games = checks.find_games(env_name, num)
        self._mode, *levels = checks.find_levels(games, distribution_mode, num_levels, start_level)
        are_sequential = flag("use_sequential_levels", use_sequential_levels)
        given = locals()
        self._style = Style(*[flag(name, given[name]) for name in Style._fields])
        self._options = {
            "levels": tuple(levels),
            "use_sequential_levels": are_sequential,
            **self._style._asdict(),
        }
        self._informs_pictures = flag("render_human", render_human)
        if render_mode is not None:
            self._informs_pictures = bool(one_of("render_mode", render_mode, ["rgb_array"]))
        seed, threads = one_seed(seed, rand_seed), checks.thread_count(threads, num_threads)

        self._game = layout.Batch(
            np.array([(*levels, are_sequential)], layout.LEVEL_RANGE),
            *staging.set_stages(games, self._mode, self._style, layout.OB_SIZE),
            slots=np.zeros(num, layout.SLOT),
            actions=np.zeros(num, np.uint8),
            rew=np.zeros(num, np.float32),
            first=np.zeros(num, bool),
            final_ob=np.zeros(num * layout.FRAME_BYTES, np.uint8),
        )
        slots = self._game.slots
        self._shown = [  # as infos, with Procgen's dtypes
            ("level_seed", slots["world"]["level"], np.int32),
            ("prev_level_seed", slots["previous_level"], np.int32),
            ("prev_level_complete", slots["previous_won"], np.uint8),
        ]
        self._check_action = action_checker(self.ac_space, num)
        frames = OutputArrays((num, *OB_SHAPE), np.uint8)
        self._start(run, frames, -(-num // BLOCK), threads, num // _SLOTS_A_THREAD)
        self.restart(seed=seed)

    def _step(self, ac: Tree, task: int, out: Array | None) -> None:
        self._game.actions[:] = ac
        self._crew.run(task, out)

    def _observation(self, out: Array) -> Tree:
        return {"rgb": out}

    def _output_in(self, ob: Tree) -> Array:
        return np.asarray(ob["rgb"])

    def observe_results(self) -> tuple[Array, Array, Array]:
        """`rew`, `first` and whether the last act won a level, without drawing anything."""
        with self._lock:
            batch = self._game
            return batch.rew.copy(), batch.first.copy(), batch.slots["previous_won"].copy()

    def _read_endings(self) -> Endings:
        endings, slots = self._game.slots["ending"], self._game.first.nonzero()[0]
        slots = slots[endings[slots] != PLAYING]
        frames = self._game.final_ob.reshape(self.num, *OB_SHAPE)[slots]
        level, previous, won = (view[slots].astype(dtype) for _, view, dtype in self._shown)
        pictures = {"rgb": [*map(self.render, slots)]} if self._informs_pictures else {}

        def infos(level: Array, won: Array, **more: Any) -> InfoRows:
            levels = {"level_seed": level, "prev_level_seed": level, "prev_level_complete": won}
            return InfoRows(len(won), lambda: columns_at(np.arange(len(won)), **levels, **more))

        return Endings.of(
            slots,
            {"rgb": frames},
            truncated=endings[slots] == TIMED_OUT,
            final_info=infos(previous, won),
            first_info=infos(level, np.zeros_like(won), **pictures),
        )

    def _read_infos(self) -> Columns:
        every = np.arange(self.num)
        columns = {key: Column(every, view.astype(dtype)) for key, view, dtype in self._shown}
        if self._informs_pictures:
            columns["rgb"] = Column(every, list(map(self.render, range(self.num))))
        return columns

    def _mark_restarts(self, worlds: Array, keys: Array | None) -> None:
        slots = self._game.slots
        if keys is not None:
            slots["key"][worlds], slots["draws"][worlds] = keys, 0
        slots["to_restart"] = False
        slots["to_restart"][worlds] = True

    def _mark_waiting(self, worlds: Array) -> None:
        self._game.slots["waits"] = False
        self._game.slots["waits"][worlds] = True

    def _make_savers(self) -> list[SlotSaver]:
        return [
            SlotSaver(self._game, game, self._mode, slice(turn, None, len(self.games)))
            for turn, game in enumerate(self.games)
        ]

    def render(self, slot: int = 0) -> Array:
        """The same view as the observation, at 512x512."""
        slot = whole_number("slot", slot, 0, self.num - 1)
        with self._lock:
            game, world = self.games[slot % len(self.games)], self._game.slots["world"][slot]
            return staging.picture(game, self._mode, self._style, world)

    @property
    def worlds(self) -> Array:
        """A copy of each slot's `World` record, for scripted players and for analysis."""
        with self._lock:
            return np.array(self._game.slots["world"])

    def set_levels(self, levels: Sequence[int | Sequence[int] | None]) -> list[None]:
        """Choose the levels of each slot's next episodes; after those it draws as usual.

        An entry is a level seed or a list of up to 256, and replaces any earlier choice. None
        leaves a slot as it is. Episodes in progress go on: `restart` begins the new ones at once,
        with or without a seed.
        """
        queues = checks.level_queues(levels, self.num)
        with self._lock:
            for slot, queue in zip(self._game.slots, queues):
                if queue is not None:
                    slot["queued"], slot["queue"][: len(queue)] = len(queue), queue[::-1]
        return [None] * self.num

    def __repr__(self) -> str:
        return f"ArcadeEnv({','.join(game.name for game in self.games)!r}, num={self.num})"


ProcgenGym3Env = ArcadeEnv


def make_arcade(
    game: str, /, num: int | None = None, seed: int | None = None, **options: Any
) -> ArcadeEnv:
    """What `make("arcade/<game>")` calls. The options are `ArcadeEnv`'s."""
    return ArcadeEnv(1 if num is None else num, game, seed=seed, **options)


# Spelt out, so that `make` can list the options and catch a misspelt one.
_own, _envs = (list(inspect.signature(f).parameters.values()) for f in (make_arcade, ArcadeEnv))
make_arcade.__signature__ = inspect.Signature(_own[:3] + _envs[3:])  # type: ignore[attr-defined]
