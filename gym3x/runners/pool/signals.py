"""How a pool and a worker signal each other.

The truth is in shared counters: the pool raises ORDER, and a worker copies it to its DONE when it
has finished. Whoever waits yields its core for a moment, watching the counter, and then sleeps on
a socket, which the other side rings only if it sees the sleeper's flag. Messages lie in a file.
For first-ready stepping the pool raises a worker's SENDS instead, and the worker finds its due
units among the shared tickets. Nothing is a stream that could fall out of step, so any wait can be
interrupted and repeated.
"""

import mmap
import socket
from contextlib import suppress
from typing import IO

from gym3x.runners.pool import system

ROW = 16  # int64 counters: two cache lines, for the pool and then for each worker
ORDER, KIND, BANK, RING_AT = range(4)
DONE, FAILED, WORKER_ASLEEP, WORKER_CLOSING, SUCCEEDING, SLOTS_STEPPED = range(6)
POOL_ASLEEP, MUST_CLOSE, SENDS = range(8, 11)
STEP, STEP_EXCEPT, OBSERVE, MAIL = range(4)  # the values of KIND
IN_WORK, IN_CLOSE = 1, 2  # and of FAILED


def counters_size(workers: int) -> int:
    return 8 * ROW * (workers + 1)


def map_counters(file: IO[bytes]) -> memoryview:
    return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")


def slots_stepped(counters: memoryview) -> int:
    """By all workers, one unit at a time. A pool in `recv` is rung when this reaches RING_AT."""
    return sum(counters[ROW + SLOTS_STEPPED :: ROW])


class Shelf:
    """A file with a place for each unit's endings, which the pool reads while the worker goes on.

    Both sides map it, since they share its position.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, 0
        self._places: dict[int, range] = {}

    def put(self, unit: int, data: bytes) -> int:
        """Returns where."""
        place = self._places.get(unit, range(0))
        if len(data) > len(place):
            self._places[unit] = place = range(self._size, self._size + 2 * len(data))
            self._size = place.stop
            system.reserve(self._file, self._size)
            self._memory = mmap.mmap(self._file.fileno(), self._size)
        self._memory[place.start : place.start + len(data)] = data
        return place.start

    def get(self, start: int, size: int) -> bytes:
        with mmap.mmap(self._file.fileno(), start + size) as memory:
            return memory[start:]

    def close(self) -> None:
        self._file.close()


class Link:
    """One side's end."""

    def __init__(
        self,
        counters: memoryview,
        index: int,
        bell: socket.socket,
        mailbox: IO[bytes],
        shelf: IO[bytes],
    ) -> None:
        self.row = counters[ROW * (index + 1) : ROW * (index + 2)]
        self.bell, self._mailbox, self.shelf = bell, mailbox, Shelf(shelf)

    def ring(self) -> None:
        with suppress(OSError):  # whoever waits next finds out what became of the other side
            self.bell.send(b"!")

    def sleep(self, seconds: float | None) -> bool:
        """Wait for a ring or the time. False means that the other side has gone."""
        self.bell.settimeout(seconds)
        try:
            return bool(self.bell.recv(4096))
        except TimeoutError:
            return True
        except ConnectionError:
            return False

    def write(self, message: bytes) -> None:
        self._mailbox.seek(0)
        rest = memoryview(len(message).to_bytes(8, "little") + message)
        while rest:
            rest = rest[self._mailbox.write(rest) :]

    def read(self) -> bytes:
        self._mailbox.seek(0)
        return self._mailbox.read(int.from_bytes(self._mailbox.read(8), "little"))

    def close(self) -> None:
        self.bell.close()
        self._mailbox.close()
        self.shelf.close()
