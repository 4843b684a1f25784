"""Play an env at random, checking the protocol and rules 1 and 4 at every step."""

import copy
import gc
import weakref
from collections import Counter, deque
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.core.wrapper import Wrapper, layers
from gym3x.testing.env_check.fitting import ProtocolError, require
from gym3x.testing.env_check.snapshots import Snapshot, difference, look, require_same
from gym3x.types import Tree, leaves


class Rollout:
    """Steps an env while holding on to what it returned, to see whether that changes."""

    def __init__(self, env: Env, rng: np.random.Generator) -> None:
        self._env, self._rng = env, rng
        self._held: deque[tuple[Snapshot, Snapshot]] = deque(maxlen=4)
        self._held_longer: list[tuple[Snapshot, Snapshot]] = []
        self._evidence: dict[Wrapper, Counter[str]] = {w: Counter() for w in wrappers_of(env)}
        self.steps = self.endings = self.unknown_endings = 0
        self.hold()

    def hold(self) -> Snapshot:
        """Look at the env, after making sure that nothing it returned earlier has changed."""
        now = look(self._env)
        self._held.append((now, copy.deepcopy(now)))
        if len(self._held_longer) < 2:
            self._held_longer.append(self._held[-1])
        again = look(self._env)
        for returned, saved in (*self._held_longer, *self._held):
            require_same(saved, returned, "rule 1: a later call changed what the env had returned")
        require_same(now, again, "observing twice, with no act between, gave two answers")
        return now

    def step(self) -> None:
        env = self._env
        action = types_np.sample(env.ac_space, (env.num,), self._rng)
        given = types_np.copy(action)
        env.act(given)
        now = self.hold()
        require_same(action, given, "rule 1: act changed the caller's action array")
        references = _weak_references(given)
        del given
        if any(reference() is not None for reference in references):
            gc.collect()
        require(
            all(reference() is None for reference in references),
            "rule 1: the env keeps the caller's action array, so it must copy it",
        )
        ended, first = now["endings"]["slots"], np.flatnonzero(now["first"])
        if not np.array_equal(ended, first):
            raise ProtocolError(f"the slots {first} show first, but get_endings lists {ended}")
        self.steps += 1
        self.endings += len(ended)
        self.unknown_endings += int((~now["endings"]["known"]).sum())
        for wrapper, evidence in self._evidence.items():
            if wrapper.keeps_additions and now["endings"]["known"].any():
                _weigh_final_ob(wrapper, evidence)

    def finish(self) -> None:
        for wrapper, evidence in self._evidence.items():
            require(
                evidence["final_ob changed"] or evidence["ob changed"] <= 0.9 * evidence["seen"],
                f"rule 4: {type(wrapper).__name__} changes observations but not final_ob; "
                "give it a change_endings",
            )


def own_layers(env: Env) -> list[Env]:
    """Outermost first, without any of gym3's."""
    return [layer for layer in layers(env) if isinstance(layer, Env)]


def wrappers_of(env: Env) -> list[Wrapper]:
    return [layer for layer in own_layers(env) if isinstance(layer, Wrapper)]


def _weak_references(tree: Tree) -> list[weakref.ref[Any]]:
    return [weakref.ref(array) for _, array in leaves(tree)]


def _weigh_final_ob(wrapper: Wrapper, evidence: Counter[str]) -> None:
    inner = wrapper.env
    final_obs = wrapper.get_endings().final_ob, inner.get_endings().final_ob
    evidence["seen"] += 1
    evidence["ob changed"] += bool(difference(wrapper.observe()[1], inner.observe()[1]))
    evidence["final_ob changed"] += bool(difference(*final_obs))
