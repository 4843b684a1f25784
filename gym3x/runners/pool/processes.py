"""Start a pool's workers, and make sure that they end."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from gym3x.runners.closing import effort_of, wait_while_working
from gym3x.runners.pool import signals, system
from gym3x.system.cores import SHARE_VARIABLE, usable_cores

_FINISH_SECONDS = 2.0  # for a step in progress, before it is interrupted
# A new interpreter that never imports the user's script, which therefore needs no __main__ guard.
_BOOT = (
    "import json, sys; numbers = sys.argv[1:]; sys.path[:], sys.argv[:] = json.loads(input());"
    "from gym3x.runners.pool.worker import main; main(*map(int, numbers))"
)


class Processes:
    def __init__(self, count: int) -> None:
        self._count = count
        self.links: list[signals.Link] = []
        self.running: list[subprocess.Popen[bytes]] = []
        self.arrays_file, self._counters_file = system.memory_file(), system.memory_file()

    def start(self) -> None:
        system.reserve(self._counters_file, signals.counters_size(self._count))
        self.orders = signals.map_counters(self._counters_file)
        # MPI would take a worker that saw these for one of its own ranks.
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("OMPI_", "PMI_"))}
        environment[SHARE_VARIABLE] = str(max(1, usable_cores() // self._count))
        setting = json.dumps([[str(path) for path in sys.path], sys.argv]) + "\n"
        for index in range(self._count):
            ours, theirs = socket.socketpair()
            mailbox = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (the link closes it)
            self.links.append(signals.Link(self.orders, index, ours, mailbox))
            with theirs:
                command = [sys.executable, "-c", _BOOT, str(index)]
                files = [self._counters_file, self.arrays_file, mailbox]
                self.running.append(
                    system.start_worker(command, files, theirs.fileno(), environment)
                )
        for process in self.running:  # not on the command line, whose length is limited
            assert process.stdin
            with suppress(OSError):  # the first call finds out what became of it
                process.stdin.write(setting.encode())

    def stop(self, finish_seconds: float = _FINISH_SECONDS) -> list[int]:
        """Let the workers close their envs; kill, and return the ids of, any that do not end."""
        if not self.running:
            return []
        try:
            self.orders[signals.CLOSING] = 1
            for worker in self.links:
                worker.ring()
            pids = [process.pid for process in self.running]
            wait_while_working(self._wait, lambda: effort_of(pids), finish_seconds, finish_seconds)
            for process in self.running:
                system.interrupt(process)
            wait_while_working(self._wait, lambda: effort_of(self._closing_pids()))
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
            for pid in self.stop():
                print(
                    f"gym3x: worker process {pid} would not stop, and was killed", file=sys.stderr
                )
        finally:
            self.release()

    def _closing_pids(self) -> list[int]:
        workers = zip(self.running, self.links)
        return [process.pid for process, link in workers if link.row[signals.WORKER_CLOSING]]

    def _wait(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        for process in self.running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.0, deadline - time.monotonic()))
        return all(process.returncode is not None for process in self.running)
