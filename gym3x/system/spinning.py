"""Stand in for real work."""

from time import perf_counter

_LONGEST_TURN = 20e-6  # seconds; a turn of the loop that takes longer was spent off the processor


def spin(seconds: float) -> None:
    """Use this much of the calling thread's processor time, as a simulator or a policy would.

    `time.thread_time` cannot measure that on Windows, where it ticks every 15.6 ms.
    """
    before = perf_counter()
    while seconds > 0:
        now = perf_counter()
        seconds -= min(now - before, _LONGEST_TURN)
        before = now
