"""`check_env`: does an env keep the protocol and its rules?"""

from __future__ import annotations

from typing import Any

import numpy as np

from gym3x.core.env import Env
from gym3x.core.foreign import as_maker
from gym3x.core.options import whole_number
from gym3x.testing.env_check.action_trials import beyond_bounds, try_bad_actions
from gym3x.testing.env_check.fitting import ProtocolError, require
from gym3x.testing.env_check.repeatability import check_seeds, check_states
from gym3x.testing.env_check.rollout_check import Rollout, own_layers
from gym3x.testing.env_check.snapshots import Snapshot, look, of_slots, require_same, snapshot
from gym3x.testing.env_check.trial import CheckReport, Trial, unguarded
from gym3x.types import Tree


def check_env(
    env: Any, *, steps: int = 100, max_steps: int = 10_000, endless: bool = False, seed: int = 0
) -> CheckReport:
    """Raise `ProtocolError`, with a plain reason, if an env breaks the protocol or its rules.

    `env` is a new env, which is stepped and left open, or a function that makes one. A function
    lets more be checked, above all if it has `seed` and `num` parameters. The env is played at
    random for `steps` steps, and on until an episode ends; none within `max_steps` is a failure
    unless the env is `endless`. Whatever could not be checked is printed, and listed in the report.
    """
    maker = as_maker(env)
    trial = Trial(maker, whole_number("seed", seed))
    subject = trial.make_several_worlds() if maker else unguarded(env)
    try:
        _run(trial, subject, whole_number("steps", steps, 1), max_steps, endless)
    finally:
        if maker:
            subject.close()
    if maker:
        _check_closed(subject)
    else:
        trial.skip("close", "pass a function that makes the env")
    if trial.report.unchecked or trial.report.advice:
        print(trial.report)
    return trial.report


def _run(trial: Trial, env: Env, steps: int, max_steps: int, endless: bool) -> None:
    _check_start(env)
    if env.num == env.group_size:
        trial.skip("that worlds are independent", "the env has only one")
    rollout = Rollout(env, trial.rng)
    while rollout.steps < steps or not (rollout.endings or endless or rollout.steps >= max_steps):
        rollout.step()
    rollout.finish()
    trial.report.steps, trial.report.endings = rollout.steps, rollout.endings
    require(
        rollout.endings or endless,
        f"no episode ended in {rollout.steps} random steps; raise max_steps, or pass "
        "endless=True if none ever should",
    )
    if not rollout.endings:
        trial.skip("endings", "no episode ended")
    elif rollout.unknown_endings:
        trial.skip("truncations and final observations", "the env reports them as unknown")

    trial.choose_action_trials(env)
    _try_actions(trial, env, trial.sample(env))
    rollout.hold()
    _check_render(env)
    _check_restart(trial, env, rollout)
    check_seeds(trial, env)
    check_states(trial, env)
    rollout.hold()


def _try_actions(trial: Trial, env: Env, action: Tree) -> None:
    if trial.tries_bad_actions:
        try_bad_actions(env, action)
    wild = ("a finite Real outside its bounds", beyond_bounds(env.ac_space, action))
    for what, form in [*trial.forms_of(env, action), wild]:
        try:
            env.act(form)
            env.observe()
        except Exception as error:
            raise ProtocolError(f"rule 2: act must accept {what}, but {error!r}") from error
        look(env)


def _check_render(env: Env) -> None:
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


def _check_restart(trial: Trial, env: Env, rollout: Rollout) -> None:
    if not env.can_restart:
        try:
            env.restart()
        except NotImplementedError:
            return trial.skip("restart", "the env cannot restart")
        raise ProtocolError("can_restart is false, so restart must raise NotImplementedError")
    slots = np.arange(env.num)
    for chosen in (slots[: env.group_size], slots):
        rollout.step()
        before, others = snapshot(env), np.setdiff1d(slots, chosen)
        env.restart(None if chosen is slots else chosen)
        _require_start(of_slots(after := rollout.hold(), chosen), "restarted slots")
        require_same(
            of_slots(before, others), of_slots(after, others), "restart changed other slots"
        )
        env.act_except(trial.sample(env), chosen)
        _require_start(of_slots(rollout.hold(), chosen), "slots that waited")
    return None


def _require_start(shown: Snapshot, who: str) -> None:
    require(shown["first"].all(), f"{who} must show first")
    require(not shown["rew"].any(), f"{who} must show reward 0")
    require(not len(shown["endings"]["slots"]), f"{who} must show no ending")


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
    for layer in own_layers(env):
        require(
            layer.closed,
            f"close must be passed inward, but {type(layer).__name__} is still open",
        )
    try:
        env.observe()
    except Exception as error:
        require("closed" in str(error), f"use after close must say so, not raise {error!r}")
    else:
        raise ProtocolError("use after close must raise an error")
