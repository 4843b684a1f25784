"""How many cores this process may use."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

SHARE_VARIABLE = "GYM3X_CORES"
_PROCESS = Path("/proc/self")


def usable_cores() -> int:
    """The cores that the system and a container's quota allow, or a pool worker's share."""
    if share := os.environ.get(SHARE_VARIABLE):
        return int(share)
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min([cores, *filter(None, map(_quota, _cgroup_folders()))])


def _cgroup_folders() -> Iterator[Path]:
    """This process's Linux control groups and their ancestors, any of which may set a quota."""
    groups = {}
    for line in _read(_PROCESS / "cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            groups["cgroup2"] = Path(group)
        elif "cpu" in controllers.split(","):
            groups["cgroup"] = Path(group)
    for line in _read(_PROCESS / "mountinfo").splitlines():
        mount, _, filesystem = line.partition(" - ")
        if own := groups.get(filesystem.partition(" ")[0]):
            top, mounted_at = map(_unescaped, mount.split(" ")[3:5])
            for ancestor in (own, *own.parents):
                if ancestor.is_relative_to(top):  # a container sees only part of the tree
                    yield mounted_at / ancestor.relative_to(top)


def _quota(folder: Path) -> int | None:
    """A group's quota in cores, rounded up. With no quota, version 2 says "max" and 1 says -1."""
    names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    match " ".join(_read(folder / name) for name in names).split():
        case [allowed, period] if allowed.isdigit():
            return math.ceil(int(allowed) / int(period))
    return None


def _unescaped(path: str) -> Path:
    return Path(re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), path))


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
