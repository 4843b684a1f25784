"""The arena env: checks options, holds the arrays and calls the kernel."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from gym3x.core.actions import action_checker
from gym3x.core.checkpoints import Progress
from gym3x.core.endings import Endings
from gym3x.core.infos import Columns, InfoRows, columns_at
from gym3x.core.options import flag, one_of, whole_number
from gym3x.core.seeding import seed_or_random
from gym3x.games.arena import layout, observations, saving, step
from gym3x.games.arena.actions import (
    CHOICES,
    MASK_NAMES,
    SPACES,
    STEERING,
    action_for_keys,
    mask_table,
)
from gym3x.games.arena.balance import SECOND
from gym3x.games.arena.bot import Bot
from gym3x.games.arena.global_state import STATE_NAMES, write_state_at, write_states
from gym3x.games.arena.guide import as_scenes, final_scenes, guide_to
from gym3x.games.arena.layout import AWAY, HOME, TEAM_SIZE, UNITS
from gym3x.games.arena.lineup import Lineup, RewardFunction, Team, Unit, is_list
from gym3x.games.arena.picture import draw
from gym3x.kit.env import GameEnv, GpuPlan
from gym3x.kit.lanes import LANES, as_lane_sets, by_world, mark_restarts
from gym3x.system.buffers import OutputArrays, aligned_zeros
from gym3x.types import DictType, Integer, Real, TensorType, Tree
from gym3x.types_np import Array

MOST_ARENAS = 2**18
MOST_STEPS = 10**6
_ARENA_TICKS_A_THREAD = 500  # less work than this is not worth sharing
_CAUSES = {layout.STATUE_FELL: "statue", layout.WIPED_OUT: "wipe", layout.TIME_LIMIT: "time"}


class ArenaEnv(GameEnv):
    """Battles of three against three, one slot a unit: each arena's home units, then its away.

    A side wins by felling the other's statue or all its units, or by having more hit points left
    after `max_steps`. `home_team`, `away_team` and `reward_function` can be assigned to later, and
    hold from each arena's next episode; a saved state keeps those of its episode. Infos are empty,
    but an ending brings its result and the team's statistics.

    Args:
        num: slots, a multiple of 6. The default is one arena.
        n_arenas: the number of arenas, in place of `num`.
        home_team: dicts with any of `slots`, `rewardFunction`, `primaryColor` and
            `secondaryColor`, repeated across the home units. Without `slots`, items are random.
        away_team: the same for the away units.
        reward_function: weights that replace those of `DEFAULT_REWARDS`, key by key.
        actions: "dict" (move, rotate, chase, cast and focus) or "discrete" (16 choices).
        state: whether observations carry a `state`, for a centralised critic.
        ticks_per_step: ticks of 1/60 s that an action is held for, up to 60.
        max_steps: the longest episode.
        seed: arena i is seeded with `world_seed(seed, i)`. None is unpredictable.
        threads: the default is the usable cores, or fewer for a small batch.
    """

    group_size = UNITS
    teams = (HOME,) * TEAM_SIZE + (AWAY,) * TEAM_SIZE
    agent_names = tuple(f"{side}_{n}" for side in ("home", "away") for n in range(TEAM_SIZE))
    ob_names = observations.NAMES
    state_names = STATE_NAMES
    state_is_sided = True
    not_saved = (
        "n_arenas", "mask_names", "ticks_per_step", "max_steps", "steps_per_second", "_variant",
        "_has_state", "_lineup", "_masks", "_states",
    )  # fmt: skip

    def __init__(
        self,
        num: int | None = None,
        n_arenas: int | None = None,
        home_team: Team | None = None,
        away_team: Team | None = None,
        reward_function: RewardFunction | None = None,
        actions: str = "dict",
        state: bool = False,
        ticks_per_step: int = 8,
        max_steps: int = 150,
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.n_arenas = _count_arenas(num, n_arenas)
        self._variant = one_of("actions", actions, SPACES)
        self._has_state = flag("state", state)
        self.mask_names = MASK_NAMES[actions]
        """What each entry of `action_mask` allows."""
        super().__init__(self._describe_observations(), SPACES[actions], self.n_arenas * UNITS)
        self.ticks_per_step = whole_number("ticks_per_step", ticks_per_step, 1, SECOND)
        self.max_steps = whole_number("max_steps", max_steps, 1, MOST_STEPS)
        self.steps_per_second = SECOND / self.ticks_per_step
        """The pace of play in real time."""
        self._options = {"ticks_per_step": self.ticks_per_step, "max_steps": self.max_steps}
        self.guide = guide_to(actions, self._options)
        self._lineup = Lineup.checked(home_team, away_team, reward_function)
        seed = seed_or_random(seed)

        self._game = game = self._allocate()
        self._check_action = action_checker(self.ac_space, self.num)
        by_key = dict(zip((*STEERING, *CHOICES), (*game.steering, *game.choices)))
        self._action_views = game.choices[0] if actions == "discrete" else by_key
        self._masks = mask_table(actions)
        self._states = OutputArrays((0, len(STATE_NAMES)), np.float32)
        outputs = OutputArrays((self.num, observations.SIZE), np.float32)
        useful_threads = self.n_arenas * self.ticks_per_step // _ARENA_TICKS_A_THREAD
        self._start(step.run, outputs, len(game.arenas), threads, useful_threads)
        self.restart(seed=seed)

    def _describe_observations(self) -> DictType:
        scaled, yes_or_no = Real(low=-1, high=1), Integer("bool")
        parts = {
            "ob": TensorType(scaled, (observations.SIZE,)),
            "action_mask": TensorType(yes_or_no, (len(self.mask_names),)),
            "alive": TensorType(yes_or_no, ()),
        }
        if self._has_state:
            parts["state"] = TensorType(scaled, (len(STATE_NAMES),))
        return DictType(parts)

    def _allocate(self) -> layout.ArenaArrays:
        blocks, max_ticks = -(-self.n_arenas // LANES), self.max_steps * self.ticks_per_step
        settings = self.n_arenas, self.ticks_per_step, max_ticks, self._variant == "discrete"
        game = layout.ArenaArrays(
            rules=np.array([settings], layout.RULES),
            bodies=aligned_zeros((blocks, layout.BODIES), layout.BODY),
            arenas=aligned_zeros((blocks,), layout.ARENA),
            recruits=self._lineup.recruits(self.n_arenas),
            steering=np.zeros((len(STEERING), self.num), np.float32),
            choices=np.zeros((len(CHOICES), self.num), np.uint8),
            rew=np.zeros(self.num, np.float32),
            first=np.zeros(self.num, bool),
            legal=np.zeros((2, self.num), np.intp),
            endings=np.zeros(self.n_arenas, layout.ENDING),
            final_ob=np.zeros(self.num * observations.SIZE, np.float32),
        )
        game.arenas["present"] = as_lane_sets(np.arange(self.n_arenas), blocks)
        return game

    def _step(self, ac: Tree, task: int, out: Array | None) -> None:
        if self._variant == "discrete":
            self._action_views[:] = ac
        else:
            for key, target in self._action_views.items():
                target[:] = ac[key]
        self._crew.run(task, out)

    def _observation(self, out: Array) -> Tree:
        return self._with_extras(out, self._game.legal[step.NOW])

    def _output_in(self, ob: Tree) -> Array:
        return np.asarray(ob["ob"])

    def _with_extras(self, ob: Array, legal: Array) -> Tree:
        parts = {"ob": ob, "action_mask": self._masks.take(legal, axis=0), "alive": legal > 0}
        if self._has_state:
            parts["state"] = self._states.rows(len(ob))
            write_states(ob, parts["state"])
        return parts

    def _for_gpu(self, arrays: Any, memory: Any) -> GpuPlan:
        by_bits = {"action_mask": self._masks, "alive": np.arange(len(self._masks)) > 0}
        tables = {key: memory.upload(table).layout for key, table in by_bits.items()}
        write = self._has_state and memory.device.bind(write_state_at, (0,), 2, "arena")

        def observation(out: Any, slots: Array | None) -> Tree:
            ob, legal = out.reshape(self.num, -1), arrays.legal[step.NOW]
            if slots is not None:
                ob, legal = ob[slots], arrays.legal[step.FINAL][slots]
            parts = {"ob": ob} | {key: memory.gather(t, legal) for key, t in tables.items()}
            if write:
                parts["state"] = memory.empty((len(ob), len(STATE_NAMES)), np.float32)
                write(len(ob), ob.address, parts["state"].address)
            return parts

        return GpuPlan(step.work, "arenas", observation)

    def _read_endings(self) -> Endings:
        slots, ended = self._ended()
        final_ob = self._game.final_ob.reshape(self.num, -1)[slots]
        return Endings.of(
            slots,
            self._with_extras(final_ob, self._game.legal[step.FINAL, slots]),
            truncated=(ended["cause"] == layout.TIME_LIMIT).repeat(UNITS),
            outcome=_outcomes(ended["home_outcome"]),
            final_info=InfoRows(
                len(slots), lambda: _describe_endings(np.arange(len(slots)), ended)
            ),
        )

    def _ended(self) -> tuple[Array, Array]:
        """The slots that the last step ended, and the ENDING of each of their arenas."""
        worlds = self._game.first[::UNITS].nonzero()[0]
        worlds = worlds[self._game.endings["cause"][worlds] != layout.NO_ENDING]
        slots = (worlds[:, np.newaxis] * UNITS + np.arange(UNITS)).ravel()
        return slots, self._game.endings.take(worlds)

    def _read_infos(self) -> Columns:
        return _describe_endings(*self._ended()) if np.count_nonzero(self._game.first) else {}

    def _mark_restarts(self, worlds: Array, keys: Array | None) -> None:
        mark_restarts(self._game.arenas, worlds, keys)

    def _mark_waiting(self, worlds: Array) -> None:
        self._game.arenas["waiting"] = as_lane_sets(worlds, len(self._game.arenas))

    def get_outcomes(self) -> Array:
        with self._lock:
            health = by_world(self._game.bodies["health"], self.n_arenas)
        lead = health @ layout.FORWARD
        return _outcomes(np.sign(lead).astype(int) * (abs(lead) > step.LEVEL)).astype(np.float32)

    def get_progress(self) -> Progress:
        return super().get_progress() | {"lineup": self._lineup.as_given()}

    def set_progress(self, progress: Progress) -> None:
        lineup = (rest := dict(progress)).pop("lineup")
        super().set_progress(rest)
        self._reconfigure(**lineup)

    def _make_savers(self) -> list[saving.ArenaSaver]:
        return [saving.ArenaSaver(self._game)]

    @property
    def home_team(self) -> Team:
        return self._lineup.home_team

    @home_team.setter
    def home_team(self, team: Team | None) -> None:
        self._reconfigure(home_team=team)

    @property
    def away_team(self) -> Team:
        return self._lineup.away_team

    @away_team.setter
    def away_team(self, team: Team | None) -> None:
        self._reconfigure(away_team=team)

    @property
    def reward_function(self) -> RewardFunction:
        return self._lineup.reward_function

    @reward_function.setter
    def reward_function(self, weights: RewardFunction | None) -> None:
        self._reconfigure(reward_function=weights)

    def set_units(self, units: Sequence[Unit]) -> list[None]:
        """Replace both teams with one dict a slot. `callmethod` can carry this into workers."""
        if not is_list(units) or len(units) != self.num:
            raise ValueError(f"set_units needs a list of {self.num} dicts, one a slot")
        home, away = (
            [unit for slot, unit in enumerate(units) if self.teams[slot % UNITS] == team]
            for team in (HOME, AWAY)
        )
        self._reconfigure(home_team=home, away_team=away)
        return [None] * self.num

    def _reconfigure(self, **changes: Any) -> None:
        with self._lock:
            lineup = Lineup.checked(**{**vars(self._lineup), **changes})
            self._game.recruits[:] = lineup.recruits(self.n_arenas)
            self._lineup = lineup

    def bot(self) -> Bot:
        """The scripted player, as a policy for any rows of observations."""
        return Bot(self._variant)

    def keys_to_act(self, keys_list: Sequence[Collection[str]]) -> list[Tree]:
        """For each list of held GLFW key names, a batch of one action. No keys means waiting."""
        return [action_for_keys(self._variant, keys) for keys in keys_list]

    def render(self, slot: int = 0) -> Array:
        """The slot's arena from above, with home on the left and a marker on the slot's unit."""
        world, unit = divmod(whole_number("slot", slot, 0, self.num - 1), UNITS)
        return self.draw_scene(self.get_scenes(np.array([world]))[0], unit)

    def get_scenes(self, worlds: Array, final: bool = False) -> Array:
        with self._lock:
            scenes = as_scenes(self._savers[0], worlds)
            return final_scenes(self._game, worlds, scenes) if final else scenes

    def draw_scene(self, scene: Any, agent: int) -> Array:
        return draw(scene, agent, self.max_steps * self.ticks_per_step)


def _count_arenas(num: int | None, n_arenas: int | None) -> int:
    if n_arenas is not None:
        n_arenas = whole_number("n_arenas", n_arenas, 1, MOST_ARENAS)
    if num is None:
        return n_arenas or 1
    arenas, spare = divmod(whole_number("num", num, 1, MOST_ARENAS * UNITS), UNITS)
    if spare:
        raise ValueError(
            f"num counts units, so it must be a multiple of {UNITS}, not {num}; or pass n_arenas"
        )
    if n_arenas not in (None, arenas):
        raise ValueError(f"num={num} is {arenas} arenas, but n_arenas={n_arenas}; pass only one")
    return arenas


def _outcomes(of_home: Array) -> Array:
    signs = layout.FORWARD[:UNITS].astype(int)  # floats would make a tie -0.0
    return np.outer(of_home, signs).ravel().astype(np.float64)


def _describe_endings(slots: Array, ended: Array) -> Columns:
    team_rewards, ticks_alive = (
        ended[name].reshape(-1, 2, TEAM_SIZE).sum(axis=2) for name in ("rewards", "ticks_alive")
    )
    return columns_at(
        slots,
        ended_by=[_CAUSES[cause] for cause in ended["cause"].repeat(UNITS).tolist()],
        episode_ticks=ended["ticks"].repeat(UNITS),
        outcome=_outcomes(ended["home_outcome"]),
        total_reward=ended["rewards"].ravel(),
        team_reward=team_rewards.repeat(TEAM_SIZE),
        opponent_reward=team_rewards[:, ::-1].repeat(TEAM_SIZE),
        team_hitpoints=ended["hitpoints"].repeat(TEAM_SIZE),
        team_alive_time=ticks_alive.repeat(TEAM_SIZE) / SECOND,
    )
