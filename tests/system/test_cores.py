"""The core count on a pretended 64-core host, with control groups laid out as Linux does."""

import os

import pytest

import gym3x
from gym3x.system import cores


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.delenv(cores.SHARE_VARIABLE, raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cores, "_PROCESS", tmp_path)

    def join(version, group, quotas, top="/"):
        """`quotas` are in cores, by folder under the mount, which shows the tree from `top`."""
        mount = tmp_path / "c groups"
        for name, quota in quotas.items():
            (folder := mount / name).mkdir(parents=True, exist_ok=True)
            allowed = quota and int(quota * 50_000)
            if version == 2:
                (folder / "cpu.max").write_text(f"{allowed or 'max'} 50000\n")
            else:
                (folder / "cpu.cfs_quota_us").write_text(f"{allowed or -1}\n")
                (folder / "cpu.cfs_period_us").write_text("50000\n")
        groups = f"0::{group}\n" if version == 2 else f"4:cpu,cpuacct:{group}\n3:cpuset:/\n0::/\n"
        (tmp_path / "cgroup").write_text(groups)
        top, at = (str(p).replace("\\", r"\134").replace(" ", r"\040") for p in (top, mount))
        kind = "cgroup2 cgroup2 rw" if version == 2 else "cgroup cgroup rw,cpu,cpuacct"
        (tmp_path / "mountinfo").write_text(
            f"27 1 8:1 / / rw - ext4 /dev/sda1 rw\n37 27 0:33 {top} {at} rw shared:9 - {kind}\n"
        )

    return join


@pytest.mark.skipif(os.name == "nt", reason="has no control groups, nor colons in names")
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("group", "top", "quotas", "expected"),
    [
        ("/", "/", {"": None}, 64),
        ("/", "/", {"": 2}, 2),
        ("/", "/", {"": 0.1}, 1),
        ("/", "/", {"": 2.5}, 3),
        ("/", "/", {"": 100}, 64),
        ("/pods/a:b/c", "/", {"pods": 8, "pods/a:b": 3, "pods/a:b/c": None, "pods/x": 1}, 3),
        ("/pods/a", "/", {"pods": 8, "pods/a": 5, "pods/a/child": 1}, 5),
        ("/docker/id", "/docker/id", {"": 2}, 2),
        (r"/my\x2dbox/job", r"/my\x2dbox", {"": 6, "job": 4}, 4),
        ("/mine", "/other", {"": 2}, 64),
    ],
)
def test_the_tightest_quota_above_the_process_counts(host, version, group, top, quotas, expected):
    host(version, group, quotas, top)
    assert cores.usable_cores() == expected


def test_a_game_starts_no_more_threads_than_the_quota(host):
    assert cores.usable_cores() == 64  # no such files, as on other systems
    host(2, "/", {"": 2})
    with gym3x.make("haxball", 8192) as env:
        assert env.threads == 2
