"""A pool's worker process."""

import faulthandler
import os
import pickle
import signal
import socket
import sys
from typing import IO, Any, NamedTuple

from gym3x import types_np
from gym3x.core.env import Env, Step
from gym3x.core.slots import NO_SLOTS
from gym3x.core.storing import observe_into
from gym3x.runners.failures import Failure
from gym3x.runners.host import Host
from gym3x.runners.pool import signals, system
from gym3x.runners.pool.banks import Layout
from gym3x.runners.pool.signals import (
    BANK,
    CLOSING,
    DONE,
    FAILED,
    KIND,
    ORDER,
    POOL_ASLEEP,
    WORKER_ASLEEP,
)
from gym3x.runners.pool.watching import Watcher
from gym3x.types import Tree
from gym3x.types_np import Array

_WATCH_SECONDS = 300e-6  # for the next order, before sleeping


class Stopped(BaseException):
    """The pool is closing and will not wait for this step."""


class _Share(NamedTuple):
    """One env, and its rows of the shared arrays."""

    env: Env
    ac: Tree
    waits: Array
    outs: list[Step]
    """For each bank."""
    writes_itself: bool


class SharingHost(Host):
    """A host whose envs take their actions from shared memory and put their steps there."""

    def __init__(self, arrays_file: IO[bytes]) -> None:
        super().__init__()
        self._arrays_file = arrays_file
        self._shares: list[_Share] = []

    def attach(self, layout: Layout, start: int) -> None:
        rew, first, waits, actions, banks = layout.map(self._arrays_file)
        for part in self.parts:
            span = slice(start, start := start + part.num)
            obs = [types_np.take(layout.view(layout.ob_space, bank), span) for bank in banks]
            outs = [(rew[span], ob, first[span]) for ob in obs]
            # Any other part may step in the background, so all of those act before one is read.
            writes_itself = type(part)._act_into is not Env._act_into
            ac = types_np.take(actions, span)
            self._shares.append(_Share(part, ac, waits[span], outs, writes_itself))

    def step(self, bank: int, some_wait: bool) -> None:
        for env, ac, waits, outs, writes_itself in self._shares:
            waiting = waits.nonzero()[0] if some_wait else NO_SLOTS
            if writes_itself:
                env._act_into(ac, waiting, outs[bank])
            else:
                env._act_except(types_np.copy(ac), waiting)
        for env, _, _, outs, writes_itself in self._shares:
            if not writes_itself:
                observe_into(env, *outs[bank])

    def look(self, bank: int) -> None:
        for share in self._shares:
            observe_into(share.env, *share.outs[bank])


def main(index: int, bell_number: int, *file_numbers: int) -> None:
    system.die_with_parent()
    faulthandler.enable()  # a crash in compiled code prints where it happened
    counters_file, arrays_file, mailbox = map(system.inherited_file, file_numbers)
    bell = socket.socket(fileno=bell_number)
    bell.set_inheritable(False)
    orders = signals.map_counters(counters_file)
    own, host = signals.Link(orders, index, bell, mailbox), SharingHost(arrays_file)

    def stop(*_: Any) -> None:
        if orders[CLOSING]:
            raise Stopped
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # not from the pool, which must see a death
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, stop)
    try:
        _serve(orders, own, host)
    except Stopped:
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        own.row[signals.WORKER_CLOSING] = 1
        try:
            host.close()
        except BaseException as error:
            _report(own, error, "close")
        for file in (own, counters_file, arrays_file):
            file.close()


def _serve(orders: memoryview, own: signals.Link, host: SharingHost) -> None:
    row, done, watcher = own.row, 0, Watcher(_WATCH_SECONDS)
    while _await_order(orders, own, done, watcher):
        done, kind = orders[ORDER], orders[KIND]
        if kind == signals.MAIL:
            if request := own.read():
                own.write(host.answer(request))
                sys.stdout.flush()
        else:
            try:
                if kind == signals.OBSERVE:
                    host.look(orders[BANK])
                else:
                    host.step(orders[BANK], kind == signals.STEP_EXCEPT)
            except Stopped:
                raise
            except BaseException as error:  # sys.exit too
                _report(own, error, "observe" if kind == signals.OBSERVE else "act")
        own.fence()
        row[DONE] = done
        own.fence()
        if row[POOL_ASLEEP]:
            own.ring()


def _await_order(orders: memoryview, own: signals.Link, done: int, watcher: Watcher) -> bool:
    """False means that the pool is closing or gone."""
    while orders[ORDER] == done and not watcher.sees(orders, ORDER, done):
        own.row[WORKER_ASLEEP] = 1
        own.fence()
        if orders[ORDER] == done and (orders[CLOSING] or not own.sleep(None)):
            return False
        own.row[WORKER_ASLEEP] = 0
    own.fence()
    return True


def _report(own: signals.Link, error: BaseException, doing: str) -> None:
    if not own.row[FAILED]:
        own.write(pickle.dumps(Failure.of(error, doing)))
        own.row[FAILED] = 1
