import pytest
from support.envs import PlainEnv, WalkEnv
from support.helpers import assert_same, play

import gym3x
from gym3x import ConcatEnv, world_seed
from gym3x.testing import IdentityEnv, check_env


def walks(seed=0):
    return ConcatEnv(
        [
            WalkEnv(2, seed),
            ConcatEnv([WalkEnv(1, world_seed(seed, 2)), WalkEnv(2, world_seed(seed, 3))]),
        ]
    )


def test_parts_play_as_one_batch():
    assert check_env(walks).unchecked == []
    joined, whole = walks(), WalkEnv(5)
    for env in (joined, whole):
        env.restart([1, 4], seed=9)
    assert_same(play(joined), play(whole))


def test_seed_offsets_count_worlds():
    joined = ConcatEnv([gym3x.make("haxball", 8), gym3x.make("haxball", 56)])
    joined.restart(seed=3)
    assert_same(play(joined), play(gym3x.make("haxball", 64, seed=3)))


def test_callmethod_slices_arguments_and_accepts_none():
    env = ConcatEnv([PlainEnv(1), PlainEnv(2)])
    for part in env.envs:
        part.add = lambda xs, ys: [x + y for x, y in zip(xs, ys)]
        part.nothing = lambda: None
    assert env.callmethod("add", [1, 2, 3], ys=[10, 20, 30]) == [11, 22, 33]
    assert env.callmethod("nothing") == [None] * 3
    with pytest.raises(ValueError, match="list of 3"):
        env.callmethod("add", [1], [1])


def test_a_bad_state_changes_no_part():
    env = ConcatEnv([gym3x.make("haxball"), gym3x.make("haxball")])
    early = env.callmethod("get_state")
    play(env)
    late = env.callmethod("get_state")
    with pytest.raises(ValueError, match="not a gym3x state"):
        env.callmethod("set_state", [*early[:2], b"", b""])
    assert env.callmethod("get_state") == late


def test_mismatches_are_refused():
    with pytest.raises(ValueError, match="env 1 has the ob_space"):
        ConcatEnv([PlainEnv(), IdentityEnv()])
    with pytest.raises(ValueError, match="twice"):
        ConcatEnv([PlainEnv()] * 2)
    with pytest.raises(NotImplementedError, match="env 0"):
        ConcatEnv([PlainEnv()]).restart()
