"""The Haxball env: checks options, holds the arrays and calls the kernel."""

import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step, chosen_slots
from gym3x.core.lending import OutputArrays
from gym3x.core.options import describe_unknown, one_of, whole_number
from gym3x.core.seeding import seed_or_random, stream_keys
from gym3x.games.haxball import layout, observations, rules, saving
from gym3x.games.haxball.actions import ACTION_SETS, input_table
from gym3x.games.haxball.hbs import load_stadium
from gym3x.games.haxball.pitch import Plan, plan_pitch
from gym3x.games.haxball.stadium import BLUE, RED, Stadium
from gym3x.games.haxball.standard import STANDARD_STADIUMS, standard_stadium
from gym3x.games.kit.crew import Crew
from gym3x.games.kit.lanes import LANES, aligned_zeros, as_lane_sets
from gym3x.types import Real, TensorType, Tree, discrete_scalar
from gym3x.types_np import Array

MOST_A_SIDE = 11
MOST_TICKS_PER_STEP = 3600
MOST_SLOTS = 2**24
_DISC_TICKS_A_THREAD = 1500  # less work than this is not worth sharing
_CAUSES = {
    layout.GOAL: "goal",
    layout.FORFEIT: "forfeit",
    layout.TIME_LIMIT: "time",
    layout.VOID: "void",
}


