"""Envs on Ray actors, across machines."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

import cloudpickle
import numpy as np

from gym3x import types_np
from gym3x.core.env import Step
from gym3x.core.slots import NO_SLOTS, slots_within
from gym3x.core.storing import observe_into
from gym3x.runners.closing import IDLE_SECONDS, Effort, effort_of, wait_while_working
from gym3x.runners.failures import Patience, SubprocError, killed
from gym3x.runners.host import Host, describe
from gym3x.runners.remote import ONLY_LOOKS, EnvFn, RemoteEnv
from gym3x.runners.split import Call
from gym3x.system.extras import needs_extra
from gym3x.types import Tree
from gym3x.types_np import Array

with needs_extra("ray"):
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

_NAP_SECONDS = 0.2


class _SteppingHost(Host):
    def look(self) -> Step:
        num = self.env.num
        step = (
            np.empty(num, np.float32),
            types_np.zeros(self.env.ob_space, (num,)),
            np.empty(num, bool),
        )
        observe_into(self.env, *step)
        return step

    def step(self, ac: Tree, waiting: Array) -> Step:
        self.env._act_except(ac, waiting)
        return self.look()

    def whereabouts(self) -> tuple[str, int]:
        return ray.get_runtime_context().get_node_id(), os.getpid()


class RayEnv(RemoteEnv):
    """As `PoolEnv`, with each env on a Ray actor of its own, anywhere in the cluster.

    Call `ray.init` first. `actor_options` go to Ray, such as `{"num_gpus": 1}`. By default actors
    are spread over the nodes and reserve no CPU, so there may be more of them than cores.
    """

    waits_natively = True

    def __init__(
        self,
        env_fns: Iterable[EnvFn],
        timeout: float | None = None,
        start_serially: bool = False,
        start_timeout: float | None = None,
        actor_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._plan(env_fns, None, timeout, start_timeout)
        if not ray.is_initialized():
            raise RuntimeError("RayEnv needs a cluster: call ray.init() first")
        options = {"num_cpus": 0, "scheduling_strategy": "SPREAD", **(actor_options or {})}
        actor: Any = ray.remote(_SteppingHost)
        self._actors = [actor.options(**options).remote() for _ in range(self.workers)]
        self._stepping: tuple[dict[int, Call], dict[int, Any]] | None = None
        self._steps: list[Step] | None = None
        self._whereabouts: list[tuple[str, int]] = []
        try:
            self._build(start_serially)
            self._whereabouts = self._ask_all("whereabouts")
        except BaseException:
            self._end_actors()
            raise

    def _send(self, calls: Mapping[int, Call]) -> dict[int, Any]:
        requests = {index: cloudpickle.dumps(call) for index, call in calls.items()}
        self._sent_at, promises = time.monotonic(), {}
        try:
            for index, request in requests.items():
                promises[index] = self._actors[index].answer.remote(request)
        except KeyboardInterrupt:
            self._failure = SubprocError("Ctrl-C came when only some workers had been called")
            raise
        return promises

    def _receive(self, calls: Mapping[int, Call], promises: Mapping[int, Any]) -> list[Any]:
        doing = describe(next(iter(calls.values())))
        patience = Patience(doing, self._limit_for(doing), self._sent_at)
        waiting, answers = {promise: index for index, promise in promises.items()}, {}
        try:
            while waiting:
                ready, late = ray.wait([*waiting], num_returns=len(waiting), timeout=_NAP_SECONDS)
                for promise in ready:
                    index = waiting.pop(promise)
                    try:
                        answers[index] = ray.get(promise)
                    except ray.exceptions.RayError as error:
                        lost = f"{self._names[index]} was lost during {doing}: {error}"
                        raise SubprocError(lost) from error
                if late:
                    patience.check(self._names[waiting[late[0]]])
        except SubprocError as error:
            self._failure = error
            raise
        return self._results(calls, (answers[index] for index in calls))

    def _settle(self) -> None:
        self._refuse_if_failed()
        if self._stepping:
            self._steps = self._receive(*self._stepping)
            self._stepping = None

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        with self._lock:
            self._settle()
            if any(call.method not in ONLY_LOOKS for call in calls.values()):
                self._steps = None
            return self._receive(calls, self._send(calls)) if calls else []

    def act(self, ac: Tree) -> None:
        ac, waiting = self._check_action(ac), NO_SLOTS if self.waiting is None else self.waiting
        calls = {
            index: Call("step", (types_np.take(ac, span), slots_within(waiting, span)))
            for index, span in enumerate(self._spans)
        }
        with self._lock:
            self._settle()
            self._steps = None
            self._stepping = calls, self._send(calls)

    def observe(self) -> Step:
        with self._lock:
            self._settle()
            self._steps = self._steps or self._ask_all("look")
            rews, obs, firsts = zip(*self._steps)
        return np.concatenate(rews), types_np.concat(obs), np.concatenate(firsts)

    def _end_actors(self) -> dict[int, Any]:
        """Kill the actors, once they have closed or stalled. Returns the answers that came."""
        promises = self._send(dict.fromkeys(range(self.workers), Call("close")))
        late = [*promises.values()]

        def have_closed(seconds: float) -> bool:
            late[:] = ray.wait(late, num_returns=len(late), timeout=seconds)[1]
            return not late

        def effort() -> Effort:
            places = [place for n, place in enumerate(self._whereabouts) if promises[n] in late]
            return _effort_at(places)

        try:
            wait_while_working(have_closed, effort)
        finally:
            for actor in self._actors:
                ray.kill(actor)
        return {index: promise for index, promise in promises.items() if promise not in late}

    def close(self) -> None:
        """End the actors, as `PoolEnv.close` does its workers."""
        if not ray.is_initialized():
            return
        closed = self._end_actors()
        if self._failure is None and closed:
            if self._stepping:
                calls, promises = self._stepping
                self._receive({n: calls[n] for n in closed}, {n: promises[n] for n in closed})
            self._receive(dict.fromkeys(closed, Call("close")), closed)
        if self._failure is None and len(closed) < self.workers:
            raise killed(self._names[min({*range(self.workers)} - {*closed})])


def _effort_at(places: list[tuple[str, int]]) -> Effort:
    """Of these processes, each measured by a task on its node, since a closing actor is busy."""
    promises = [
        ray.remote(effort_of)
        .options(num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=True))
        .remote([pid])
        for node, pid in places
    ]
    efforts = ray.get(ray.wait(promises, num_returns=len(promises), timeout=IDLE_SECONDS)[0])
    return Effort(sum(e.cpu_seconds for e in efforts), sum(e.bytes_written for e in efforts))
