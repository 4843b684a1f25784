"""A pool's worker process."""

import faulthandler
import os
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from gym3x import types_np
from gym3x.core.env import Env
from gym3x.core.shortcuts import find_shortcut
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

_WATCH_SECONDS = 300e-6  # for the next order, before sleeping


class Stopped(BaseException):
    """The pool is closing and will not wait for this step."""


class SharingHost(Host):
    """A host whose envs take their actions from shared memory and put their steps there."""

    def __init__(self, arrays_file: IO[bytes]) -> None:
        super().__init__()
        self._arrays_file = arrays_file
        self.acts: list[Callable[[], None]] = []
        self.observers: list[list[Callable[[], None]]] = []
        """[bank][part]"""
        self.finishers: list[list[Callable[[], None]]] = []
        """[bank][part]: what follows `acts` in a step. For some parts it is the whole step."""

    def attach(self, layout: Layout, start: int) -> None:
        rew, first, actions, banks = layout.map(self._arrays_file)
        self.observers, self.finishers = [[] for _ in banks], [[] for _ in banks]
        for part in self.parts:
            span = slice(start, start := start + part.num)
            ac, step_into = types_np.take(actions, span), find_shortcut(part.act, part.observe)
            if not step_into:
                self.acts.append(partial(_act_on_copy, part, ac))
            for observers, finishers, bank in zip(self.observers, self.finishers, banks):
                ob = types_np.take(layout.view(layout.ob_space, bank), span)
                step = rew[span], ob, first[span]
                observers.append(partial(observe_into, part, *step))
                finishers.append(partial(step_into, ac, *step) if step_into else observers[-1])


def _act_on_copy(env: Env, ac: Tree) -> None:
    env.act(types_np.copy(ac))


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
                if kind == signals.STEP:
                    for act in host.acts:
                        act()
                writers = host.finishers if kind == signals.STEP else host.observers
                for write in writers[orders[BANK]]:
                    write()
            except Stopped:
                raise
            except BaseException as error:  # sys.exit too
                _report(own, error, "act" if kind == signals.STEP else "observe")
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
