"""The arcade env: checks options, holds the arrays and calls the kernel."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.common.lending import OutputArrays
from gym3x.common.procgen_interface import ProcgenKeys, one_seed
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step, chosen_slots
from gym3x.core.options import flag, one_of, whole_number
from gym3x.core.seeding import stream_keys
from gym3x.games.arcade import options as checks
from gym3x.games.arcade import staging
from gym3x.games.arcade.art.sprite import Style
from gym3x.games.arcade.engine import layout
from gym3x.games.arcade.engine.batch import BLOCK, OB_SHAPE, run
from gym3x.games.arcade.game import Game
from gym3x.games.arcade.rules.motion import ACTIONS
from gym3x.games.arcade.rules.world import PLAYING, TIMED_OUT
from gym3x.games.arcade.saving import Saver
from gym3x.games.kit.crew import Crew
from gym3x.games.kit.tasks import Stepper
from gym3x.types import DictType, Discrete, TensorType, Tree
from gym3x.types_np import Array

MOST_SLOTS = 2**16
_SLOTS_A_THREAD = 8  # fewer are not worth sharing


class ArcadeEnv(ProcgenKeys, Env):
    """Procedurally generated games, seen as `{"rgb": uint8 (64, 64, 3)}`, with 15 actions.

    It takes `ProcgenGym3Env`'s arguments. The rules, levels and art are gym3x's own, so its scores
    are not comparable with published Procgen scores.

    Args:
        num: slots, up to 65,536.
        env_name: one of `GAMES`; several joined by commas, which the slots take in turn; or a
            `Game` of your own.
        seed: slot i draws its levels from the stream `seed + i`. `rand_seed` is another name.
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
        self._informs_pictures = flag("render_human", render_human)
        if render_mode is not None:
            self._informs_pictures = bool(one_of("render_mode", render_mode, ["rgb_array"]))
        seed, threads = one_seed(seed, rand_seed), checks.thread_count(threads, num_threads)

        self._batch = layout.Batch(
            np.array([(*levels, are_sequential)], layout.LEVEL_RANGE),
            *staging.set_stages(games, self._mode, self._style, layout.OB_SIZE),
            slots=np.zeros(num, layout.SLOT),
            actions=np.zeros(num, np.uint8),
            rew=np.zeros(num, np.float32),
            first=np.zeros(num, bool),
            final_ob=np.zeros(num * layout.FRAME_BYTES, np.uint8),
        )
        self._savers = [
            Saver(game, self._mode, slice(turn, None, len(games)))
            for turn, game in enumerate(games)
        ]
        self._check_action = action_checker(self.ac_space, num)
        new_frames = OutputArrays((num, *OB_SHAPE), np.uint8).new
        no_output, blocks = np.empty((0, *OB_SHAPE), np.uint8), -(-num // BLOCK)
        self._crew = Crew(run, self._batch, no_output, blocks, threads, num // _SLOTS_A_THREAD)
        self.threads, self._stepper = self._crew.threads, Stepper(self._crew, new_frames)
        self.restart(seed=seed)

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        with self._crew.lock:
            self._batch.actions[:] = ac
            self._stepper.step()

    def observe(self) -> Step:
        with self._crew.lock:
            frames = self._stepper.observe()
            return self._batch.rew.copy(), {"rgb": frames}, self._batch.first.copy()

    def observe_results(self) -> tuple[Array, Array, Array]:
        """`rew`, `first` and whether the last act won a level, without drawing anything."""
        with self._crew.lock:
            batch = self._batch
            return batch.rew.copy(), batch.first.copy(), batch.slots["previous_won"].copy()

    def get_endings(self) -> Endings:
        with self._crew.lock:
            endings = self._batch.slots["ending"]
            slots = np.flatnonzero(endings != PLAYING)
            frames = self._batch.final_ob.reshape(self.num, *OB_SHAPE)[slots]
            return Endings.of(slots, {"rgb": frames}, truncated=endings[slots] == TIMED_OUT)

    def get_info(self) -> list[dict[str, Any]]:
        """`level_seed` on show; `prev_level_seed`, last acted in; and `prev_level_complete`."""
        with self._crew.lock:
            slots = self._batch.slots
            infos = [
                {"level_seed": level, "prev_level_seed": previous, "prev_level_complete": won}
                for level, previous, won in zip(
                    slots["world"]["level"].astype(np.int32),
                    slots["previous_level"].astype(np.int32),
                    slots["previous_won"].astype(np.uint8),
                )
            ]
            if self._informs_pictures:
                for slot, info in enumerate(infos):
                    info["rgb"] = self.render(slot)
            return infos

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        """Levels chosen by `set_levels` come first, with or without a seed."""
        chosen, all_slots = chosen_slots(self, slots), self._batch.slots
        with self._crew.lock:
            if seed is not None:
                all_slots["key"][chosen] = stream_keys(whole_number("seed", seed), chosen)
                all_slots["draws"][chosen] = 0
            all_slots["to_restart"][chosen] = True
            self._stepper.restart()

    def render(self, slot: int = 0) -> Array:
        """The same view as the observation, at 512x512."""
        slot = whole_number("slot", slot, 0, self.num - 1)
        with self._crew.lock:
            game, world = self.games[slot % len(self.games)], self._batch.slots["world"][slot]
            return staging.picture(game, self._mode, self._style, world)

    @property
    def worlds(self) -> Array:
        """A copy of each slot's `World` record, for scripted players and for analysis."""
        with self._crew.lock:
            return np.array(self._batch.slots["world"])

    def set_levels(self, levels: Sequence[int | Sequence[int] | None]) -> list[None]:
        """Choose the levels of each slot's next episodes; after those it draws as usual.

        An entry is a level seed or a list of up to 256, and replaces any earlier choice. None
        leaves a slot as it is. Episodes in progress go on: `restart` begins the new ones at once.
        """
        queues = checks.level_queues(levels, self.num)
        with self._crew.lock:
            for slot, queue in zip(self._batch.slots, queues):
                if queue is not None:
                    slot["queued"], slot["queue"][: len(queue)] = len(queue), queue[::-1]
        return [None] * self.num

    def get_state(self) -> list[bytes]:
        with self._crew.lock:
            by_game = [saver.save(self._batch) for saver in self._savers]
        return [state for turn in zip(*by_game) for state in turn]

    def check_state(self, states: Sequence[bytes]) -> None:
        """Raise `ValueError` if `set_state` would."""
        for saver in self._savers:
            saver.decode(states, self.num)

    def set_state(self, states: Sequence[bytes]) -> list[None]:
        """Continue from states of the same games and mode. All other options stay this env's."""
        by_game = [saver.decode(states, self.num) for saver in self._savers]
        with self._crew.lock:
            self._stepper.forget()
            for saver, saved in zip(self._savers, by_game):
                saver.restore(self._batch, saved)
        return [None] * self.num

    def close(self) -> None:
        self._crew.rest()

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
