"""The arcade env: checks options, holds the arrays and calls the kernel."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.compiling.progress import one_line_for
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.infos import Column, Columns, InfoRows, columns_at, overlaid
from gym3x.core.options import flag, one_of, whole_number
from gym3x.games.arcade import options as checks
from gym3x.games.arcade import staging
from gym3x.games.arcade.art.sprite import Style
from gym3x.games.arcade.engine import layout
from gym3x.games.arcade.engine.batch import BLOCK
from gym3x.games.arcade.engine.fingerprints import fingerprint
from gym3x.games.arcade.engine.play import UnseenDangerError
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.guide import guide_to
from gym3x.games.arcade.observations import OBSERVATIONS, Symbolic
from gym3x.games.arcade.records import Parameters
from gym3x.games.arcade.rules.motion import ACTIONS
from gym3x.games.arcade.rules.world import BLAST, GONE, LOST, PLAYING, TIMED_OUT
from gym3x.games.arcade.saving import SlotSaver
from gym3x.games.arcade.scenes import scenes_of
from gym3x.kit.env import GameEnv
from gym3x.procgen_interface import (
    Benchmark,
    LevelChoice,
    ProcgenKeys,
    level_queues,
    level_seeds,
    one_seed,
    per_slot,
)
from gym3x.types import Discrete, TensorType, Tree
from gym3x.types_np import Array

MOST_SLOTS = 2**16
_SLOTS_A_THREAD = 8  # fewer are not worth sharing


class ArcadeEnv(ProcgenKeys, LevelChoice, GameEnv):
    """Procedurally generated games, seen as `{"rgb": uint8 (64, 64, 3)}`, with 15 actions.

    It takes `ProcgenGym3Env`'s arguments. The rules, levels and art are gym3x's own, so its scores
    are not comparable with published Procgen scores. Infos have the `level_seed` on show,
    `prev_level_seed`, last acted in, and `prev_level_complete`. A saved state needs the same games
    and mode.

    Args:
        num: slots, up to 65,536.
        env_name: one of `GAMES`; a `Game` of your own, or its path as "file.py:NAME"; or several,
            in a list or joined by commas, which the slots take in turn.
        seed: slot i draws its levels by `world_seed(seed, i)`. `rand_seed` is another name.
        distribution_mode: "easy" or "hard"; for some games "extreme", "memory" or "exploration".
        num_levels: how many levels to draw from, beginning at `start_level`. 0 or None is all.
        observations: "symbolic" gives what is in view as a grid of kinds and a few numbers.
        parameters: numbers that shape the levels and the play, by name. In a batch of several
            games, each takes those that it has. Infos then have `parameters` too.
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

    not_saved = (
        "games", "_mode", "_style", "_informs_pictures", "_shown", "_observer", "_parameters",
        "_envs_words", "_shows_parameters",
    )  # fmt: skip

    def __init__(
        self,
        num: int,
        env_name: str | Game | Sequence[str | Game],
        *,
        seed: int | None = None,
        rand_seed: int | None = None,
        distribution_mode: str = "hard",
        num_levels: int | None = None,
        start_level: int | None = None,
        observations: str = "rgb",
        parameters: Parameters | None = None,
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
        self.games = games = checks.find_games(env_name, num)
        self._mode, *levels = checks.find_levels(games, distribution_mode, num_levels, start_level)
        are_sequential = flag("use_sequential_levels", use_sequential_levels)
        given = locals()
        self._style = Style(*[flag(name, given[name]) for name in Style._fields])
        self._parameters = checks.parameters_by_game(
            games, {} if parameters is None else parameters
        )
        words = [self._words(turn, {}) for turn in range(len(games))]
        self._envs_words = [None if parameters is None else own for own in words]
        self._options = {
            "parameters": [own.tolist() for own in words],
            "levels": tuple(levels),
            "use_sequential_levels": are_sequential,
            **self._style._asdict(),
        }
        self._informs_pictures = flag("render_human", render_human)
        if render_mode is not None:
            self._informs_pictures = bool(one_of("render_mode", render_mode, ["rgb_array"]))
        seed, threads = one_seed(seed, rand_seed), checks.thread_count(threads, num_threads)

        kind = OBSERVATIONS[one_of("observations", observations, OBSERVATIONS)]
        with one_line_for(games[0].name if len(games) == 1 else "the arcade"):
            self._observer = observer = kind(games, self._mode, self._style, num)
            self.guide = guide_to(games, observer)
            super().__init__(observer.space, TensorType(Discrete(ACTIONS, "int32"), ()), num)
            self._game = layout.Batch(
                np.array([(*levels, are_sequential)], layout.LEVEL_RANGE),
                *observer.staging,
                slots=np.zeros(num, layout.SLOT),
                actions=np.zeros(num, np.uint8),
                rew=np.zeros(num, np.float32),
                first=np.zeros(num, bool),
                final_ob=np.zeros(observer.outputs.shape, np.uint8).reshape(-1),
            )
            slots = self._game.slots
            slots["next_parameters"] = np.tile(words, (num // len(games), 1))
            self._shows_parameters = slots["shows_parameters"]
            self._shows_parameters[:] = parameters is not None
            self._shown = [  # as infos, with Procgen's dtypes
                ("level_seed", slots["world"]["level"], np.int32),
                ("prev_level_seed", slots["previous_level"], np.int32),
                ("prev_level_complete", slots["previous_won"], np.uint8),
            ]
            self._check_action = action_checker(self.ac_space, num)
            self._start(
                observer.kernel, observer.outputs, -(-num // BLOCK), threads, num // _SLOTS_A_THREAD
            )
        self.restart(seed=seed)

    def _step(self, ac: Tree, task: int, out: Array | None) -> None:
        self._game.actions[:] = ac
        try:
            self._crew.run(task, out)
        except UnseenDangerError as error:
            raise UnseenDangerError(f"{error}. {self._unseen_kinds()}") from None

    def _unseen_kinds(self) -> str:
        """What the games that have just been lost hold, but do not draw."""
        worlds, found = self._game.slots["world"], set()
        for slot in np.flatnonzero(worlds["status"] == LOST).tolist():
            game, kinds = self.games[slot % len(self.games)], worlds["entities"]["kind"][slot]
            unseen = {*kinds[: worlds["count"][slot]].tolist()} - {GONE, BLAST, *game.sprites}
            found |= {f"{game.name} has no sprite for kind {kind}" for kind in unseen}
        return "; ".join(sorted(found))

    def _observation(self, out: Array) -> Tree:
        return self._observer.observation(out)

    def _output_in(self, ob: Tree) -> Array:
        return self._observer.output_in(ob)

    def observe_results(self) -> tuple[Array, Array, Array]:
        """`rew`, `first` and whether the last act won a level, without drawing anything."""
        with self._lock:
            batch = self._game
            return batch.rew.copy(), batch.first.copy(), batch.slots["previous_won"].copy()

    def _read_endings(self) -> Endings:
        endings, slots = self._game.slots["ending"], self._game.first.nonzero()[0]
        slots = slots[endings[slots] != PLAYING]
        final_obs = self._observation(self._game.final_ob.reshape(self._observer.outputs.shape))
        level, previous, won = (view[slots].astype(dtype) for _, view, dtype in self._shown)
        pictures = {"rgb": [*map(self.render, slots)]} if self._informs_pictures else {}
        has_parameters = np.count_nonzero(self._shows_parameters[slots])

        def infos(level: Array, won: Array, has_ended: bool, **more: Any) -> InfoRows:
            levels = {"level_seed": level, "prev_level_seed": level, "prev_level_complete": won}
            more_columns = self._parameter_columns(slots, has_ended) if has_parameters else {}
            return InfoRows(
                len(won), lambda: columns_at(np.arange(len(won)), **levels, **more) | more_columns
            )

        return Endings.of(
            slots,
            types_np.take(final_obs, slots),
            truncated=endings[slots] == TIMED_OUT,
            final_info=infos(previous, won, True),
            first_info=infos(level, np.zeros_like(won), False, **pictures),
        )

    def _read_infos(self) -> Columns:
        every = np.arange(self.num)
        columns = {key: Column(every, view.astype(dtype)) for key, view, dtype in self._shown}
        if np.count_nonzero(self._shows_parameters):
            columns |= self._parameter_columns(every, self._game.slots["ending"] != PLAYING)
        if self._informs_pictures:
            columns["rgb"] = Column(every, list(map(self.render, range(self.num))))
        return columns

    def _parameter_columns(self, slots: Array, has_ended: Any) -> Columns:
        """A row for each of these slots: its last episode's if that has ended, else its own."""
        live, columns = self._game.slots, Columns()
        is_shown = self._shows_parameters[slots]
        last, present = live["last_parameters"][slots], live["world"]["parameter_words"][slots]
        words = np.where(np.reshape(has_ended, (-1, 1)), last, present)
        for turn, game in enumerate(self.games):
            rows = np.flatnonzero(is_shown & (slots % len(self.games) == turn))
            values: Any = (
                game.records.named(words[rows]) if game.records.declared else [{} for _ in rows]
            )
            columns = overlaid(columns, columns_at(rows, parameters=values))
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
            SlotSaver(self._game, game, self._mode, slice(turn, None, len(self.games)), words)
            for turn, (game, words) in enumerate(zip(self.games, self._envs_words))
        ]

    def render(self, slot: int = 0) -> Array:
        """A 512x512 picture of what the observation shows."""
        slot = whole_number("slot", slot, 0, self.num - 1)
        with self._lock:
            game, world = self.games[slot % len(self.games)], self._game.slots["world"][slot]
            return staging.picture(game, self._mode, self._style, world)

    def get_scenes(self, worlds: Array, final: bool = False) -> Array | None:
        """Only for symbolic observations, since a picture observation is its own scene."""
        if final or not isinstance(self._observer, Symbolic):
            return None
        stages = staging.set_stages(self.games, self._mode, self._style, layout.OB_SIZE)
        with self._lock:
            return scenes_of(self._game.slots["world"], worlds, stages)

    @property
    def worlds(self) -> Array:
        """A copy of each slot's `World` record, for scripted players and for analysis.

        In a batch of one game, it has that game's own fields and parameters too.
        """
        with self._lock:
            worlds = np.array(self._game.slots["world"])
        return worlds.view(self.games[0].records.world) if len({*self.games}) == 1 else worlds

    @property
    def kind_names(self) -> list[str]:
        """What each value in a symbolic observation's `grid` and `near_kinds` stands for."""
        return list(self._observer.kinds)

    @property
    def ob_names(self) -> dict[str, list[str]]:
        """The names of the columns of a symbolic observation's `near` and `player`."""
        return {key: list(names) for key, names in self._observer.names.items()}

    def set_levels(self, levels: Sequence[int | Sequence[int] | None]) -> list[None]:
        queues, slots = level_queues(levels, self.num), self._game.slots
        with self._lock:
            for slot, queue in queues.items():
                slots["queued"][slot], slots["queue"][slot, : len(queue)] = len(queue), queue[::-1]
        return [None] * self.num

    def set_parameters(self, parameters: Sequence[Parameters | None]) -> list[None]:
        """Choose each slot's parameters, from its next episode until they are set again.

        An entry is a dict of changes to the env's own, so `{}` goes back to those. None leaves a
        slot as it is. Episodes in progress go on as they began.
        """
        chosen = {
            slot: self._words(slot, checks.as_parameters(f"the entry for slot {slot}", entry))
            for slot, entry in enumerate(per_slot("set_parameters", parameters, self.num))
            if entry is not None
        }
        with self._lock:
            for slot, words in chosen.items():
                self._game.slots["next_parameters"][slot] = words
                self._shows_parameters[slot] = True
        return [None] * self.num

    def _words(self, slot: int, changes: Parameters) -> Array:
        turn = slot % len(self.games)
        chosen = {**self._parameters[turn], **changes}
        return self.games[turn].records.parameter_words(self._mode, chosen)

    def fingerprint_levels(self, levels: Sequence[int]) -> Array:
        game, seeds = self.games[0], np.array(level_seeds(levels), np.int64)
        slot = staging.new_slots(game, self._mode, self._parameters[0])[0]
        out = np.empty(len(seeds), np.uint64)
        fingerprint(slot, staging.symbolic_stage(game, self._mode), seeds, out)
        return out

    def get_benchmark(self) -> Benchmark:
        game, (start, count) = self.games[0], self._options["levels"]
        is_usual = np.array_equal(self._words(0, {}), game.records.parameter_words(self._mode, {}))
        return Benchmark(
            range(start, start + count), game.modes[self._mode].baselines if is_usual else None
        )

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
