"""Start a pool's workers, and make sure that they end."""

import functools
import json
import os
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress

from gym3x.runners.closing import Effort, effort_of, wait_while_working
from gym3x.runners.pool import signals, system
from gym3x.system.cores import SHARE_VARIABLE, usable_cores

_FINISH_SECONDS = 2.0  # for a step in progress, before it is interrupted
# A new interpreter that never imports the user's script, which therefore needs no __main__ guard.
_BOOT = (
    "import json, sys; bell, numbers = input(), sys.argv[1:];"
    "sys.path[:], sys.argv[:] = json.loads(input());"
    "from gym3x.runners.pool.worker import main; main(bell, *map(int, numbers))"
)


class Processes:
    def __init__(self, count: int) -> None:
        self._count = count
        self.links: list[signals.Link] = []
        self.running: list[subprocess.Popen[bytes]] = []
        self.arrays_file, self._counters_file = system.memory_file(), system.memory_file()
        self._bells = selectors.DefaultSelector()
        # MPI would take a worker that saw these for one of its own ranks.
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("OMPI_", "PMI_"))}
        environment[SHARE_VARIABLE] = str(max(1, usable_cores() // count))
        # Kept, so that a worker that comes later starts as the first did.
        self._environment, self._folder = environment, os.getcwd()
        self._setting = json.dumps([[str(path) for path in sys.path], sys.argv]) + "\n"

    def start(self) -> None:
        system.reserve(self._counters_file, signals.counters_size(self._count))
        self.orders = signals.map_counters(self._counters_file)
        for number in range(self._count):
            self._launch(number)
        for number in range(self._count):
            self.let_begin(number)

    def replace(self, number: int) -> signals.Link:
        """End a worker, which may close its envs, and launch another that awaits `let_begin`."""
        self.stop([number], finish_seconds=0.0)
        self._bells.unregister(self.links[number].bell)
        self._let_go(number)
        row = self.links[number].row
        for counter in range(len(row)):
            row[counter] = 0
        self._launch(number)
        return self.links[number]

    def _launch(self, number: int) -> None:
        ours, theirs = socket.socketpair()
        mailbox = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (the link closes it)
        shelf = system.memory_file()
        self.links[number : number + 1] = [signals.Link(self.orders, number, ours, mailbox, shelf)]
        self._bells.register(ours, selectors.EVENT_READ, number)
        with theirs:
            files = [self._counters_file, self.arrays_file, mailbox, shelf]
            process = system.start_worker(
                ["-c", _BOOT, str(number)], files, theirs, self._environment, self._folder
            )
        self.running[number : number + 1] = [process]

    def let_begin(self, number: int) -> None:
        """The setting is not on the command line, whose length is limited."""
        stdin = self.running[number].stdin
        assert stdin
        with suppress(OSError):  # the first call finds out what became of it
            stdin.write(self._setting.encode())

    def sleep_on(self, number: int, seconds: float) -> None:
        """Until that worker rings or ends, or the time is up."""
        if not self.links[number].sleep(seconds):
            self._wait([number], seconds)

    def sleep_on_any(self, seconds: float) -> None:
        for key, _ in self._bells.select(seconds):
            self.sleep_on(key.data, seconds)

    def stop(
        self, numbers: Sequence[int] | None = None, finish_seconds: float = _FINISH_SECONDS
    ) -> list[int]:
        """Let these workers, or all, close their envs. Kill, and return, any that do not end."""
        chosen = range(len(self.running)) if numbers is None else numbers
        have_ended = functools.partial(self._wait, chosen)

        def effort(of_closing_only: bool) -> Effort:
            rows = {self.running[number].pid: self.links[number].row for number in chosen}
            return effort_of(
                pid for pid in rows if rows[pid][signals.WORKER_CLOSING] or not of_closing_only
            )

        try:
            for number in chosen:
                self.links[number].row[signals.MUST_CLOSE] = 1
                self.links[number].ring()
            wait_while_working(have_ended, lambda: effort(False), finish_seconds, finish_seconds)
            for number in chosen:
                system.interrupt(self.running[number])
            wait_while_working(have_ended, lambda: effort(True))
            return [number for number in chosen if self.running[number].poll() is None]
        finally:
            for number in chosen:
                system.kill_with_children(self.running[number])
            have_ended(1.0)

    def release(self) -> None:
        self._bells.close()
        for number in range(len(self.links)):
            self._let_go(number)
        self.arrays_file.close()
        self._counters_file.close()

    def end(self) -> None:
        try:
            for number in self.stop():
                print(f"gym3x: worker {number} would not stop, and was killed", file=sys.stderr)
        finally:
            self.release()

    def _let_go(self, number: int) -> None:
        self.links[number].close()
        for process in self.running[number : number + 1]:  # none, if it could not be started
            assert process.stdin
            process.stdin.close()

    def _wait(self, numbers: Sequence[int], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        for number in numbers:
            with suppress(subprocess.TimeoutExpired):
                self.running[number].wait(max(0.0, deadline - time.monotonic()))
        return all(self.running[number].returncode is not None for number in numbers)
