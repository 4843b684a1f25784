"""An env that costs nothing, or just what you say, to time what is around it."""

import random
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.foreign import as_env, as_maker
from gym3x.core.options import finite_number
from gym3x.core.seeding import seed_or_random, world_seed
from gym3x.core.slots import chosen_slots
from gym3x.runners.turns import SteppedApart, put_step
from gym3x.system.spinning import spin
from gym3x.testing.envs.clock import EpisodeClock
from gym3x.testing.envs.timing_fit import fitted_options
from gym3x.types import Discrete, TensorType, Tree, ValType, discrete_scalar, multimap
from gym3x.types_np import Array

_FRAMES = TensorType(Discrete(256, "uint8"), (64, 64, 3))
_TWO_CHOICES = discrete_scalar(2)
_LONGEST_EPISODE = 2**62
Slots = Sequence[int]


class TimingEnv(SteppedApart):
    """Shows the same read-only zeros, pays nothing and ignores its actions.

    Its costs imitate a simulator. Each slot draws from a stream of its own, and every random factor
    has a gamma distribution with mean 1.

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
        # Slots with costs of their own imitate separate simulators. A subclass may show or do more.
        has_own_costs = bool(cpu_seconds or sleep_seconds) and not delay_seconds
        self.steps_apart = has_own_costs and type(self) is TimingEnv
        self._is_random = any((jitter, stall_chance, slot_spread, episode_jitter))
        self._rngs: dict[int, random.Random] = {}  # far quicker than NumPy's for a few slots
        self._slowness: dict[int, float] = {}
        self._rew = np.zeros(self.num, np.float32)
        self._ob = multimap(self._blank, self.ob_space)
        self._reseed(range(self.num), seed_or_random(seed))
        self._begin_episodes(range(self.num))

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
            self._clock.advance(self.waiting)
            return
        started = time.perf_counter()
        self._clock.advance(self.waiting)
        if playing := self._clock.stepped().tolist():
            self._pay_for_step(started, playing, self._clock.ended().tolist())

    def _act_alone(self, slot: int, ac: Tree, out: Step) -> Endings | None:
        started, ob = time.perf_counter(), types_np.take(self._ob, slice(1))
        has_ended = self._clock.advance_alone(slot)
        put_step(out, ..., (self._rew[:1], ob, np.array([has_ended])))
        self._pay_for_step(started, [slot], [slot] * has_ended)
        return Endings.of(np.zeros(1, np.int64), ob, truncated=True) if has_ended else None

    def _pay_for_step(self, started: float, playing: Slots, ended: Slots) -> None:
        own, factors, stalls = self.options, self._factors(playing), 0.0
        if chance := own["stall_chance"]:
            stalls = own["stall_seconds"] * sum(self._rngs[n].random() < chance for n in playing)
        cpu, sleep = (sum(factors) * own[name] for name in ("cpu_seconds", "sleep_seconds"))
        sleep += factors[0] * own["delay_seconds"]
        stalls_computed = stalls * cpu / (cpu + sleep) if cpu else 0.0
        resets = self._begin_episodes(ended)
        self._pay(started, cpu + stalls_computed, sleep + stalls - stalls_computed, resets)

    def get_endings(self) -> Endings:
        slots = self._clock.ended()
        return Endings.of(slots, types_np.take(self._ob, slice(len(slots))), truncated=True)

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        started, chosen = time.perf_counter(), chosen_slots(self, slots)
        if seed is not None:
            self._reseed(chosen.tolist(), seed)
        self._clock.restart(chosen)
        self._pay(started, 0.0, 0.0, self._begin_episodes(chosen.tolist()))

    def _reseed(self, slots: Slots, seed: int) -> None:
        for slot in slots if self._is_random else ():
            self._rngs[slot] = random.Random(world_seed(seed, slot))
            self._slowness[slot] = self._draw(slot, "slot_spread")

    def _begin_episodes(self, slots: Slots) -> float:
        """Draw their lengths, and return their cost in usual resets."""
        if slots and self.options["episode_jitter"]:
            usual = self.options["episode_len"]
            lengths = (round(usual * self._draw(slot, "episode_jitter")) for slot in slots)
            self._clock.set_lengths(slots, [min(max(n, 1), _LONGEST_EPISODE) for n in lengths])
        return sum(self._factors(slots))

    def _factors(self, slots: Slots) -> list[float]:
        """For each slot, on its next cost."""
        if not self._is_random:
            return [1.0] * len(slots)
        return [self._slowness[slot] * self._draw(slot, "jitter") for slot in slots]

    def _draw(self, slot: int, deviation: str) -> float:
        """A factor with mean 1, whose standard deviation is that option."""
        variance = self.options[deviation] ** 2
        return self._rngs[slot].gammavariate(1 / variance, variance) if variance > 1e-12 else 1.0

    def _pay(self, started: float, cpu: float, sleep: float, resets: float) -> None:
        """The time since `started` went on drawing the costs, and counts as computing."""
        spin(cpu + resets * self.options["reset_seconds"] - (time.perf_counter() - started))
        if sleep := sleep + resets * self.options["reset_sleep_seconds"]:
            time.sleep(sleep)
