"""An env that fails on request, for real worker processes."""

import ctypes
import os
import signal
import sys
import threading
import time

from support.envs import WalkEnv


class Unpicklable(Exception):
    def __init__(self):
        super().__init__("cannot travel")
        self.lock = threading.Lock()


def _raise(error):
    raise error


def _hold_the_gil():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    while True:
        ctypes.PyDLL(None).sleep(1000)


FAULTS = {
    "raise": lambda: _raise(KeyError("boom")),
    "unpicklable": lambda: _raise(Unpicklable()),
    "exit": lambda: sys.exit(3),
    "hard exit": lambda: os._exit(7),
    "segfault": lambda: ctypes.string_at(0),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "hang": lambda: time.sleep(1000),
    "hang in C": _hold_the_gil,
    "dawdle": lambda: time.sleep(0.6),
    "none": lambda: None,
}


class FaultyEnv(WalkEnv):
    """Two slots. Its fault comes on action 2; it touches `closed_file` when closed."""

    def __init__(self, fault="none", closed_file=None):
        super().__init__(2)
        self.fault, self.closed_file = fault, closed_file

    def act(self, ac):
        if ac[0] == 2:
            if self.fault == "misfit":
                self.observe = lambda: (self.rew, self.ob[:, :1], self.ended)
            elif self.fault == "info":
                self.get_info = lambda: [{"fine": 1, "handle": threading.Lock()}] * 2
            else:
                FAULTS[self.fault]()
        super().act(ac)

    def misbehave(self):
        FAULTS[self.fault]()

    def close(self):
        if self.closed_file:
            self.closed_file.touch()


class SlowToSave(WalkEnv):
    """Closing takes nine seconds, and writes all the while."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def close(self):
        for number in range(18):
            time.sleep(0.5)
            (self.folder / str(number)).write_text("saved")
