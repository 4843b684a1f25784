"""Envs on Ray actors, across machines."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np

from gym3x import types_np
from gym3x.core.env import Step
from gym3x.core.slots import NO_SLOTS, mask_of
from gym3x.runners.closing import IDLE_SECONDS, Effort, effort_of, wait_while_working
from gym3x.runners.failures import Failure, Patience, SubprocError
from gym3x.runners.first_ready import FirstReadyEnv
from gym3x.runners.host import Arrays, Host, describe
from gym3x.runners.remote import ONLY_LOOKS, EnvFn, unpickled
from gym3x.runners.respawning import Succession
from gym3x.runners.split import Call
from gym3x.runners.turns import put_step, take_step
from gym3x.system.extras import needs_extra
from gym3x.types import Tree
from gym3x.types_np import Array

with needs_extra("ray"):
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

_NAP_SECONDS = 0.2
_Place = tuple[str, int]  # a node, and a process on it
_Reader = Callable[[int, Any, str], Any]


class _CopyingHost(Host):
    """A host whose actions and steps travel in messages."""

    def attach(self) -> _Place:
        self.use(Arrays.new(self.env))
        return ray.get_runtime_context().get_node_id(), os.getpid()

    def show(self) -> Step:
        self.look(0)
        return self.arrays.outs[0]

    def step_with(self, ac: Tree, waits: Array) -> Step:
        types_np.put(self.arrays.ac, ..., ac)
        self.arrays.waits[:] = waits
        self.step(0, bool(waits.any()))
        return self.arrays.outs[0]

    def step_unit_with(self, unit: int, ac: Tree) -> tuple[Step, bytes]:
        own = self._unit_arrays[unit]
        types_np.put(own.ac, ..., ac)
        return own.outs[0], self.step_unit(unit)


class RayEnv(FirstReadyEnv):
    """As `PoolEnv`, with each env on a Ray actor of its own, anywhere in the cluster.

    Call `ray.init` first. `actor_options` go to Ray, such as `{"num_gpus": 1}`. By default actors
    are spread over the nodes and reserve no CPU, so there may be more of them than cores.
    """

    def __init__(
        self,
        env_fns: Iterable[EnvFn],
        timeout: float | None = None,
        start_serially: bool = False,
        start_timeout: float | None = None,
        actor_options: Mapping[str, Any] | None = None,
        respawn: int = 0,
    ) -> None:
        self._plan(env_fns, None, timeout, start_timeout, respawn)
        if not ray.is_initialized():
            raise RuntimeError("RayEnv needs a cluster: call ray.init() first")
        options = {"num_cpus": 0, "scheduling_strategy": "SPREAD", **(actor_options or {})}
        actor: Any = ray.remote(_CopyingHost)
        self._new_actor = actor.options(**options).remote
        self._actors = [self._new_actor() for _ in range(self.workers)]
        self._stepping: tuple[dict[int, Call], dict[int, Any]] | None = None
        self._stepping_units: dict[Any, int] = {}  # by promise
        self._is_fresh = False  # whether the arrays show the present step
        self._places: dict[int, _Place] = {}
        try:
            self._build(start_serially)
        except BaseException:
            self._end_actors(range(self.workers))
            raise

    def _attach(self) -> None:
        self._find_units()
        self._arrays = Arrays.new(self)
        self._due, self._done = np.zeros((2, len(self._unit_workers)), np.int64)
        self._endings: dict[int, bytes] = {}
        self._places = dict(enumerate(self._ask_all("attach")))

    # Messages

    def _post(self, calls: Iterable[tuple[int, Call]]) -> list[Any]:
        requests = [(number, cloudpickle.dumps(call)) for number, call in calls]
        with self._failing_if_interrupted():
            return [self._actors[number].answer.remote(request) for number, request in requests]

    @contextmanager
    def _failing_if_interrupted(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self._failure = SubprocError("Ctrl-C came when only some workers had been called")
            raise

    def _post_each(self, calls: Mapping[int, Call]) -> dict[int, Any]:
        self._posted_at = time.monotonic()
        return dict(zip(calls, self._post(calls.items())))

    def _answer(self, number: int, promise: Any, doing: str) -> bytes:
        try:
            return bytes(ray.get(promise))
        except ray.exceptions.RayError as error:
            raise self._workers[number].error(f"was lost during {doing}: {error}") from error

    def _checked_result(self, number: int, promise: Any, doing: str) -> Any:
        if isinstance(result := unpickled(self._answer(number, promise, doing), doing), Failure):
            raise result.as_error(self._workers[number], is_refusal=False)
        return result

    def _await(self, promises: Mapping[int, Any], doing: str, read: _Reader) -> list[Any]:
        patience = Patience(doing, self._limit_for(doing), self._posted_at)
        waiting, answers = {promise: number for number, promise in promises.items()}, {}
        while waiting:
            ready, late = ray.wait([*waiting], num_returns=len(waiting), timeout=_NAP_SECONDS)
            for promise in ready:
                number = waiting.pop(promise)
                answers[number] = read(number, promise, doing)
            if late:
                patience.check(self._workers[waiting[late[0]]])
        return [answers[number] for number in promises]

    def _receive(
        self, calls: Mapping[int, Call], promises: dict[int, Any], read: _Reader
    ) -> list[Any]:
        while True:
            try:
                return self._await(promises, describe(next(iter(calls.values()))), read)
            except SubprocError as error:
                number = self._lose(error)
                promises |= self._post_each({number: calls[number]})

    def _exchange(self, calls: Mapping[int, Call]) -> list[bytes]:
        self._settle()
        self._is_fresh &= next(iter(calls.values())).method in ONLY_LOOKS
        return self._receive(calls, self._post_each(calls), self._answer)

    # All slots together

    def _begin_step(self, ac: Tree) -> None:
        waits = mask_of(NO_SLOTS if self.waiting is None else self.waiting, self.num)
        ac = types_np.copy(ac)  # a new worker may have to be asked later
        calls = {
            number: Call("step_with", (types_np.take(ac, span), waits[span]))
            for number, span in enumerate(self._spans)
        }
        self._settle()
        self._stepping = calls, self._post_each(calls)

    def _settle(self) -> None:
        self._refuse_if_failed()
        if self._stepping:
            steps = self._receive(*self._stepping, self._checked_result)
            for span, step in zip(self._spans, steps):
                put_step(self._arrays.outs[0], span, step)
            self._is_fresh, self._stepping = True, None

    def _look(self) -> Step:
        self._settle()
        if not self._is_fresh:
            calls = dict.fromkeys(range(self.workers), Call("show"))
            self._stepping = calls, self._post_each(calls)
            self._settle()
        return take_step(self._arrays.outs[0], np.arange(self.num))

    # Units

    def _span_of(self, unit: int) -> slice:
        return slice(start := self._turns.starts[unit], start + self._turns.sizes[unit])

    def _begin_units(self, units: Array, tickets: Array) -> None:
        calls = []
        for unit in units.tolist():
            number = int(self._unit_workers[unit])
            ac = types_np.take(self._arrays.ac, self._span_of(unit))
            calls.append((number, Call("step_unit_with", (unit - self._first_units[number], ac))))
        with self._failing_if_interrupted():
            self._stepping_units.update(zip(self._post(calls), units.tolist()))
            self._due[units] = tickets

    def _gather(self, seen: Array, missing: int) -> None:
        if not (promises := [*self._stepping_units]):
            return
        if missing:
            ray.wait(promises, timeout=_NAP_SECONDS)
        for promise in ray.wait(promises, num_returns=len(promises), timeout=0)[0]:
            number = int(self._unit_workers[unit := self._stepping_units[promise]])
            step, self._endings[unit] = self._checked_result(number, promise, "act")
            put_step(self._arrays.outs[0], self._span_of(unit), step)
            self._done[unit] = self._due[unit]
            del self._stepping_units[promise]

    def _pickled_endings(self, unit: int) -> bytes:
        return self._endings[unit]

    # Ending

    def _replace(self, number: int, succession: Succession) -> None:
        self._end_actors([number])
        self._actors[number] = self._new_actor()
        promises = self._post_each({number: Call("succeed", (succession, Call("attach")))})
        (self._places[number],) = self._await(promises, "start-up", self._checked_result)
        # The new worker does again whatever the caller has not yet been given.
        is_own = self._unit_workers == number
        self._stepping_units = {p: u for p, u in self._stepping_units.items() if not is_own[u]}
        self._due[is_own] = self._done[is_own] = 0
        self._dispatch(self._turns.due())

    def _end_actors(self, numbers: Sequence[int]) -> dict[int, Any]:
        """Kill these actors, once they have closed or stalled. Returns the answers that came."""
        promises = self._post_each(dict.fromkeys(numbers, Call("close")))
        late = [*promises.values()]

        def have_closed(seconds: float) -> bool:
            late[:] = ray.wait(late, num_returns=len(late), timeout=seconds)[1]
            return not late

        def effort() -> Effort:
            return _effort_at([at for n, at in self._places.items() if promises.get(n) in late])

        try:
            wait_while_working(have_closed, effort)
        finally:
            for number in numbers:
                ray.kill(self._actors[number])
        return {number: promise for number, promise in promises.items() if promise not in late}

    def close(self) -> None:
        """End the actors, as `PoolEnv.close` does its workers."""
        if not ray.is_initialized():
            return
        self._may_respawn = False
        closed = self._end_actors(range(self.workers))
        if self._failure is not None:
            return
        last_steps = [(int(self._unit_workers[u]), p) for p, u in self._stepping_units.items()]
        last_steps += self._stepping[1].items() if self._stepping else ()
        for worker in self._workers:
            if worker.number not in closed:
                raise worker.killed()
            try:
                for number, promise in last_steps:
                    if number == worker.number:
                        self._checked_result(number, promise, "act")
                self._answer(worker.number, closed[worker.number], "close")
            except SubprocError as error:
                if not self._forgives(error):
                    raise
            else:
                self._checked_result(worker.number, closed[worker.number], "close")


def _effort_at(places: list[_Place]) -> Effort:
    """Of these processes, each measured by a task on its node, since a closing actor is busy."""
    promises = [
        ray.remote(effort_of)
        .options(num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True))
        .remote([pid])
        for node, pid in places
    ]
    efforts = ray.get(ray.wait(promises, num_returns=len(promises), timeout=IDLE_SECONDS)[0])
    return Effort(sum(e.cpu_seconds for e in efforts), sum(e.bytes_written for e in efforts))