class HaxballEnv(Env):
    """Haxball matches, one slot a player: each match's red players, then its blue.

    A goal pays +1 and -1 and ends the episode. So does a kick-off not taken within an eighth of
    `max_ticks`, against the team that should have taken it. `max_ticks` itself is a truncation.

    Args:
        num: slots, a multiple of `red + blue`. The default is one match.
        red: red players, up to 11.
        blue: blue players, up to 11.
        stadium: a standard stadium's name, the path of a .hbs file, or a `Stadium`.
        ticks_per_step: ticks of 1/60 s that an action is held for.
        max_ticks: the longest episode.
        actions: "move_kick" (9 directions, plus 9 to kick; mirrored) or "keys" (32 key masks).
        kickoff: "random", "red" or "blue".
        kick_rate_limit: the game's room setting (min, rate, burst).
        seed: match i draws from the stream `seed + i`. None is unpredictable.
        threads: the default is the usable cores, or fewer for a small batch.
    """

    def __init__(
        self,
        num: int | None = None,
        red: int = 1,
        blue: int = 1,
        stadium: str | os.PathLike[str] | Stadium = "classic",
        ticks_per_step: int = 6,
        max_ticks: int = 2400,
        actions: str = "move_kick",
        kickoff: str = "random",
        kick_rate_limit: tuple[int, int, int] = (2, 0, 0),
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        red, blue = (
            whole_number("red", red, 0, MOST_A_SIDE),
            whole_number("blue", blue, 0, MOST_A_SIDE),
        )
        self.group_size, self.teams = red + blue, (RED,) * red + (BLUE,) * blue
        if not self.group_size:
            raise ValueError("red and blue are both 0, but a match needs a player")
        num = whole_number("num", self.group_size if num is None else num, 1, MOST_SLOTS)
        if num % self.group_size:
            raise ValueError(
                f"num counts players, so with red={red} and blue={blue} it must be a multiple of "
                f"{self.group_size}, not {num}"
            )
        self.ob_names = observations.observation_names(red, blue)
        """What each number of an observation is."""
        inputs = input_table(one_of("actions", actions, ACTION_SETS))
        scaled = Real(low=-observations.LIMIT, high=observations.LIMIT)
        ob_space = TensorType(scaled, (len(self.ob_names),))
        super().__init__(ob_space, discrete_scalar(inputs.shape[1]), num)

        self.stadium = _find_stadium(stadium)
        self.ticks_per_step = whole_number("ticks_per_step", ticks_per_step, 1, MOST_TICKS_PER_STEP)
        self.max_ticks = whole_number("max_ticks", max_ticks, 1, 2**63)
        self.matches = num // self.group_size
        self._plan = plan_pitch(self.stadium, red, blue)
        self.position_scale = self._plan.half_size
        """The distance, in pixels, that is 1 in an observation."""
        settings = {
            **_kick_settings(self.stadium, kick_rate_limit),
            **_grid_settings(self._plan),
            "max_ticks": self.max_ticks,
            "forfeit_ticks": self.max_ticks // 8,
            "blue_kickoff_chance": _blue_kickoff_chance(kickoff, red, blue),
            "position_scale": 1 / self.position_scale,
            "ticks_per_step": self.ticks_per_step,
            "presses_afresh": actions == "move_kick",
            "matches": self.matches,
            "red": red,
            "ob_size": len(self.ob_names),
        }
        seed = seed_or_random(seed)
        self._game = game = self._allocate(settings, inputs, red, blue)
        self._states = saving.state_format(self.stadium, red, blue)
        self._check_action = action_checker(self.ac_space, num)
        self._ob_shape = (num, len(self.ob_names))
        self._new_ob = OutputArrays(self._ob_shape, np.float32).new
        if red != blue:  # the kernel never writes absent players
            self._new_ob = functools.partial(np.zeros, self._ob_shape, np.float32)
        self._ob: Array | None = None  # computed by act, and not yet handed out
        self._is_watched = True
        work = self.matches * game.discs.shape[1] * self.ticks_per_step
        no_output = np.empty((0, 0), np.float32)
        self._crew = Crew(
            rules.run, game, no_output, len(game.matches), threads, work // _DISC_TICKS_A_THREAD
        )
        self.threads = self._crew.threads
        self.restart(seed=seed)

    def _allocate(
        self, settings: dict[str, Any], inputs: Array, red: int, blue: int
    ) -> layout.Game:
        blocks = -(-self.matches // LANES)
        game = layout.Game(
            rules=np.array(
                [tuple(settings[name] for name in layout.RULES.names or ())], layout.RULES
            ),
            pitch=self._plan.pitch,
            inputs=inputs,
            columns=observations.observation_columns(red, blue),
            discs=aligned_zeros((blocks, len(self._plan.movers)), layout.DISC),
            players=aligned_zeros((blocks, self.group_size), layout.PLAYER),
            matches=aligned_zeros((blocks,), layout.MATCH),
            actions=np.zeros(self.num, np.uint8),
            rew=np.zeros(self.num, np.float32),
            first=np.zeros(self.num, bool),
            endings=np.zeros(self.matches, layout.ENDING),
            final_ob=np.zeros(self.num * len(self.ob_names), np.float32),
        )
        game.matches["present"] = as_lane_sets(np.ones(self.matches))
        return game

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        with self._crew.lock:
            self._game.actions[:] = ac
            # Observing is cheapest while a block is in cache, so do it if the last step was seen.
            if self._is_watched:
                self._ob = self._new_ob()
                self._is_watched = False
                self._crew.run(rules.STEP | rules.OBSERVE, self._ob)
            else:
                self._ob = None
                self._crew.run(rules.STEP)

    def observe(self) -> Step:
        with self._crew.lock:
            ob, self._ob, self._is_watched = self._ob, None, True
            if ob is None:
                ob = self._new_ob()
                self._crew.run(rules.OBSERVE, ob)
            return self._game.rew.copy(), ob, self._game.first.copy()

    def get_endings(self) -> Endings:
        with self._crew.lock:
            game = self._game
            slots = np.flatnonzero(game.first)
            causes = game.endings["cause"][slots // self.group_size]
            slots, causes = slots[causes != layout.NO_ENDING], causes[causes != layout.NO_ENDING]
            return Endings.of(
                slots,
                game.final_ob.reshape(self._ob_shape)[slots],
                truncated=(causes == layout.TIME_LIMIT) | (causes == layout.VOID),
                outcome=game.rew[slots],
            )

    def get_info(self) -> list[dict[str, Any]]:
        """Empty, except that an ending brings `ended_by`, `episode_ticks` and `outcome`."""
        infos = super().get_info()
        with self._crew.lock:
            endings = self.get_endings()
            details = self._game.endings[endings.slots // self.group_size].tolist()
        for slot, outcome, (cause, ticks) in zip(
            endings.slots.tolist(), endings.outcome.tolist(), details
        ):
            infos[slot].update(ended_by=_CAUSES[cause], episode_ticks=int(ticks), outcome=outcome)
        return infos

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        worlds = chosen_slots(self, slots)[:: self.group_size] // self.group_size
        chosen = np.zeros(self.matches, bool)
        chosen[worlds] = True
        with self._crew.lock:
            matches = self._game.matches
            if seed is not None:
                places = np.divmod(worlds, LANES)
                matches["key"][places] = stream_keys(whole_number("seed", seed), worlds)
                matches["draws"][places] = 0
            matches["to_restart"] = as_lane_sets(chosen)
            self._ob = None
            self._crew.run(rules.RESTART)

    @property
    def discs(self) -> Array:
        """A float64 copy [matches, 1 + players, 4]: x, y, vx, vy of the ball, red, then blue."""
        with self._crew.lock:
            seen = [0, *range(-self.group_size, 0)]
            return saving.motion(self._game.discs[:, seen], self.matches)

    def get_state(self) -> list[bytes]:
        """One byte string a slot. The slots of a match share theirs."""
        with self._crew.lock:
            return self._states.encode(saving.save(self._game, self._plan, self._states.dtype))

    def check_state(self, states: Sequence[bytes]) -> None:
        """Raise `ValueError` if `set_state` would."""
        self._states.decode(states, self.num)

    def set_state(self, states: Sequence[bytes]) -> list[None]:
        """Continue from states saved with the same stadium and team sizes."""
        saved = self._states.decode(states, self.num)
        with self._crew.lock:
            self._ob = None
            saving.restore(self._game, self._plan, saved)
        return [None] * self.num

    def close(self) -> None:
        self._crew.rest()


def _find_stadium(stadium: str | os.PathLike[str] | Stadium) -> Stadium:
    if isinstance(stadium, Stadium):
        return stadium
    if not isinstance(stadium, (str, os.PathLike)):
        raise TypeError(f"stadium must be a name, a path or a Stadium, not {stadium!r}")
    if isinstance(stadium, str):
        name = stadium.lower().replace("_", " ").replace("-", " ")
        if name in STANDARD_STADIUMS:
            return standard_stadium(name)
        if not (os.path.isfile(stadium) or os.path.dirname(stadium) or "." in stadium):
            raise ValueError(describe_unknown("stadium", stadium, STANDARD_STADIUMS))
    return load_stadium(os.path.expanduser(stadium))


def _blue_kickoff_chance(kickoff: str, red: int, blue: int) -> float:
    chances = {"random": 0.5 if red and blue else float(blue > 0), "red": 0.0, "blue": 1.0}
    return chances[one_of("kickoff", kickoff, chances)]


def _kick_settings(stadium: Stadium, rate_limit: tuple[int, int, int]) -> dict[str, Any]:
    if not isinstance(rate_limit, (tuple, list)) or len(rate_limit) != 3:
        raise TypeError(f"kick_rate_limit must be (min, rate, burst), not {rate_limit!r}")
    cooldown, rate, burst = (
        whole_number(f"kick_rate_limit's {name}", value, 0, most)
        for name, value, most in zip(("min", "rate", "burst"), rate_limit, (255, 255, 100))
    )
    limits = {"kick_cooldown": cooldown, "kick_cost": rate, "most_credit": rate * burst}
    return {**vars(stadium.player), **limits}


def _grid_settings(plan: Plan) -> dict[str, float]:
    grid = plan.grid
    return {"grid_left": grid.left, "grid_top": grid.top, "cells_a_pixel": 1 / grid.cell_size}
