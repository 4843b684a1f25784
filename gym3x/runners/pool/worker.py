"""A pool's worker process."""

import faulthandler
import os
import pickle
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from gym3x.runners.failures import Failure
from gym3x.runners.host import Host
from gym3x.runners.pool import signals, system
from gym3x.runners.pool.banks import Layout, Tickets
from gym3x.runners.pool.signals import (
    BANK,
    DONE,
    FAILED,
    KIND,
    MUST_CLOSE,
    ORDER,
    POOL_ASLEEP,
    RING_AT,
    SENDS,
    SLOTS_STEPPED,
    SUCCEEDING,
    WORKER_ASLEEP,
)
from gym3x.runners.pool.system import fence, keep_order
from gym3x.runners.pool.watching import Watcher

_WATCH_SECONDS = 300e-6  # for the next order, before sleeping


class Stopped(BaseException):
    """The pool is closing and will not wait for this step."""


class SharingHost(Host):
    """A host whose arrays are in shared memory."""

    def __init__(self, arrays_file: IO[bytes]) -> None:
        super().__init__()
        self._arrays_file = arrays_file

    def attach(self, layout: Layout, first_slot: int, first_unit: int) -> None:
        arrays, tickets, _ = layout.map(self._arrays_file)
        self.use(arrays.rows(slice(first_slot, first_slot + self.env.num)))
        self.tickets = Tickets(*(row[first_unit:][: len(self._units)] for row in tickets))
        self.sizes = self.unit_sizes()
        self.stepped_at = [0.0] * len(self._units)  # so that units sent together keep their order


def main(bell_line: str, index: int, *file_numbers: int) -> None:
    system.die_with_parent()
    faulthandler.enable()  # a crash in compiled code prints where it happened
    counters_file, arrays_file, mailbox, shelf = map(system.inherited_file, file_numbers)
    bell = system.inherited_socket(bell_line)
    orders = signals.map_counters(counters_file)
    own, host = signals.Link(orders, index, bell, mailbox, shelf), SharingHost(arrays_file)

    def stop(*_: Any) -> None:
        if own.row[MUST_CLOSE]:
            raise Stopped
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # not from the pool, which must see a death
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, stop)
    try:
        if not own.row[SUCCEEDING] or _succeed(own, host):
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


def _succeed(own: signals.Link, host: SharingHost) -> bool:
    """Take a lost worker's place, and then find the mail that it had not answered."""
    succession, attach, mail = pickle.loads(own.read())
    with _reporting(own, "start-up"):
        host.succeed(succession, attach)
        own.write(mail)
        keep_order()
        own.row[SUCCEEDING] = 0
    own.ring()
    return not own.row[FAILED]


def _serve(orders: memoryview, own: signals.Link, host: SharingHost) -> None:
    """Until the pool is closing or gone."""
    row, watcher = own.row, Watcher(_WATCH_SECONDS)
    done, sends, in_lockstep = row[DONE], 0, True
    while True:
        if orders[ORDER] != done or (in_lockstep and watcher.sees(orders, ORDER, done)):
            keep_order()
            done, kind, in_lockstep = orders[ORDER], orders[KIND], True
            try:
                if kind <= signals.STEP_EXCEPT:
                    host.step(orders[BANK], kind == signals.STEP_EXCEPT)
                elif kind == signals.OBSERVE:
                    host.look(orders[BANK])
                elif request := own.read():
                    own.write(host.answer(request))
                    sys.stdout.flush()
            except Stopped:
                raise
            except BaseException as error:  # sys.exit too
                _report(own, error, "act" if kind <= signals.STEP_EXCEPT else "observe")
            keep_order()
            row[DONE] = done
            fence()
            if row[POOL_ASLEEP]:
                own.ring()
        elif row[SENDS] != sends:
            sends, in_lockstep = row[SENDS], False
            if not row[FAILED]:
                with _reporting(own, "act"):
                    _step_due_units(orders, own, host)
        else:
            row[WORKER_ASLEEP] = 1
            fence()
            is_idle = orders[ORDER] == done and row[SENDS] == sends
            if is_idle and (row[MUST_CLOSE] or not own.sleep(None)):
                return
            row[WORKER_ASLEEP] = 0
            in_lockstep &= row[SENDS] == sends


def _step_due_units(orders: memoryview, own: signals.Link, host: SharingHost) -> None:
    """Oldest first, and each is the pool's to take as soon as it is done."""
    due, done, endings_at, endings_size = host.tickets
    units = (due > done).nonzero()[0]
    keep_order()
    queue = [(int(due[unit]), host.stepped_at[unit], unit) for unit in units.tolist()]
    for ticket, _, unit in sorted(queue):
        host.stepped_at[unit] = time.perf_counter()
        if endings := host.step_unit(unit):
            endings_at[unit] = own.shelf.put(unit, endings)
        endings_size[unit] = len(endings)
        keep_order()
        done[unit] = ticket
        keep_order()
        own.row[SLOTS_STEPPED] += host.sizes[unit]
        fence()
        if orders[RING_AT] and signals.slots_stepped(orders) >= orders[RING_AT]:
            own.ring()


@contextmanager
def _reporting(own: signals.Link, doing: str) -> Iterator[None]:
    try:
        yield
    except Stopped:
        raise
    except BaseException as error:
        _report(own, error, doing)


def _report(own: signals.Link, error: BaseException, doing: str) -> None:
    if not own.row[FAILED]:
        own.write(pickle.dumps(Failure.of(error, doing)))
        own.row[FAILED] = signals.IN_CLOSE if doing == "close" else signals.IN_WORK
