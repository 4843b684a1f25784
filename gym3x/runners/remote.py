"""What the envs that run in other processes share: starting, naming workers, and failing."""

import pickle
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import cloudpickle

from gym3x.core.options import finite_number
from gym3x.runners.failures import Failure, SubprocError
from gym3x.runners.split import Call, Facts, SplitEnv, even_shares

EnvFn = Callable[..., Any]
_SHORTEST_START_LIMIT = 60.0
ONLY_LOOKS = ("get_info_columns", "get_endings", "get_outcomes", "get_seeds", "render", "_save")
_REFUSABLE = ("callmethod", "_ask_layers", "_load", *ONLY_LOOKS)


class RemoteEnv(SplitEnv):
    """After a failure the env is either unchanged and usable, or refuses every call but `close`.

    Threads that share it take turns, by `_lock`.
    """

    gives_arrays_away = True

    def _plan(
        self,
        env_fns: Iterable[EnvFn],
        workers: int | None,
        timeout: float | None,
        start_timeout: float | None,
    ) -> None:
        """Share the functions out, before any worker starts. `None` gives each its own worker."""
        if callable(env_fns) or not (pickled := [*map(_pickle_env_fn, enumerate(env_fns))]):
            raise TypeError("env_fns must be a list of one or more functions that each make an env")
        self.workers = min(workers or len(pickled), len(pickled))
        self._shares = [
            {env_id: pickled[env_id] for env_id in share}
            for share in even_shares(len(pickled), self.workers)
        ]
        self._names = [_name(n, "env", min(s), max(s)) for n, s in enumerate(self._shares)]
        self._timeout = None if timeout is None else finite_number("timeout", timeout, 1e-3)
        if start_timeout is not None:
            start_timeout = finite_number("start_timeout", start_timeout, 1e-3)
        elif self._timeout is not None:
            start_timeout = max(_SHORTEST_START_LIMIT, 10 * self._timeout)
        self._start_timeout = start_timeout
        self._failure: SubprocError | None = None
        self._lock = threading.RLock()

    def _build(self, serially: bool) -> None:
        calls = {index: Call("build", (share,)) for index, share in enumerate(self._shares)}
        batches = [dict([item]) for item in calls.items()] if serially else [calls]
        built: list[list[Facts]] = [facts for batch in batches for facts in self._ask(batch)]
        # Join the envs one by one first, so that a mismatch names its env.
        SplitEnv([own for facts in built for own in facts])
        shares = [
            facts[0]._replace(
                num=sum(own.num for own in facts),
                can_restart=all(own.can_restart for own in facts),
            )
            for facts in built
        ]
        super().__init__(shares, "worker")
        self._names = [_name(n, "slot", s.start, s.stop - 1) for n, s in enumerate(self._spans)]
        self._shares.clear()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} lives in other processes, so use save_checkpoint to copy it")

    def _limit_for(self, doing: str) -> float | None:
        return self._start_timeout if doing == "start-up" else self._timeout

    def _refuse_if_failed(self) -> None:
        if self._failure is not None:
            raise SubprocError(
                f"this {type(self).__name__} can only be closed, since {self._failure}"
            ) from self._failure.__cause__

    def _results(self, calls: Mapping[int, Call], answers: Iterable[bytes]) -> list[Any]:
        """Unpickle the workers' answers, raising the first failure among them."""
        results = []
        for (index, call), answer in zip(calls.items(), answers):
            try:
                result = pickle.loads(answer)
            except Exception as error:
                result = Failure.of(error, f"{call.method}, whose result cannot be unpickled")
            if isinstance(result, Failure):
                is_refusal = call.method in _REFUSABLE
                failure = result.as_error(self._names[index], is_refusal)
                if not is_refusal:
                    self._failure = failure
                raise failure
            results.append(result)
        return results


def _pickle_env_fn(numbered: tuple[int, EnvFn]) -> bytes:
    index, env_fn = numbered
    if not callable(env_fn):
        raise TypeError(f"env_fns[{index}] must be a function that makes an env, not {env_fn!r}")
    try:
        return bytes(cloudpickle.dumps(env_fn))
    except Exception as error:
        raise TypeError(
            f"env_fns[{index}] cannot be sent to a worker ({error}); make whatever cannot be "
            "pickled inside the function"
        ) from error


def _name(index: int, unit: str, first: int, last: int) -> str:
    return (
        f"worker {index} ({unit} {first})"
        if first == last
        else f"worker {index} ({unit}s {first}-{last})"
    )
