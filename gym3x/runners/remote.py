"""What the envs that run in other processes share: starting, calls, failing and respawning."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from gym3x import types_np
from gym3x.core.checkpoints import Piece
from gym3x.core.env import Step
from gym3x.core.options import finite_number, whole_number
from gym3x.core.slots import NO_SLOTS, chosen_slots, mask_of
from gym3x.runners.failures import Failure, SubprocError, Worker
from gym3x.runners.respawning import Succession, fresh_seed
from gym3x.runners.split import Call, Facts, SplitEnv, even_shares
from gym3x.runners.turns import take_step
from gym3x.types import Tree
from gym3x.types_np import Array

EnvFn = Callable[..., Any]
_SHORTEST_START_LIMIT = 60.0
ONLY_LOOKS = (
    "get_info_columns", "get_endings", "get_outcomes", "get_seeds", "render", "_save", "swap_log",
)  # fmt: skip
_REFUSABLE = ("callmethod", "_ask_layers", "_load", *ONLY_LOOKS)


class RemoteEnv(SplitEnv):
    """After a failure the env is either unchanged and usable, or refuses every call but `close`.

    Threads that share it take turns, by `_lock`. A subclass carries the messages. Whenever it
    finds a worker at fault it calls `_lose`, and if that returns, asks the new worker the same.
    """

    waits_natively = gives_arrays_away = True
    losses: list[SubprocError]
    """Why each worker that `respawn` made up for was lost."""

    # What a subclass defines

    def _attach(self) -> None:
        """Give the workers their arrays."""
        raise NotImplementedError

    def _exchange(self, calls: Mapping[int, Call]) -> list[bytes]:
        """Make each call on the worker with that number, and return the pickled answers."""
        raise NotImplementedError

    def _begin_step(self, ac: Tree) -> None:
        """Have every slot step but those in `self.waiting`, without waiting for the result."""
        raise NotImplementedError

    def _look(self) -> Step:
        """The present step, in arrays that no later step changes."""
        raise NotImplementedError

    def _replace(self, number: int, succession: Succession) -> None:
        """End a worker and start another, or raise `SubprocError`."""
        raise NotImplementedError

    # Starting

    def _plan(
        self,
        env_fns: Iterable[EnvFn],
        workers: int | None,
        timeout: float | None,
        start_timeout: float | None,
        respawn: int,
    ) -> None:
        """Share the functions out, before any worker starts. `None` gives each its own worker."""
        if callable(env_fns) or not (pickled := [*map(_pickle_env_fn, enumerate(env_fns))]):
            raise TypeError("env_fns must be a list of one or more functions that each make an env")
        self.workers = min(workers or len(pickled), len(pickled))
        shares = even_shares(len(pickled), self.workers)
        self._workers = [Worker(number, share) for number, share in enumerate(shares)]
        self._env_fns = [{env_id: pickled[env_id] for env_id in share} for share in shares]
        self._timeout = None if timeout is None else finite_number("timeout", timeout, 1e-3)
        if start_timeout is not None:
            start_timeout = finite_number("start_timeout", start_timeout, 1e-3)
        elif self._timeout is not None:
            start_timeout = max(_SHORTEST_START_LIMIT, 10 * self._timeout)
        self._start_timeout = start_timeout
        self._respawn, self.losses = whole_number("respawn", respawn), []
        self._may_respawn = False  # until it has started, and once it is closing
        self._last: Step | None = None  # with `respawn`: each slot's last step that arrived
        self._last_is_old = False
        self._is_plain = True  # neither `respawn` nor first-ready stepping has books to keep
        self._failure: SubprocError | None = None
        self._lock = threading.RLock()

    def _build(self, serially: bool) -> None:
        calls = {number: Call("build", (own,)) for number, own in enumerate(self._env_fns)}
        batches = [dict([item]) for item in calls.items()] if serially else [calls]
        self._facts: list[list[Facts]] = [own for batch in batches for own in self._ask(batch)]
        # Join the envs one by one first, so that a mismatch names its env.
        SplitEnv([own for facts in self._facts for own in facts])
        shares = [
            facts[0]._replace(
                num=sum(own.num for own in facts),
                can_restart=all(own.can_restart for own in facts),
            )
            for facts in self._facts
        ]
        super().__init__(shares, "worker")
        self._workers = [
            worker._replace(slots=range(span.start, span.stop))
            for worker, span in zip(self._workers, self._spans)
        ]
        self._attach()
        if self._respawn:
            self._world_seeds[:], self._last = self.get_seeds(), self._look()
            self._may_respawn, self._is_plain = True, False
        else:
            self._env_fns.clear()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} lives in other processes, so use save_checkpoint to copy it")

    # Calls

    def act(self, ac: Tree) -> None:
        ac = self._check_action(ac)
        with self._lock:
            if not self._is_plain:
                self._prepare_to_act()
            self._begin_step(ac)

    def observe(self) -> Step:
        with self._lock:
            if not self._is_plain:
                self._catch_up()
                if self._last is not None:
                    return take_step(self._last, np.arange(self.num))
            return self._look()

    def restart(self, slots: ArrayLike | None = None, seed: int | None = None) -> None:
        with self._lock:
            super().restart(slots, seed)
            self._began_anew(chosen_slots(self, slots))

    def set_state(self, *states: Any, **named: Any) -> Any:
        with self._lock:
            result = super().set_state(*states, **named)
            self._began_anew(np.arange(self.num))
            return result

    def _load(self, pieces: list[Piece], commit: bool) -> None:
        with self._lock:
            super()._load(pieces, commit)
            if commit:
                self._began_anew(np.arange(self.num))
                self._world_seeds[:], self._began_without_ending = self.get_seeds(), np.True_

    def _ask(self, calls: Mapping[int, Call]) -> list[Any]:
        if not calls:
            return []
        with self._lock:
            self._catch_up()
            self._last_is_old |= next(iter(calls.values())).method not in ONLY_LOOKS
            answers = zip(calls.items(), self._exchange(calls))
            return [self._result(number, call, answer) for (number, call), answer in answers]

    def _result(self, number: int, call: Call, answer: bytes) -> Any:
        while isinstance(result := unpickled(answer, call.method), Failure):
            error = result.as_error(self._workers[number], call.method in _REFUSABLE)
            if call.method in _REFUSABLE:
                raise error
            self._lose(error)
            (answer,) = self._exchange({number: call})
        return result

    def _catch_up(self) -> None:
        """Before any call that is about the whole batch."""
        self._refuse_if_failed()
        if self._last is not None and self._last_is_old:
            self._last, self._last_is_old = self._look(), False

    def _prepare_to_act(self) -> None:
        self._catch_up()
        waiting = NO_SLOTS if self.waiting is None else self.waiting
        self._last_is_old, self._began_without_ending = True, mask_of(waiting, self.num)

    def _began_anew(self, slots: Array) -> None:
        """These slots were restarted or loaded."""
        if self._last is not None:  # in case their worker is lost before the next look
            self._last[0][slots], self._last[2][slots] = 0, True

    # Failing

    def _limit_for(self, doing: str) -> float | None:
        return self._start_timeout if doing == "start-up" else self._timeout

    def _refuse_if_failed(self) -> None:
        if (failure := self._failure) is not None:
            message = f"this {type(self).__name__} can only be closed, since {failure}"
            raise SubprocError(message, failure.worker, failure.slots) from failure.__cause__

    def _lose(self, error: SubprocError) -> int:
        """Replace the worker that `error` names and return its number, or else raise `error`."""
        number = error.worker
        while self._may_respawn and number is not None and self._forgives(error):
            self._failure = SubprocError(f"replacing worker {number} was interrupted")
            try:
                self._replace(number, self._succession(number))
            except SubprocError as next_error:
                error = next_error
            else:
                self._failure = None
                return number
        self._failure = error
        raise error

    def _forgives(self, error: SubprocError) -> bool:
        """Count and log a loss, if `respawn` allows one more."""
        if len(self.losses) >= self._respawn:
            return False
        self.losses.append(error.with_traceback(None))
        logging.getLogger("gym3x").warning(
            "gym3x: %s. Its episodes are cut short; this is loss %d of the %d allowed.%s",
            *(error, len(self.losses), self._respawn, error.__cause__ or ""),
        )
        return True

    def _succession(self, number: int) -> Succession:
        assert self._last is not None
        span = self._spans[number]
        worlds = slice(span.start // self.group_size, span.stop // self.group_size)
        self._world_seeds[worlds] = seeds = [*map(fresh_seed, self._world_seeds[worlds].tolist())]
        has_ended = (self._last[2] & ~self._began_without_ending)[span]
        last = tuple(map(types_np.copy, take_step(self._last, span)))
        return Succession(self._env_fns[number], self._facts[number], seeds, last, has_ended)


def unpickled(answer: bytes, method: str) -> Any:
    """A worker's result, or a `Failure`."""
    try:
        return pickle.loads(answer)
    except Exception as error:
        return Failure.of(error, f"{method}, whose result cannot be unpickled")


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
