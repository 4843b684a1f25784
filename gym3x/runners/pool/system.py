"""All that a pool does differently from one operating system to another."""

import _thread
import atexit
import ctypes
import errno
import mmap
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any

import psutil

_MEMORY_FOLDER = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
_MAP_FIXED = 0x10
_LAUNCHER = "__PYVENV_LAUNCHER__"  # tells the real Python on Windows which venv it is in

yield_core = getattr(os, "sched_yield", partial(time.sleep, 0))


def _cycle_a_lock() -> None:
    threading.Lock().acquire()  # a new one, so that neither Ctrl-C nor a fork can leave it held


def _cycle_locks() -> None:
    with threading.Lock():
        pass
    _cycle_a_lock()


# No memory access crosses `fence()`, as none crosses a lock's atomic operations. `keep_order()`
# need only keep data and the counter that announces it in order, as x86 always does.
_IS_X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
fence = _cycle_a_lock if _IS_X86 else _cycle_locks
keep_order: Callable[[], object] = int if _IS_X86 else fence


def memory_file() -> IO[bytes]:
    """A file to share by mapping it. It has no name, so it goes with its last user."""
    return tempfile.TemporaryFile(buffering=0, dir=_MEMORY_FOLDER)


def reserve(file: IO[bytes], size: int) -> None:
    """Claim the memory now: touching a mapped page that cannot be had is a bus error."""
    folder = _MEMORY_FOLDER or tempfile.gettempdir()
    try:
        if size > shutil.disk_usage(folder).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if sys.platform == "linux":
            os.posix_fallocate(file.fileno(), 0, size)
        elif sys.platform == "win32":  # where `truncate` fails on a file that is mapped
            mmap.mmap(file.fileno(), size).close()
        else:
            file.truncate(size)
    except OSError as error:
        raise OSError(
            error.errno,
            f"the pool needs {size / 2**20:.1f} MiB of shared memory, but {folder} has "
            f"{shutil.disk_usage(folder).free / 2**20:.1f} MiB free. Make it larger (in Docker, "
            "with --shm-size), or use fewer slots",
        ) from None


def start_worker(
    arguments: list[str],
    files: Sequence[IO[bytes]],
    bell: socket.socket,
    environment: dict[str, str],
    folder: str,
) -> "subprocess.Popen[bytes]":
    """Run Python with these arguments and a number for each file, out of reach of Ctrl-C.

    The first line of its input is for `inherited_socket`.
    """
    python = sys.executable
    options: dict[str, Any]
    if sys.platform == "win32":
        import msvcrt

        # A venv's python.exe only launches the real one, whose process id is the one needed.
        if python != sys._base_executable:
            python, environment = sys._base_executable, environment | {_LAUNCHER: python}
        numbers = [msvcrt.get_osfhandle(file.fileno()) for file in files]
        for handle in numbers:
            os.set_handle_inheritable(handle, True)
        options = {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": numbers}),
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
        }
    else:
        numbers = [file.fileno() for file in files]
        # Linux schedules each session as a unit, and a yield does not pass the core between two.
        # So a worker gets only a process group of its own.
        apart = {"process_group": 0} if sys.version_info >= (3, 11) else {}
        options = {"pass_fds": [bell.fileno(), *numbers], **apart}
    command = [python, *arguments, *map(str, numbers)]
    process = subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, env=environment, cwd=folder, **options
    )
    assert process.stdin
    with suppress(OSError):  # the first call finds out what became of it
        if sys.platform == "win32":  # where a socket cannot be relied on to be inherited
            process.stdin.write(f"{bell.share(process.pid).hex()}\n".encode())
        else:
            process.stdin.write(b"%d\n" % bell.fileno())
    return process


def inherited_socket(line: str) -> socket.socket:
    if sys.platform == "win32":
        bell = socket.fromshare(bytes.fromhex(line))
    else:
        bell = socket.socket(fileno=int(line))
    bell.set_inheritable(False)
    return bell


def inherited_file(number: int) -> IO[bytes]:
    if sys.platform == "win32":
        import msvcrt

        number = msvcrt.open_osfhandle(number, os.O_RDWR)
    os.set_inheritable(number, False)
    return open(number, "r+b", buffering=0)


def interrupt(process: "subprocess.Popen[bytes]") -> None:
    """Make a worker's SIGTERM handler run. On Windows, `terminate` would kill it outright."""
    if sys.platform != "win32":
        process.terminate()
    elif process.stdin:
        with suppress(OSError):
            process.stdin.write(b"!")


def kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        kill_children(process.pid)
    process.kill()


def kill_children(pid: int) -> None:
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def make_private(address: int, size: int) -> None:
    """After a fork: put zeros of this process's own in place of a shared mapping."""
    if sys.platform != "win32":
        map_at = ctypes.CDLL(None).mmap
        map_at.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANON | _MAP_FIXED
        map_at(address, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, 0)


def die_with_parent() -> None:
    """In a worker: end, however busy, when the parent's end of standard input closes."""
    if sys.platform != "win32":
        os.setpgrp()  # Python 3.10 cannot do it while starting the process
    lifeline = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    if sys.platform == "linux":  # the kernel does it, so it works even if a step holds the GIL
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    if sys.platform == "win32":  # which has no process group to kill them by
        atexit.register(kill_children, os.getpid())

    def watch() -> None:
        while os.read(lifeline, 1):  # see `interrupt`
            _thread.interrupt_main(signal.SIGTERM)
            signal.raise_signal(signal.SIGINT)  # a worker ignores it, but nothing else ends a sleep
        kill_children(os.getpid())
        os._exit(1)

    threading.Thread(target=watch, name="gym3x-lifeline", daemon=True).start()


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), "a signal")
    hint = ", perhaps for want of memory" if name == "SIGKILL" else ""
    return f"was killed by {name} (exit code {code}){hint}"
