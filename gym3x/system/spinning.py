"""Stand in for real work."""

import time


def spin(seconds: float) -> None:
    """Use this much of the calling thread's processor time, as a simulator or a policy would."""
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass
