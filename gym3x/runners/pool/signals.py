"""How a pool and a worker signal each other.

The truth is in shared counters: the pool raises ORDER, and a worker copies it to its DONE when it
has finished. Whoever waits yields its core for a moment, watching the counter, and then sleeps on
a socket, which the other side rings only if it sees the sleeper's flag. Messages lie in a file.
Nothing is a stream that could fall out of step, so any wait can be interrupted and repeated.
"""

import mmap
import socket
import threading
from contextlib import suppress
from typing import IO

ROW = 16  # int64 counters: two cache lines, for the pool and then for each worker
ORDER, KIND, BANK, CLOSING = range(4)
DONE, FAILED, WORKER_ASLEEP, WORKER_CLOSING, POOL_ASLEEP = 0, 1, 2, 3, 8
STEP, STEP_EXCEPT, OBSERVE, MAIL = range(4)


def counters_size(workers: int) -> int:
    return 8 * ROW * (workers + 1)


def map_counters(file: IO[bytes]) -> memoryview:
    return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")


class Link:
    """One side's end."""

    def __init__(
        self, counters: memoryview, index: int, bell: socket.socket, mailbox: IO[bytes]
    ) -> None:
        self.row = counters[ROW * (index + 1) : ROW * (index + 2)]
        self._bell, self._mailbox = bell, mailbox
        self._barrier = threading.RLock()

    def fence(self) -> None:
        """Keep memory accesses from crossing this point, as the lock's atomic operations do."""
        with self._barrier:
            pass
        with self._barrier:
            pass

    def ring(self) -> None:
        with suppress(OSError):  # whoever waits next finds out what became of the other side
            self._bell.send(b"!")

    def sleep(self, seconds: float | None) -> bool:
        """Wait for a ring or the time. False means that the other side has gone."""
        self._bell.settimeout(seconds)
        try:
            return bool(self._bell.recv(4096))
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
        self._bell.close()
        self._mailbox.close()
