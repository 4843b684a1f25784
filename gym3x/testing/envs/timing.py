"""An env that costs nothing, or just what you say, to time what is around it."""

import math
import time
from contextlib import ExitStack
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Step
from gym3x.core.foreign import as_env, as_maker
from gym3x.core.options import finite_number
from gym3x.core.seeding import seed_or_random, stream_keys
from gym3x.core.slots import chosen_slots
from gym3x.system.spinning import spin
from gym3x.testing.envs.clock import EpisodeClock
from gym3x.testing.envs.draws import draw
from gym3x.testing.envs.timing_fit import fitted_options
from gym3x.types import Discrete, Real, TensorType, Tree, ValType, discrete_scalar, multimap
from gym3x.types_np import Array

_FRAMES = TensorType(Discrete(256, "uint8"), (64, 64, 3))
_TWO_CHOICES = discrete_scalar(2)
_TWO_NORMALS = TensorType(Real("float64"), (2,))
_LONGEST_EPISODE = 2**62


class TimingEnv(Env):
    """Shows the same read-only zeros, pays nothing and ignores its actions.

    Its costs imitate a simulator. Each slot draws from a stream of its own, and every random factor
    is log-normal with mean 1.

    Args:
        episode_len: steps until an episode is cut off.
        delay_seconds: how long each `act` sleeps, once for the batch, as if waiting for a device.
        cpu_seconds: how long each slot's step computes.
        reset_seconds: how long it computes for each episode that it starts.
        jitter: the standard deviation of a factor on each slot's step, and on each reset.
        sleep_seconds: how long each slot's step sleeps, as if waiting for a server.
        reset_sleep_seconds: how long it sleeps for each episode that it starts.
        stall_chance: that a slot's step takes `stall_seconds` more.
        stall_seconds: computed and slept in the proportion of the step itself.
        slot_spread: the standard deviation of a factor that each slot keeps, so some are slow.
        episode_jitter: the standard deviation of a factor on each episode's length.
    """

    waits_natively = ignores_actions = True
    not_saved = ("_ob", "options")

    def __init__(
        self,
        ob_space: ValType = _FRAMES,
        ac_space: ValType = _TWO_CHOICES,
        num: int = 1,
        episode_len: int = 1000,
        delay_seconds: float = 0.0,
        cpu_seconds: float = 0.0,
        reset_seconds: float = 0.0,
        jitter: float = 0.0,
        seed: int | None = None,
        *,
        sleep_seconds: float = 0.0,
        reset_sleep_seconds: float = 0.0,
        stall_chance: float = 0.0,
        stall_seconds: float = 0.0,
        slot_spread: float = 0.0,
        episode_jitter: float = 0.0,
    ) -> None:
        super().__init__(ob_space, ac_space, num)
        self._clock = EpisodeClock(self.num, episode_len)
        costs = {
            "delay_seconds": delay_seconds,
            "cpu_seconds": cpu_seconds,
            "sleep_seconds": sleep_seconds,
            "reset_seconds": reset_seconds,
            "reset_sleep_seconds": reset_sleep_seconds,
            "stall_seconds": stall_seconds,
            "jitter": jitter,
            "slot_spread": slot_spread,
            "episode_jitter": episode_jitter,
        }
        self.options: dict[str, Any] = {
            "ob_space": self.ob_space,
            "ac_space": self.ac_space,
            "episode_len": episode_len,
            **{name: finite_number(name, value) for name, value in costs.items()},
            "stall_chance": finite_number("stall_chance", stall_chance, 0, 1),
        }
        """All but `num` and `seed`, for `make("timing", num, **options)`."""
        self._is_free = not any(costs.values())
        self._is_random = any((jitter, stall_chance, slot_spread, episode_jitter))
        self._keys, self._draws = np.zeros((2, self.num), np.uint64)
        self._slowness = np.ones(self.num)
        self._rew = np.zeros(self.num, np.float32)
        self._ob = multimap(self._blank, self.ob_space)
        self._reseed(np.arange(self.num), seed_or_random(seed))
        self._begin_episodes(np.arange(self.num))

    @classmethod
    def fit(cls, env: Any, seconds: float = 10.0) -> "TimingEnv":
        """One with the spaces, costs and episode lengths that `env` has under random actions.

        `env` may be a function that makes one. A single world tells most. Measure on an idle
        machine, since time spent waiting for a core looks like sleep.
        """
        with ExitStack() as stack:
            maker = as_maker(env)
            real = stack.enter_context(as_env(maker())) if maker else as_env(env)
            return cls(num=real.num, **fitted_options(real, seconds))

    def _blank(self, space: TensorType) -> Array:
        blank: Array = types_np.nearest_zeros(space, (self.num,))
        blank.flags.writeable = False
        return blank

    def observe(self) -> Step:
        ob = self._ob
        if type(ob) is dict:
            ob = multimap(lambda array: array, ob)  # the caller may edit the dict itself
        return self._rew.copy(), ob, self._clock.first()

    def act(self, ac: Tree) -> None:
        if self._is_free:
            return self._clock.advance(self.waiting)
        started, own = time.perf_counter(), self.options
        self._clock.advance(self.waiting)
        playing = self._clock.stepped()
        if not len(playing):
            return None
        factors, luck = self._factors(playing)
        stalls = np.count_nonzero(luck < _quantile(own["stall_chance"])) * own["stall_seconds"]
        work = factors.sum()
        cpu, sleep = work * own["cpu_seconds"], work * own["sleep_seconds"]
        sleep += factors[0] * own["delay_seconds"]
        stalls_computed = stalls * cpu / (cpu + sleep) if cpu else 0.0
        resets = self._begin_episodes(self._clock.ended())
        return self._pay(started, cpu + stalls_computed, sleep + stalls - stalls_computed, resets)

    def get_endings(self) -> Endings:
        slots = self._clock.ended()
        return Endings.of(slots, types_np.take(self._ob, slice(len(slots))), truncated=True)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        started, chosen = time.perf_counter(), chosen_slots(self, slots)
        if seed is not None:
            self._reseed(chosen, seed)
        self._clock.restart(chosen)
        self._pay(started, 0.0, 0.0, self._begin_episodes(chosen))

    def _reseed(self, slots: Array, seed: int) -> None:
        self._keys[slots], self._draws[slots] = stream_keys(seed, slots), 0
        self._slowness[slots] = _log_normal(self._normals(slots)[0], self.options["slot_spread"])

    def _begin_episodes(self, slots: Array) -> float:
        """Draw their lengths, and return their cost in usual resets."""
        if not len(slots):
            return 0.0
        factors, luck = self._factors(slots)
        if spread := self.options["episode_jitter"]:
            lengths = np.rint(self.options["episode_len"] * _log_normal(luck, spread))
            self._clock.set_lengths(slots, lengths.clip(1, _LONGEST_EPISODE))
        return float(factors.sum())

    def _factors(self, slots: Array) -> tuple[Array, Array]:
        """For each slot, a factor on its next cost, and a standard normal for other luck."""
        if not self._is_random:
            return self._slowness[slots], self._rew[slots]
        normals, luck = self._normals(slots)
        return self._slowness[slots] * _log_normal(normals, self.options["jitter"]), luck

    def _normals(self, slots: Array) -> Array:
        self._draws[slots] += np.uint64(1)
        return draw(_TWO_NORMALS, self._keys[slots], self._draws[slots]).T

    def _pay(self, started: float, cpu: float, sleep: float, resets: float) -> None:
        """The time since `started` went on drawing the costs, and counts as computing."""
        spin(cpu + resets * self.options["reset_seconds"] - (time.perf_counter() - started))
        if sleep := sleep + resets * self.options["reset_sleep_seconds"]:
            time.sleep(sleep)


def _log_normal(normals: Array, deviation: float) -> Array:
    variance = math.log1p(deviation**2)
    return np.asarray(np.exp(math.sqrt(variance) * normals - variance / 2))


def _quantile(chance: float) -> float:
    """What a standard normal falls below with this chance."""
    return NormalDist().inv_cdf(chance) if 0 < chance < 1 else math.copysign(math.inf, chance - 0.5)
