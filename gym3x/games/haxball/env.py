"""The Haxball env: holds the arrays and calls the kernel."""

import functools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress
from gym3x.core.endings import Endings
from gym3x.core.infos import Columns, InfoRows, columns_at
from gym3x.core.options import finite_number, flag, one_of, whole_number
from gym3x.core.seeding import seed_or_random, world_seeds
from gym3x.core.slots import NO_SLOTS, slots_of
from gym3x.games.haxball import saving, settings
from gym3x.games.haxball.actions import ACTION_SETS, action_for_keys, press_table
from gym3x.games.haxball.bot import Bot, SightedBot
from gym3x.games.haxball.guide import as_stadium, guide_to
from gym3x.games.haxball.kernel import layout, step
from gym3x.games.haxball.kernel.allocation import new_game
from gym3x.games.haxball.kernel.pitch import plan_pitch
from gym3x.games.haxball.picture import Painter, scenes_of
from gym3x.games.haxball.snapshot import Snapshot, motion, take_snapshot
from gym3x.games.haxball.stadiums.hbs import load_stadium
from gym3x.games.haxball.stadiums.stadium import BLUE, RED, Stadium
from gym3x.games.haxball.views import ObservationFn, View, choose_function, per_slot
from gym3x.kit.board import OBSERVE
from gym3x.kit.env import GameEnv, GpuPlan
from gym3x.kit.lanes import as_lane_sets, by_world, mark_restarts
from gym3x.system.buffers import OutputArrays
from gym3x.types import Tree, discrete_scalar
from gym3x.types_np import Array

MOST_A_SIDE = 11
_DISC_TICKS_A_THREAD = 1500  # less work than this is not worth sharing
_FIXED_SETTINGS = (
    "max_ticks",
    "score_limit",
    "celebration_ticks",
    "team_sharing",
    "progress_gamma",
)
_CAUSES = {
    layout.GOAL: "goal",
    layout.FORFEIT: "forfeit",
    layout.FULL_TIME: "full_time",
    layout.TIME_LIMIT: "time",
    layout.VOID: "void",
}


