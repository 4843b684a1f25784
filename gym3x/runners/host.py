"""The envs inside one worker, whatever carries its messages."""

import functools
import inspect
import pickle
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import cloudpickle

from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.core.infos import InfoRows, Infos
from gym3x.runners.concat import ConcatEnv
from gym3x.runners.failures import Failure
from gym3x.runners.split import Call, Facts

_CALLERS_NAMES = {
    "build": "start-up",
    "step": "act",
    "get_info_columns": "get_info",
    "_save": "save_checkpoint",
    "_load": "load_checkpoint",
    "_ask_layers": "an attribute",
}


class Host:
    def __init__(self) -> None:
        self.parts: list[Env] = []
        self._open = ExitStack()

    def build(self, env_fns: dict[int, bytes]) -> list[Facts]:
        """Make envs from pickled functions, keyed by their `env_id`."""
        for env_id, pickled in env_fns.items():
            env_fn = pickle.loads(pickled)
            made = env_fn(env_id=env_id) if _takes_env_id(env_fn) else env_fn()
            self.parts.append(self._open.enter_context(as_env(made)))
        return [Facts.of(part) for part in self.parts]

    @functools.cached_property
    def env(self) -> Env:
        return self.parts[0] if len(self.parts) == 1 else ConcatEnv(self.parts)

    def close(self) -> None:
        self._open.close()

    def answer(self, request: bytes) -> bytes:
        """Make a pickled `Call`, on the host if it has that method and else on its env.

        The answer is the pickled result, or a pickled `Failure`.
        """
        doing = "reading a request"
        try:
            call: Call = pickle.loads(request)
            doing = describe(call)
            result = call.on(self if hasattr(self, call.method) else self.env)
            try:
                return bytes(cloudpickle.dumps(result))
            except Exception as error:
                if isinstance(result, Endings):  # an odd info must not cost the rest of an ending
                    infos = map(_as_travelling, (result.final_info, result.first_info))
                    return bytes(cloudpickle.dumps(result.with_infos(*infos)))
                raise TypeError(
                    f"{_unpicklable_part(call, result)} cannot be pickled: {error}"
                ) from error
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            return pickle.dumps(Failure.of(error, doing))


def describe(call: Call) -> str:
    if call.method == "callmethod":
        return f"callmethod({call.args[0]!r})"
    return _CALLERS_NAMES.get(call.method, call.method)


def _takes_env_id(env_fn: Callable[..., Any]) -> bool:
    is_bound = "env_id" in getattr(env_fn, "keywords", {})  # a functools.partial
    return "env_id" in inspect.signature(env_fn).parameters and not is_bound


def _travels(value: Any) -> bool:
    try:
        cloudpickle.dumps(value)
    except Exception:
        return False
    return True


def _as_travelling(infos: InfoRows) -> Infos:
    return [{k: v if _travels(v) else repr(v) for k, v in info.items()} for info in infos]


def _unpicklable_part(call: Call, result: Any) -> str:
    columns = result if call.method == "get_info_columns" else {}
    return next((f"info[{key!r}]" for key in columns if not _travels(columns[key])), "the result")
