"""How many cores this process may use."""

import os

SHARE_VARIABLE = "GYM3X_CORES"


def usable_cores() -> int:
    """The cores that the system allows, or the share that a pool gave this worker."""
    if share := os.environ.get(SHARE_VARIABLE):
        return int(share)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