class HaxballEnv(GameEnv):
    """Haxball matches, one slot a player: each match's red players, then its blue.

    By default a goal pays +1 and -1 and ends the episode. So does a kick-off not taken within an
    eighth of `max_ticks`, against the team that should have taken it. Infos are empty, but an
    ending brings `ended_by`, `episode_ticks`, `score` and `outcome`. A saved state needs the same
    stadium and team sizes.

    Args:
        num: slots, a multiple of `red + blue`. The default is one match.
        red: red players, up to 11.
        blue: blue players, up to 11.
        stadium: a standard stadium's name, the path of a .hbs file, or a `Stadium`.
        ticks_per_step: ticks of 1/60 s that an action is held for; or an inclusive `(low, high)`
            range, from which each match draws at each step.
        max_ticks: the longest episode, a truncation. It is 2400, or in a full match 36,000 or three
            times the `time_limit`.
        actions: "move_kick" (9 directions, plus 9 to kick), "simple" (9 directions, or kick),
            "keys" (32 key masks) or "presses" (those, plus 32 for a new press of the kick key).
        kickoff: "random", "red" or "blue".
        kick_rate_limit: the game's room setting (min, rate, burst).
        observations: "full", "compact", "pixels", or `function(snapshot)`, which returns
            [matches, players, ...].
        frame_size: the height and width of "pixels".
        state: whether to observe `{"ob": ..., "state": ...}`, with the whole match as the
            player's team sees it.
        start: see `set_start`.
        rewards: see `set_rewards`. The default is `{"goal": 1, "concede": -1}`.
        team_sharing: how much of each player's reward is replaced by its team's mean, 0 to 1.
        progress_gamma: the learner's discount, for the "progress" reward.
        reward_fn: `function(before, after)` of two snapshots. Its [matches, players] is added,
            after any sharing.
        score_limit: the goals that win, or 0 for no limit.
        time_limit: the seconds of open play after which a lead wins, or 0 for no limit.
        celebration_ticks: between a goal and the next kick-off.
        seed: match i is seeded with `world_seed(seed, i)`. None is unpredictable.
        threads: the default is the usable cores, or fewer for a small batch.
    """

    steps_per_second: float
    state_is_sided = True
    not_saved = (
        "matches", "stadium", "position_scale", "ticks_per_step", "max_ticks", "steps_per_second",
        "presses", "ob_names", "state_names", "_plan", "_reward_fn", "_actions", "_view", "_states",
        "_painter", "_waiting_slots",
    )  # fmt: skip

    def __init__(
        self,
        num: int | None = None,
        red: int = 1,
        blue: int = 1,
        stadium: str | os.PathLike[str] | Stadium = "classic",
        ticks_per_step: int | tuple[int, int] = 6,
        max_ticks: int | None = None,
        actions: str = "move_kick",
        kickoff: str = "random",
        kick_rate_limit: tuple[int, int, int] = (2, 0, 0),
        *,
        observations: str | ObservationFn = "full",
        frame_size: tuple[int, int] = (48, 96),
        state: bool = False,
        start: settings.Start = "kickoff",
        rewards: Mapping[str, float] | None = None,
        team_sharing: float = 0.0,
        progress_gamma: float = 1.0,
        reward_fn: Callable[[Snapshot, Snapshot], Array] | None = None,
        score_limit: int = 1,
        time_limit: float = 0,
        celebration_ticks: int = 150,
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        red = whole_number("red", red, 0, MOST_A_SIDE)
        blue = whole_number("blue", blue, 0, MOST_A_SIDE)
        self.group_size, self.teams = red + blue, (RED,) * red + (BLUE,) * blue
        self.matches = settings.count_matches(num, red, blue)
        self.stadium = load_stadium(as_stadium(stadium))
        if "stadium" in self._arguments[1]:  # a copy must not depend on the file
            self._arguments[1]["stadium"] = self.stadium
        self._plan = plan_pitch(self.stadium, red, blue)
        self.position_scale = self._plan.half_size
        """The distance, in pixels, that is 1 in an observation."""
        chosen = {
            **settings.stadium_settings(self.stadium, self._plan),
            **settings.kick_settings(kickoff, kick_rate_limit, red, blue),
            **settings.step_settings(ticks_per_step),
            **settings.match_settings(score_limit, time_limit, celebration_ticks, max_ticks),
            **settings.reward_settings({"goal": 1, "concede": -1} if rewards is None else rewards),
            "team_sharing": finite_number("team_sharing", team_sharing, 0, 1),
            "progress_gamma": finite_number("progress_gamma", progress_gamma, 0, 1),
            "is_compact": observations == "compact",
        }
        self._options = {
            "ticks_per_step": (chosen["fewest_ticks"], chosen["most_ticks"]),
            "actions": actions,
            "kickoff": kickoff,
            "kick_rate_limit": tuple(kick_rate_limit),
            "time_limit": time_limit,
            **{name: chosen[name] for name in _FIXED_SETTINGS},
        }
        self.ticks_per_step, self.max_ticks = ticks_per_step, chosen["max_ticks"]
        mean_ticks = (chosen["fewest_ticks"] + chosen["most_ticks"]) / 2
        self.steps_per_second = settings.TICKS_A_SECOND / mean_ticks
        """The pace of real time."""
        if not (reward_fn is None or callable(reward_fn)):
            raise TypeError(f"reward_fn must be a function, not {reward_fn!r}")
        self._reward_fn, self._actions = reward_fn, one_of("actions", actions, ACTION_SETS)
        self.presses = press_table(actions, chosen["is_compact"])
        """[team, action]: the keys that each action presses."""
        function = choose_function(observations, frame_size, self.stadium, self._plan, self.teams)
        kind = chosen["is_compact"], chosen["is_full_match"], flag("state", state)
        self._view = view = View(self.matches, red, blue, *kind, function)
        self.ob_names, self.state_names = () if function else view.names, view.state_names
        """What each number of an observation, and of a state, is."""
        self.guide = guide_to(self.stadium, red, blue, self.ob_names, self.state_names, actions)

        self.num = self.matches * self.group_size
        self._game = game = new_game(
            chosen, self._plan, view, self.presses, self.matches, red, blue
        )
        self._waiting_slots, self._action_views = NO_SLOTS, game.actions
        self._states = saving.state_format(self.stadium, red, blue)
        seed = seed_or_random(seed)
        settings.store_start(game, start)
        work = int(self.matches * game.discs.shape[1] * mean_ticks) // _DISC_TICKS_A_THREAD
        outputs = OutputArrays(view.shape, np.float32)
        self._start(step.run, outputs, len(game.matches), threads, work)
        self.restart(seed=seed)
        super().__init__(view.space(self.snapshot), discrete_scalar(len(self.presses[0])), self.num)
        self._check_action = action_checker(self.ac_space, self.num)
        if not view.is_plain:
            self.observe()  # a function that does not fit should say so now

    def _step(self, ac: Tree, task: int, out: Array | None) -> None:
        before = self._reward_fn and self.snapshot()
        self._game.actions[:] = ac
        self._crew.run(task, out)
        if self._reward_fn and before:
            own, rew = self._reward_fn(before, self.snapshot(final=True)), self._game.rew
            rew += per_slot("reward_fn", own, (self.matches, self.group_size), rew.dtype)
            rew[self._waiting_slots], self._waiting_slots = 0, NO_SLOTS
            self._game.matches["paid"] = self._game.matches["present"]

    def _observation(self, out: Array) -> Tree:
        return out if self._view.is_plain else self._view.unpack(out, self.snapshot)

    def _output_in(self, ob: Tree) -> Array:
        return ob if self._view.is_plain else self._new_output()

    def _for_gpu(self, arrays: Any, memory: Any) -> GpuPlan:
        if self._reward_fn or not self.ob_names:
            raise ValueError(
                "pixels, an observations function and reward_fn are made on the host, so they "
                'need device="cpu"'
            )
        unpack = self._view.unpack
        return GpuPlan(step.work, "matches", lambda out, slots: unpack(out, self.snapshot, slots))

    def _read_endings(self) -> Endings:
        slots, details, outcome = self._ended()
        final_ob = self._view.unpack(self._game.final_ob, lambda: self.snapshot(True), slots)
        infos = InfoRows(len(slots), lambda: _describe(np.arange(len(slots)), details, outcome))
        is_cut = details["cause"] >= layout.TIME_LIMIT
        return Endings.of(slots, final_ob, is_cut, True, outcome, infos)

    def _read_infos(self) -> Columns:
        return _describe(*self._ended()) if np.count_nonzero(self._game.first) else {}

    def _ended(self) -> tuple[Array, Array, Array]:
        """The slots that the last step ended, with the ENDING and the outcome of each."""
        slots = self._game.first.nonzero()[0]
        details = self._game.endings.take(slots // self.group_size)
        if not details["cause"].all():  # restarted, not ended
            has_ended = details["cause"] != layout.NO_ENDING
            slots, details = slots[has_ended], details[has_ended]
        return slots, details, self._outcomes(slots, details["red_score"] - details["blue_score"])

    def _outcomes(self, slots: Array, red_lead: Array) -> Array:
        is_blue = slots % self.group_size >= self.teams.count(RED)
        return np.sign(np.where(is_blue, 0.0 - red_lead, red_lead))

    def get_outcomes(self) -> Array:
        with self._lock:
            lead = self._game.matches["red_score"] - self._game.matches["blue_score"]
        by_slot = by_world(lead, self.matches).repeat(self.group_size)
        return self._outcomes(np.arange(self.num), by_slot).astype(np.float32)

    def _mark_restarts(self, worlds: Array, keys: Array | None) -> None:
        mark_restarts(self._game.matches, worlds, keys)
        if keys is not None:
            self._game.endings["wins"][worlds] = 0

    def _mark_waiting(self, worlds: Array) -> None:
        self._game.matches["waiting"] = as_lane_sets(worlds, len(self._game.matches))
        if self._reward_fn:
            self._waiting_slots = slots_of(self, worlds)

    def get_progress(self) -> Progress:
        game = self._game
        changeable = {
            "rewards": {name: game.rules[name].item() for name in layout.REWARDS},
            "starts": {name: game.starts[name].copy() for name in layout.START.names or ()},
            "start_discs": game.start_discs,
        }
        return super().get_progress() | {"changeable": changeable}

    def set_progress(self, progress: Progress) -> None:
        changeable = (rest := dict(progress)).pop("changeable")
        super().set_progress(rest)
        self.set_rewards(changeable["rewards"])
        self._game.start_discs[:] = changeable["start_discs"]
        for name, values in changeable["starts"].items():
            self._game.starts[name] = values

    def _make_savers(self) -> list[saving.MatchSaver]:
        return [saving.MatchSaver(self._game, self._plan, self._states)]

    def set_start(self, start: settings.Start | Sequence[settings.Start]) -> list[None]:
        """Choose how later episodes begin; `restart` begins them now.

        `start` is "kickoff", "random", or a dict. Its "discs" is one of those two, or positions and
        velocities as in `discs`; its "score" is (red, blue), and its "clock" is in ticks. Each of
        its arrays is for all matches, or has a row for each.
        """
        with self._lock:
            settings.store_start(self._game, self._one_for_all("start", start))
        return [None] * self.num

    def set_rewards(
        self, rewards: Mapping[str, float] | Sequence[Mapping[str, float]]
    ) -> list[None]:
        """Replace the weights, from the next step on. Those left out are 0."""
        chosen = settings.reward_settings(self._one_for_all("rewards", rewards))
        with self._lock:
            for name, value in chosen.items():
                self._game.rules[name] = value
        return [None] * self.num

    def _one_for_all(self, name: str, value: Any) -> Any:
        """`callmethod` passes one entry a slot."""
        if not isinstance(value, list):
            return value
        if len(value) != self.num or any(v is not value[0] and v != value[0] for v in value):
            raise ValueError(
                f"{name} is shared by all slots, so pass one, or [{name}] * {self.num}"
            )
        return value[0]

    def snapshot(self, final: bool = False) -> Snapshot:
        """Every match as arrays. With `final`, those just ended show their last instant."""
        with self._lock:
            return take_snapshot(self._game, final)

    @property
    def discs(self) -> Array:
        """A float64 copy [matches, 1 + players, 4]: x, y, vx, vy of the ball, red, then blue."""
        with self._lock:
            seen = [0, *range(-self.group_size, 0)]
            return motion(self._game.discs[:, seen], self.matches)

    def render(self, slot: int = 0) -> Array:
        """The slot's match. With one-goal episodes, the scoreboard counts those won."""
        world, player = divmod(whole_number("slot", slot, 0, self.num - 1), self.group_size)
        return self.draw_scene(self.get_scenes(np.array([world]))[0], player)

    def get_scenes(self, worlds: Array, final: bool = False) -> Array:
        with self._lock:
            return scenes_of(self._game, worlds, final)

    def draw_scene(self, scene: Any, agent: int) -> Array:
        return self._painter.picture(scene, self.teams, agent)

    @functools.cached_property
    def _painter(self) -> Painter:
        return Painter(self.stadium, self._plan)

    def keys_to_act(self, keys_list: Sequence[Collection[str]]) -> list[Array]:
        """For each slot's held keys, its action. Arrows or WASD move as seen; space or X kicks."""
        teams = [self.teams[slot % self.group_size] for slot in range(len(keys_list))]
        return [np.array([action_for_keys(k, self.presses[t])]) for k, t in zip(keys_list, teams)]

    def bot(self, seed: int | Literal["env"] | None = "env") -> Bot | SightedBot:
        """The scripted player, as a policy for any rows of this env's observations.

        It wobbles a little, by the env's seed or by its own. The same observation always gets the
        same action, or each world's own where it is told the `slots`. With None it varies.
        If the observations are not numbers of its own, or the actions are keys, it looks at the
        matches themselves, and needs the `slots` of any rows but all.
        """
        if seed == "env":
            seeds = self._world_seeds
        else:
            seeds = None if seed is None else world_seeds(whole_number("seed", seed), np.arange(1))
        facts = self.stadium, self.position_scale, self._view.names, self._actions != "simple"
        bot = Bot(*facts, seeds, self.group_size)
        if self.ob_names and self._actions in ("move_kick", "simple"):
            return bot
        return SightedBot(bot, self._read_numbers, self.teams, self._actions)

    def _read_numbers(self) -> Array:
        """Every slot's numbers from the kernel, whatever the env shows instead."""
        with self._lock:
            self._crew.run(OBSERVE, out := self._new_output())
        return out.reshape(-1)[: self.num * len(self._view.names)].reshape(self.num, -1)


def _describe(slots: Array, details: Array, outcomes: Array) -> Columns:
    scores = (details[side].astype(np.int64).tolist() for side in ("red_score", "blue_score"))
    return columns_at(
        slots,
        ended_by=[_CAUSES[cause] for cause in details["cause"].tolist()],
        episode_ticks=details["tick"].astype(np.int64),
        score=list(zip(*scores)),
        outcome=outcomes.copy(),
    )
