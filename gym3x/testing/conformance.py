"""`check_env`: does an env keep the protocol and its five rules?"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env, Step
from gym3x.core.foreign import ForeignEnv
from gym3x.core.options import whole_number
from gym3x.core.wrapper import unwrap
from gym3x.testing.action_trials import beyond_bounds, spellings, try_bad_actions
from gym3x.testing.fitting import ProtocolError, require
from gym3x.testing.rollout_check import Rollout, wrappers_of
from gym3x.testing.snapshots import Snapshot, difference, look, of_slots, require_same, snapshot
from gym3x.types import Tree

Start = Callable[[int], AbstractContextManager[Env]]
_REPLAY_STEPS = 30


@dataclass
class CheckReport:
    """What `check_env` saw of an env that passed."""

    steps: int = 0
    endings: int = 0
    unchecked: list[str] = field(default_factory=list)
    """What could not be checked, each with the reason."""

    def __str__(self) -> str:
        head = f"check_env passed: {self.steps} steps, {self.endings} endings."
        return "\n".join([head, *(f"  Could not check {what}." for what in self.unchecked)])


def check_env(
    env: Any, *, steps: int = 100, max_steps: int = 10_000, endless: bool = False, seed: int = 0
) -> CheckReport:
    """Raise `ProtocolError`, with a plain reason, if an env breaks the protocol or its rules.

    `env` is a new env, which is stepped and left open, or a function that makes one. A function
    lets more be checked, above all if it has a `seed` parameter. The env is played at random for
    `steps` steps, and on until an episode ends; none within `max_steps` is a failure unless the env
    is `endless`. Whatever could not be checked is printed, and listed in the report.
    """
    is_maker = inspect.isclass(env) or not hasattr(env, "observe")
    if is_maker and not callable(env):
        raise TypeError(f"check_env takes an env or a function that makes one, not {env!r}")
    check = _Check(env if is_maker else None, whole_number("seed", seed))
    subject = check.make(seed) if is_maker else _unguarded(env)
    try:
        check.run(subject, whole_number("steps", steps, 1), max_steps, endless)
    finally:
        if is_maker:
            subject.close()
    if is_maker:
        _check_closed(subject)
    else:
        check.skip("close", "pass a function that makes the env")
    if check.report.unchecked:
        print(check.report)
    return check.report


class _UnguardedEnv(ForeignEnv):
    """A real gym3 env with the default additions, but with its own outputs on show."""

    def observe(self) -> Step:
        return self.env.observe()  # type: ignore[no-any-return]

    def get_info(self) -> list[dict[str, Any]]:
        return self.env.get_info() if hasattr(self.env, "get_info") else super().get_info()


def _unguarded(env: Any) -> Env:
    return env if isinstance(env, Env) else _UnguardedEnv(env)


class _Check:
    def __init__(self, maker: Callable[..., Any] | None, seed: int) -> None:
        self._maker, self._seed = maker, seed
        self._parameters = inspect.signature(maker).parameters if maker else {}
        self._rng = np.random.default_rng(seed)
        self.report = CheckReport()

    def skip(self, what: str, reason: str) -> None:
        self.report.unchecked.append(f"{what}: {reason}")

    def make(self, seed: int) -> Env:
        assert self._maker
        return _unguarded(self._maker(**({"seed": seed} if "seed" in self._parameters else {})))

    def run(self, env: Env, steps: int, max_steps: int, endless: bool) -> None:
        _check_start(env)
        rollout = Rollout(env, self._rng)
        while rollout.steps < steps or not (
            rollout.endings or endless or rollout.steps >= max_steps
        ):
            rollout.step()
        rollout.finish()
        self.report.steps, self.report.endings = rollout.steps, rollout.endings
        require(
            rollout.endings or endless,
            f"no episode ended in {rollout.steps} random steps; raise max_steps, or pass "
            "endless=True if none ever should",
        )
        if not rollout.endings:
            self.skip("endings", "no episode ended")
        elif rollout.unknown_endings:
            self.skip("truncations and final observations", "the env reports them as unknown")

        self._choose_action_trials(env)
        self._try_actions(env, self._sample(env))
        rollout.hold()
        self._check_render(env)
        self._check_restart(env, rollout)
        self._check_repeatability(env)
        self._check_states(env)
        rollout.hold()

    def _sample(self, env: Env) -> Tree:
        return types_np.sample(env.ac_space, (env.num,), self._rng)

    def _choose_action_trials(self, env: Env) -> None:
        self._tries_bad_actions = self._tries_spellings = False
        if isinstance(env, _UnguardedEnv):
            self.skip("rule 2", "a bad action can crash a gym3 env; any gym3x wrapper guards it")
        elif getattr(unwrap(env), "ignores_actions", False):
            self.skip("rule 2", "the env ignores its actions")
        else:
            self._tries_bad_actions = True
            self._tries_spellings = not any(
                getattr(wrapper, "needs_exact_actions", False) for wrapper in wrappers_of(env)
            )
            if not self._tries_spellings:
                self.skip("lists and other dtypes as actions", "AssertSpacesWrapper refuses them")

    def _forms_of(self, env: Env, action: Tree) -> list[tuple[str, Tree]]:
        return [("an array", action), *(spellings(env, action) if self._tries_spellings else [])]

    def _try_actions(self, env: Env, action: Tree) -> None:
        if self._tries_bad_actions:
            try_bad_actions(env, action)
        wild = ("a finite Real outside its bounds", beyond_bounds(env.ac_space, action))
        for what, form in [*self._forms_of(env, action), wild]:
            try:
                env.act(form)
                env.observe()
            except Exception as error:
                raise ProtocolError(f"rule 2: act must accept {what}, but {error!r}") from error
            look(env)

    def _check_render(self, env: Env) -> None:
        before = snapshot(env)
        try:
            frame = env.render(env.num - 1)
        except NotImplementedError:
            return
        require(
            isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.shape[2:] == (3,),
            "render must return a uint8 array of shape (height, width, 3)",
        )
        require_same(before, look(env), "render changed the env")

    def _check_restart(self, env: Env, rollout: Rollout) -> None:
        if not env.can_restart:
            try:
                env.restart()
            except NotImplementedError:
                return self.skip("restart", "the env cannot restart")
            raise ProtocolError("can_restart is false, so restart must raise NotImplementedError")
        slots = np.arange(env.num)
        for chosen in (slots[: env.group_size], slots):
            rollout.step()
            before, others = snapshot(env), np.setdiff1d(slots, chosen)
            env.restart(None if chosen is slots else chosen)
            after = rollout.hold()
            restarted = of_slots(after, chosen)
            require(restarted["first"].all(), "restarted slots must show first")
            require(not restarted["rew"].any(), "restarted slots must show reward 0")
            require(not len(restarted["endings"]["slots"]), "restarted slots must show no ending")
            require_same(
                of_slots(before, others), of_slots(after, others), "restart changed other slots"
            )
        return None

    def _check_repeatability(self, env: Env) -> None:
        @contextmanager
        def restarted(seed: int) -> Iterator[Env]:
            env.restart(seed=seed)
            yield env

        if _learns_across_slots(env):
            self.skip("rule 3, seeds", "statistics that all slots share are still being learnt")
            return
        if "seed" in self._parameters:
            self._check_seeds(env, self.make, "made")
        if env.can_restart:
            self._check_seeds(env, restarted, "restarted")
            self._check_others_carry_on(env, restarted)
        elif "seed" not in self._parameters:
            self.skip("rule 3, seeds", "pass a function with a seed parameter, or define restart")

    def _check_seeds(self, env: Env, start: Start, how: str) -> None:
        worlds = env.num // env.group_size
        in_each_world = np.arange(env.num) % env.group_size
        actions = [types_np.take(self._sample(env), in_each_world) for _ in range(_REPLAY_STEPS)]
        run = _play(start(self._seed), actions)
        again = _play(start(self._seed), actions)
        require_same(run, again, f"rule 3: {how} twice with one seed, the env played differently")

        with start(self._seed) as quiet:
            for action in actions:
                quiet.act(types_np.copy(action))
            require_same(run[-1], look(quiet), "the env plays differently when it is not observed")
        with start(self._seed) as tried:
            for step, action in enumerate(actions):
                if self._tries_bad_actions and step < 2:
                    try_bad_actions(tried, action)
                forms = self._forms_of(env, action)
                tried.act(forms[step % len(forms)][1])
                require_same(
                    run[step + 1],
                    look(tried),
                    "rule 2: refused actions, or actions as lists or other dtypes, changed the run",
                )

        neighbour = _play(start(self._seed + 1), actions)
        if worlds == 1 or not difference(run, neighbour):
            return
        early, late = np.arange(env.num - env.group_size), np.arange(env.group_size, env.num)
        if not difference(_of_slots(run, late), _of_slots(neighbour, early)):
            return
        require(
            any(difference(_of_slots(r, early), _of_slots(r, late)) for r in (run, neighbour)),
            f"rule 3: {how} with a seed, every world plays the same; world i must use seed + i",
        )
        reason = f"{how} with seed s, world i + 1 does not play as world i does with seed s + 1"
        require("num" not in self._parameters, f"rule 3: {reason}")
        self.skip(
            "rule 3, streams", f"{reason}, which is right only if the worlds differ by design"
        )

    def _check_others_carry_on(self, env: Env, start: Start) -> None:
        actions = [self._sample(env) for _ in range(_REPLAY_STEPS)]
        others = np.arange(env.group_size, env.num)
        run = _play(start(self._seed), actions)
        with start(self._seed):
            for step, action in enumerate(actions):
                env.act(types_np.copy(action))
                if step % 7 == 2:
                    env.restart(np.arange(env.group_size))
                require_same(
                    of_slots(run[step + 1], others),
                    of_slots(look(env), others),
                    "restarting one world changed what happened later in the others",
                )

    def _check_states(self, env: Env) -> None:
        try:
            states = env.callmethod("get_state")
        except (AttributeError, NotImplementedError):
            return

        @contextmanager
        def restored() -> Iterator[Env]:
            env.callmethod("set_state", states)
            yield env

        if _learns_across_slots(env) or not all(w.keeps_additions for w in wrappers_of(env)):
            self.skip("states", "a wrapper has state that set_state does not clear")
            return
        actions = [self._sample(env) for _ in range(_REPLAY_STEPS)]
        runs = _play(restored(), actions), _play(restored(), actions)
        require_same(*runs, "rule 4: set twice to one state, the env played differently")


def _play(start: AbstractContextManager[Env], actions: list[Tree]) -> list[Snapshot]:
    with start as env:
        run = [snapshot(env)]
        for action in actions:
            env.act(types_np.copy(action))
            run.append(snapshot(env))
        return run


def _learns_across_slots(env: Env) -> bool:
    return any(getattr(wrapper, "learns_across_slots", False) for wrapper in wrappers_of(env))


def _of_slots(run: list[Snapshot], slots: Any) -> list[Snapshot]:
    return [of_slots(step, slots) for step in run]


def _check_start(env: Env) -> None:
    for name in ("ob_space", "ac_space", "num"):
        require(hasattr(env, name), f"the env has no {name}: call Env.__init__")
    require(
        env.group_size >= 1 and env.num % env.group_size == 0,
        f"num={env.num} must be a multiple of group_size={env.group_size}",
    )
    require(len(env.teams) == env.group_size, "teams must name one team for each agent of a world")
    start = look(env)
    require(start["first"].all(), "a new env must show first in every slot")
    require(not len(start["endings"]["slots"]), "a new env must show no ending")


def _check_closed(env: Env) -> None:
    env.close()
    for layer in [*wrappers_of(env), unwrap(env)]:
        require(
            getattr(layer, "closed", True) or not isinstance(layer, Env),
            f"close must be passed inward, but {type(layer).__name__} is still open",
        )
    try:
        env.observe()
    except Exception as error:
        require("closed" in str(error), f"use after close must say so, not raise {error!r}")
    else:
        raise ProtocolError("use after close must raise an error")
