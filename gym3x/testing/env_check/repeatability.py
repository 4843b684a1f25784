"""`check_env`'s replays: the same seed or state must give the same run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.core.seeding import world_seed
from gym3x.testing.env_check.action_trials import try_bad_actions
from gym3x.testing.env_check.fitting import require
from gym3x.testing.env_check.rollout_check import own_layers, wrappers_of
from gym3x.testing.env_check.snapshots import (
    Snapshot,
    difference,
    look,
    of_slots,
    require_same,
    snapshot,
)
from gym3x.testing.env_check.trial import Trial
from gym3x.types import Tree

Start = Callable[[int], AbstractContextManager[Env]]
_REPLAY_STEPS = 30
_OWN_GENERATORS = "give world i a random generator of its own, seeded with world_seed(seed, i)"

_OVERLAP = (
    "Seeds s and s + 1 share all their worlds but one: seed world i with world_seed(seed, i), not "
    "with seed + i"
)


def check_seeds(trial: Trial, env: Env) -> None:
    @contextmanager
    def restarted(seed: int) -> Iterator[Env]:
        env.restart(seed=seed)
        yield env

    if _learns_across_slots(env):
        trial.skip("rule 3, seeds", "statistics that all slots share are still being learnt")
        return
    if "seed" in trial.parameters:
        _check_replays(trial, env, trial.make, "made")
    if env.can_restart:
        if _check_replays(trial, env, restarted, "restarted"):
            _check_others_carry_on(trial, env, restarted)
            _check_waiting(trial, env, restarted)
    elif "seed" not in trial.parameters:
        trial.skip("rule 3, seeds", "pass a function with a seed parameter, or define restart")


def _check_replays(trial: Trial, env: Env, start: Start, how: str) -> bool:
    """Returns false if the worlds turn out to share their random numbers."""
    worlds = env.num // env.group_size
    in_each_world = np.arange(env.num) % env.group_size
    actions = [types_np.take(trial.sample(env), in_each_world) for _ in range(_REPLAY_STEPS)]
    run = _play(start(trial.seed), actions)
    again = _play(start(trial.seed), actions)
    require_same(run, again, f"rule 3: {how} twice with one seed, the env played differently")

    with start(trial.seed) as quiet:
        for action in actions:
            quiet.act(types_np.copy(action))
        require_same(run[-1], look(quiet), "the env plays differently when it is not observed")
    with start(trial.seed) as tried:
        for step, action in enumerate(actions):
            if trial.tries_bad_actions and step < 2:
                try_bad_actions(tried, action)
            forms = trial.forms_of(env, action)
            tried.act(forms[step % len(forms)][1])
            require_same(
                run[step + 1],
                look(tried),
                "rule 2: refused actions, or actions as lists or other dtypes, changed the run",
            )

    neighbour = _play(start(world_seed(trial.seed, 1)), actions)
    if worlds == 1 or not difference(run, neighbour):
        return True
    early, late = np.arange(env.num - env.group_size), np.arange(env.group_size, env.num)
    if not difference(_of_slots(run, late), _of_slots(neighbour, early)):
        return True
    require(
        any(difference(_of_slots(r, early), _of_slots(r, late)) for r in (run, neighbour)),
        f"rule 3: {how} with a seed, every world plays the same; {_OWN_GENERATORS}",
    )
    neighbour = _play(start(trial.seed + 1), actions)
    if not difference(_of_slots(run, late), _of_slots(neighbour, early)):
        trial.report.advice[:] = [_OVERLAP]
        return True
    trial.skip(
        f"that worlds {how} with a seed are independent",
        "world i does not play as a lone world seeded with world_seed(seed, i). If they share a "
        f"generator, results depend on the batch's size and on restarts; {_OWN_GENERATORS}",
    )
    return False


def _check_others_carry_on(trial: Trial, env: Env, start: Start) -> None:
    actions = [trial.sample(env) for _ in range(_REPLAY_STEPS)]
    others = np.arange(env.group_size, env.num)
    run = _play(start(trial.seed), actions)
    with start(trial.seed):
        for step, action in enumerate(actions):
            env.act(types_np.copy(action))
            if step % 7 == 2:
                env.restart(np.arange(env.group_size))
            require_same(
                of_slots(run[step + 1], others),
                of_slots(look(env), others),
                "restarting one world changed what happened later in the others; if they share "
                f"random numbers, {_OWN_GENERATORS}",
            )


def _check_waiting(trial: Trial, env: Env, start: Start) -> None:
    """The first world waits once, and must then play as it would have."""
    if not all(env._ask_layers(_waits_natively, np.arange(env.num))):
        return
    actions, own = [trial.sample(env) for _ in range(_REPLAY_STEPS)], np.arange(env.group_size)
    run = _of_slots(_play(start(trial.seed), actions), own)

    @contextmanager
    def waited() -> Iterator[Env]:
        with start(trial.seed):
            env.act_except(trial.sample(env), own)
            yield env

    later = _of_slots(_play(waited(), actions), own)
    require_same(run, later, "a world that waited a step then played differently")


def check_states(trial: Trial, env: Env) -> None:
    try:
        states = env.callmethod("get_state")
    except (AttributeError, NotImplementedError):
        return

    @contextmanager
    def restored() -> Iterator[Env]:
        env.callmethod("set_state", states)
        yield env

    if _learns_across_slots(env) or not all(w.keeps_additions for w in wrappers_of(env)):
        trial.skip("states", "a wrapper has state that set_state does not clear")
        return
    actions = [trial.sample(env) for _ in range(_REPLAY_STEPS)]
    runs = _play(restored(), actions), _play(restored(), actions)
    require_same(*runs, "rule 4: set twice to one state, the env played differently")


def _play(start: AbstractContextManager[Env], actions: list[Tree]) -> list[Snapshot]:
    with start as env:
        run = [snapshot(env)]
        for action in actions:
            env.act(types_np.copy(action))
            run.append(snapshot(env))
        return run


def _waits_natively(layer: Any, is_innermost: bool) -> bool | None:
    """A wrapper of the user's may draw afresh when a waiting slot is cleared, so ask bare envs."""
    return is_innermost and isinstance(layer, Env) and layer.waits_natively


def _learns_across_slots(env: Env) -> bool:
    return any(layer.learns_across_slots for layer in own_layers(env))


def _of_slots(run: list[Snapshot], slots: Any) -> list[Snapshot]:
    return [of_slots(step, slots) for step in run]
