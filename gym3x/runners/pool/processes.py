"""Start a pool's workers, and make sure that they end."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from contextlib import suppress

from gym3x.runners.pool import signals, system
from gym3x.system.cores import SHARE_VARIABLE, usable_cores

_FINISH_SECONDS = 2.0  # for a step in progress, before it is interrupted
_CLOSE_SECONDS = 4.0  # more, for closing the envs, before the worker is killed
# A new interpreter that never imports the user's script, which therefore needs no __main__ guard.
_BOOT = (
    "import json, sys; sys.path[:], sys.argv[:], numbers = *json.loads(sys.argv[1]), sys.argv[2:];"
    "from gym3x.runners.pool.worker import main; main(*map(int, numbers))"
)
_all: "weakref.WeakSet[Processes]" = weakref.WeakSet()


class Processes:
    def __init__(self, count: int) -> None:
        self._count = count
        self._owner = os.getpid()
        self.links: list[signals.Link] = []
        self.running: list[subprocess.Popen[bytes]] = []
        self.arrays_file, self._counters_file = system.memory_file(), system.memory_file()
        _all.add(self)

    def start(self) -> None:
        system.reserve(self._counters_file, signals.counters_size(self._count))
        self.orders = signals.map_counters(self._counters_file)
        # MPI would take a worker that saw these for one of its own ranks.
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("OMPI_", "PMI_"))}
        environment[SHARE_VARIABLE] = str(max(1, usable_cores() // self._count))
        setting = json.dumps([[str(path) for path in sys.path], sys.argv])
        for index in range(self._count):
            ours, theirs = socket.socketpair()
            mailbox = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (the link closes it)
            self.links.append(signals.Link(self.orders, index, ours, mailbox))
            with theirs:
                command = [sys.executable, "-c", _BOOT, setting, str(index)]
                files = [self._counters_file, self.arrays_file, mailbox]
                self.running.append(
                    system.start_worker(command, files, theirs.fileno(), environment)
                )

    @property
    def is_inherited(self) -> bool:
        """Whether this is a forked copy, whose workers belong to another process."""
        return os.getpid() != self._owner

    def stop(self, finish_seconds: float = _FINISH_SECONDS) -> list[int]:
        """Let the workers close their envs; kill, and return the ids of, any that do not end."""
        if self.is_inherited or not self.running:
            return []
        try:
            self.orders[signals.CLOSING] = 1
            for worker in self.links:
                worker.ring()
            self._wait(finish_seconds)
            for process in self.running:
                process.terminate()
            self._wait(_CLOSE_SECONDS)
            return [process.pid for process in self.running if process.poll() is None]
        finally:
            for process in self.running:
                system.kill_with_children(process)
            self._wait(1.0)

    def release(self) -> None:
        for process in self.running:
            assert process.stdin
            process.stdin.close()
        for worker in self.links:
            worker.close()
        self.arrays_file.close()
        self._counters_file.close()

    def end(self) -> None:
        try:
            self.stop()
        finally:
            self.release()

    def _wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for process in self.running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.0, deadline - time.monotonic()))


def _let_go_after_fork() -> None:
    """A forked child that kept the workers' lifelines would keep them alive after their parent."""
    for processes in _all:
        processes.release()
        if processes.links:
            processes.orders.release()  # so that using the pool here raises


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_go_after_fork)
