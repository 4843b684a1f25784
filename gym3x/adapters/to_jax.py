"""A batch that steps inside JAX's `jit` and `scan`."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gym3x.adapters.base.driver import Driver
from gym3x.core.storing import store_array
from gym3x.system.extras import needs_extra
from gym3x.types import Tree, multimap
from gym3x.types_np import Array

with needs_extra("jax"):
    import jax
    import jax.numpy as jnp
    from jax.experimental import io_callback
    from jax.experimental.buffer_callback import buffer_callback


class JaxStep(NamedTuple):
    """What one step led to, with a row for every slot."""

    ob: Any
    """To act on next. After an ending it opens the new episode."""
    rew: Any
    terminated: Any
    truncated: Any
    final_ob: Any
    """To bootstrap from: `ob`, but the last observation where an episode ended."""
    outcome: Any
    """+1, 0 or -1 where a game with a winner ended, else NaN."""


class ToJaxEnv:
    """`reset` and `step` for `jit`, `scan` and `while_loop`. The env itself runs on the host.

    Each call returns a handle, which the next step takes. That keeps the steps in order, and a
    handle that is used twice raises, since the env cannot go back. So no `vmap`: set `num`.
    """

    def __init__(self, env: Any) -> None:
        self.env = env
        self._driver = Driver(env, "ToJaxEnv", reads_infos=False)
        inner = self._driver.env
        self.num, self.ob_space, self.ac_space = inner.num, inner.ob_space, inner.ac_space
        self._turn, self._lock = 0, threading.Lock()
        self._ob = multimap(lambda t: _shaped((self.num, *t.shape), t.eltype.dtype), self.ob_space)
        self._jitted_step = jax.jit(self._step)

    def reset(self, seed: Any = None) -> tuple[Any, Tree]:
        """A handle and the observations. Inside `jit`, the seed may be a traced whole number."""
        shapes = _shaped((), np.uint32), self._ob
        if isinstance(seed, jax.Array):
            return _on_host(self._reset_into, shapes, seed)
        return _on_host(functools.partial(self._reset_into, seed=seed), shapes)

    def step(self, handle: Any, ac: Tree) -> tuple[Any, JaxStep]:
        """The next handle and the step's results, in the order that `scan` wants them."""
        return self._jitted_step(handle, ac)  # type: ignore[no-any-return]

    def close(self) -> None:
        with self._lock:
            self._driver.env.close()

    def _step(self, handle: Any, ac: Tree) -> tuple[Any, JaxStep]:
        number, flag = _shaped((self.num,), np.float32), _shaped((self.num,), bool)
        shapes = _shaped((), np.uint32), JaxStep(self._ob, number, flag, flag, self._ob, number)
        handle, step = _on_host(self._step_into, shapes, handle, ac)
        done = step.terminated | step.truncated

        def fill(final: Any, ob: Any) -> Any:
            return jnp.where(done.reshape(-1, *[1] * (ob.ndim - 1)), final, ob)

        # The host writes only the ended rows, and XLA drops this if nothing reads the result.
        return handle, step._replace(final_ob=multimap(fill, step.final_ob, step.ob))

    def _reset_into(self, out: tuple[Array, Tree], seed: Any) -> None:
        with self._lock:
            seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
            _copy(out[1], self._driver.reset(seed))
            out[0][...] = self._next_turn()

    def _step_into(self, out: tuple[Array, JaxStep], handle: Array, ac: Tree) -> None:
        with self._lock:
            if handle != self._turn:
                raise ValueError(
                    "this handle is out of date: give each step the one from the last step or "
                    "reset, since the env cannot go back"
                )
            transition = self._driver.step(ac)
            out[0][...] = self._next_turn()
        step, endings = out[1], transition.endings
        _copy(step.ob, transition.ob)
        step.rew[:] = transition.rew
        step.terminated[:], step.truncated[:], step.outcome[:] = False, False, np.nan
        if endings:
            slots = endings.slots
            step.terminated[slots], step.truncated[slots] = ~endings.truncated, endings.truncated
            step.outcome[slots] = endings.outcome
            multimap(lambda to, rows: to.__setitem__(slots, rows), step.final_ob, endings.final_ob)

    def _next_turn(self) -> int:
        self._turn = (self._turn + 1) % 2**32
        return self._turn


def _shaped(shape: tuple[int, ...], dtype: Any) -> Any:
    """Unless JAX is told to use 64 bits, it narrows them to 32."""
    return jax.ShapeDtypeStruct(shape, jax.dtypes.canonicalize_dtype(dtype))


def _copy(out: Tree, ob: Tree) -> None:
    multimap(lambda to, values: store_array(to, values, "an observation, in JAX's dtype,"), out, ob)


def _on_host(fill: Callable[..., None], shapes: Any, *arguments: Any) -> tuple[Any, Any]:
    """Arrays of these shapes, once `fill(arrays, *arguments)` has run on NumPy's."""

    def in_place(_: Any, *buffers: Any) -> None:
        fill(*jax.tree.map(np.asarray, buffers))

    def by_copy(*given: Any) -> Any:
        out = jax.tree.map(lambda like: np.empty(like.shape, like.dtype), shapes)
        fill(out, *jax.tree.map(np.asarray, given))
        return out

    if jax.default_backend() == "cpu":  # where NumPy can write to XLA's buffers, which is faster
        return tuple(buffer_callback(in_place, shapes, has_side_effect=True)(*arguments))
    return tuple(io_callback(by_copy, shapes, *arguments))
