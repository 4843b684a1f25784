"""The arena env: checks options, holds the arrays and calls the kernel."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x.common.lending import OutputArrays
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step, chosen_slots
from gym3x.core.options import flag, one_of, whole_number
from gym3x.core.seeding import seed_or_random, stream_keys
from gym3x.games.arena import layout, observations, rules, saving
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
from gym3x.games.arena.global_state import STATE_NAMES, write_states
from gym3x.games.arena.layout import AWAY, HOME, TEAM_SIZE, UNITS
from gym3x.games.arena.lineup import Lineup, RewardFunction, Team, Unit, is_list
from gym3x.games.arena.picture import draw
from gym3x.games.kit.crew import Crew
from gym3x.games.kit.lanes import LANES, aligned_zeros, as_lane_sets
from gym3x.games.kit.tasks import Stepper
from gym3x.types import DictType, Integer, Real, TensorType, Tree
from gym3x.types_np import Array

MOST_ARENAS = 2**18
MOST_STEPS = 10**6
_ARENA_TICKS_A_THREAD = 500  # less work than this is not worth sharing
_CAUSES = {layout.STATUE_FELL: "statue", layout.WIPED_OUT: "wipe", layout.TIME_LIMIT: "time"}


class ArenaEnv(Env):
    """Battles of three against three, one slot a unit: each arena's home units, then its away.

    A side wins by felling the other's statue or all its units, or by having more hit points left
    after `max_steps`. `home_team`, `away_team` and `reward_function` can be assigned to later, and
    hold from each arena's next episode.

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
        seed: arena i draws from the stream `seed + i`. None is unpredictable.
        threads: the default is the usable cores, or fewer for a small batch.
    """

    group_size = UNITS
    teams = (HOME,) * TEAM_SIZE + (AWAY,) * TEAM_SIZE
    agent_names = tuple(f"{side}_{n}" for side in ("home", "away") for n in range(TEAM_SIZE))
    ob_names = observations.NAMES
    state_names = STATE_NAMES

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
        self._lineup = Lineup.checked(home_team, away_team, reward_function)
        seed = seed_or_random(seed)

        self._game = game = self._allocate()
        self._check_action = action_checker(self.ac_space, self.num)
        self._masks = mask_table(actions)
        new_ob = OutputArrays((self.num, observations.SIZE), np.float32).new
        self._new_state = OutputArrays((self.num if state else 0, len(STATE_NAMES)), np.float32).new
        useful_threads = self.n_arenas * self.ticks_per_step // _ARENA_TICKS_A_THREAD
        no_output = np.empty((0, 0), np.float32)
        self._crew = Crew(rules.run, game, no_output, len(game.arenas), threads, useful_threads)
        self.threads, self._stepper = self._crew.threads, Stepper(self._crew, new_ob)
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

    def _allocate(self) -> layout.Game:
        blocks, max_ticks = -(-self.n_arenas // LANES), self.max_steps * self.ticks_per_step
        settings = self.n_arenas, self.ticks_per_step, max_ticks, self._variant == "discrete"
        game = layout.Game(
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
        game.arenas["present"] = as_lane_sets(np.ones(self.n_arenas))
        return game

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        with self._crew.lock:
            game = self._game
            if self._variant == "discrete":
                game.choices[0] = ac
            else:
                game.steering[0], game.steering[1] = ac["move"], ac["rotate"]
                game.steering[2] = ac["chase"]
                game.choices[0], game.choices[1] = ac["cast"], ac["focus"]
            self._stepper.step()

    def observe(self) -> Step:
        with self._crew.lock:
            game, ob = self._game, self._stepper.observe()
            return game.rew.copy(), self._with_extras(ob, game.legal[rules.NOW]), game.first.copy()

    def _with_extras(self, ob: Array, legal: Array) -> Tree:
        parts = {"ob": ob, "action_mask": self._masks.take(legal, axis=0), "alive": legal > 0}
        if self._has_state:
            is_whole, shape = len(ob) == self.num, (len(ob), len(STATE_NAMES))
            parts["state"] = self._new_state() if is_whole else np.empty(shape, np.float32)
            write_states(ob, parts["state"])
        return parts

    def get_endings(self) -> Endings:
        with self._crew.lock:
            game = self._game
            worlds = np.flatnonzero(game.endings["cause"])
            slots = (worlds[:, np.newaxis] * UNITS + np.arange(UNITS)).ravel()
            final_ob = game.final_ob.reshape(self.num, -1)[slots]
            ended = game.endings[worlds]
            return Endings.of(
                slots,
                self._with_extras(final_ob, game.legal[rules.FINAL, slots]),
                truncated=(ended["cause"] == layout.TIME_LIMIT).repeat(UNITS),
                outcome=np.outer(ended["home_outcome"], layout.FORWARD[:UNITS].astype(int)).ravel(),
            )

    def get_info(self) -> list[dict[str, Any]]:
        """Empty, except that an ending brings its result and the team's statistics."""
        infos = super().get_info()
        with self._crew.lock:
            worlds = np.flatnonzero(self._game.endings["cause"])
            ended = self._game.endings[worlds]
        for world, ending in zip(worlds.tolist(), ended):
            infos[world * UNITS : (world + 1) * UNITS] = _describe_ending(ending)
        return infos

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        worlds = chosen_slots(self, slots)[::UNITS] // UNITS
        with self._crew.lock:
            arenas = self._game.arenas
            if seed is not None:
                keys, places = (
                    stream_keys(whole_number("seed", seed), worlds),
                    divmod(worlds, LANES),
                )
                arenas["key"][places], arenas["draws"][places] = keys, 0
            arenas["to_restart"] = as_lane_sets(np.bincount(worlds, minlength=self.n_arenas))
            self._stepper.restart()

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
        with self._crew.lock:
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
        with self._crew.lock:
            scene = saving.save(self._game, world, world + 1)[0]
        return draw(scene, unit, self.max_steps * self.ticks_per_step)

    def get_state(self) -> list[bytes]:
        """One byte string a slot. The slots of an arena share theirs."""
        with self._crew.lock:
            return saving.FORMAT.encode(saving.save(self._game, 0, self.n_arenas))

    def check_state(self, states: Sequence[bytes]) -> None:
        """Raise `ValueError` if `set_state` would."""
        saving.decode(states, self.num)

    def set_state(self, states: Sequence[bytes]) -> list[None]:
        """Continue saved episodes, with the items, colours and reward weights that they had."""
        saved = saving.decode(states, self.num)
        with self._crew.lock:
            self._stepper.forget()
            saving.restore(self._game, saved)
        return [None] * self.num

    def close(self) -> None:
        self._crew.rest()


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


def _describe_ending(ending: Any) -> list[dict[str, Any]]:
    """The infos of an arena's six slots."""
    rewards = ending["rewards"].reshape(2, TEAM_SIZE).tolist()
    ticks_alive = ending["ticks_alive"].reshape(2, TEAM_SIZE).tolist()
    cause, ticks, hitpoints = _CAUSES[ending["cause"]], int(ending["ticks"]), ending["hitpoints"]
    return [
        {
            "ended_by": cause,
            "episode_ticks": ticks,
            "outcome": float(sign * ending["home_outcome"]),
            "total_reward": reward,
            "team_reward": sum(rewards[team]),
            "opponent_reward": sum(rewards[1 - team]),
            "team_hitpoints": float(hitpoints[team]),
            "team_alive_time": sum(ticks_alive[team]) / SECOND,
        }
        for team, sign in ((HOME, 1), (AWAY, -1))
        for reward in rewards[team]
    ]
