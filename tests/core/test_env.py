import numpy as np
import pytest
from support.envs import PlainEnv, WalkEnv

import gym3x
from gym3x.system.buffers import OutputArrays
from gym3x.testing import TimingEnv, check_env
from gym3x.types import DictType


def test_observe_and_act_make_a_complete_env():
    check_env(PlainEnv)
    env = PlainEnv()
    counts = [len(env.get_endings())]
    for _ in range(3):
        env.act([0, 0])
        counts.append(len(env.get_endings()))
    assert counts == [0, 0, 0, 2]
    endings = env.get_endings()
    assert not endings.known.any()
    assert not endings.truncated.any()
    assert np.isnan(endings.outcome).all()
    assert (env.can_restart, env.group_size, env.teams, env.get_info()) == (
        False,
        1,
        (0,),
        [{}, {}],
    )


def test_an_override_may_build_on_the_default_endings():
    class Refined(PlainEnv):
        def get_endings(self):
            return super().get_endings()

    assert check_env(Refined).endings > 0


def test_close_runs_once_and_goes_inward():
    closings = []

    class Closing(PlainEnv):
        def close(self):
            closings.append("base")

    class Derived(Closing):
        def close(self):
            closings.append("derived")
            super().close()

    with gym3x.Wrapper(Derived()) as env:
        pass
    env.close()
    env.env.close()
    assert closings == ["derived", "base"]
    for layer in (env, env.env):
        with pytest.raises(RuntimeError, match="is closed"):
            layer.act([0, 0])


def test_render_finds_a_picture_or_says_there_is_none():
    assert gym3x.Wrapper(TimingEnv(num=2)).render(1).shape == (64, 64, 3)
    with pytest.raises(ValueError, match="slot"):
        TimingEnv().render(1)
    with pytest.raises(NotImplementedError, match="no picture"):
        PlainEnv().render()


@pytest.mark.parametrize("slots", [[3], [-1], [0.5], [[0]], [True]])
def test_bad_slots_are_refused(slots):
    with pytest.raises((ValueError, TypeError), match="slots must be"):
        WalkEnv().restart(slots)


@pytest.mark.parametrize("slots", [1, [1, 1], {1}, range(1, 2), [False, True, False]])
def test_ways_to_name_slots(slots):
    env = WalkEnv()
    env.act([0, 0, 0])
    env.restart(slots)
    assert env.observe()[2].tolist() == [False, True, False]


class Negated(gym3x.Wrapper):
    def observe(self):
        rew, ob, first = self.env.observe()
        return rew, -ob, first


def test_a_gym3_style_wrapper_never_shows_wrong_additions():
    env = Negated(WalkEnv())
    assert len(env.get_endings()) == 0
    for _ in range(5):
        env.act([0, 0, 0])
    endings = env.get_endings()
    assert (endings.slots.tolist(), endings.known.any(), endings.truncated.any()) == (
        [0, 1, 2],
        0,
        0,
    )
    assert not gym3x.Wrapper(env).can_restart
    with pytest.raises(NotImplementedError, match="keeps_additions"):
        env.restart()
    check_env(lambda: Negated(WalkEnv()))


def test_opting_in_is_not_inherited_by_a_new_observe():
    class Opted(Negated):
        keeps_additions = True

    class Unchanged(Opted):
        pass

    class Changed(Opted):
        def act(self, ac):
            self.env.act(ac)

    class Mixin:
        def observe(self):
            return super().observe()

    class Mixed(Mixin, Opted):
        pass

    wrappers = (Opted, Unchanged, Changed, Mixed)
    assert [wrapper(WalkEnv()).can_restart for wrapper in wrappers] == [True, True, False, False]


def test_one_hook_hears_of_endings_restarts_and_states():
    cleared = []

    class Stateful(gym3x.Wrapper):
        def clear_slots(self, slots):
            cleared.append(slots.tolist())

    inner = WalkEnv()
    inner.set_state = lambda states: None
    env = Stateful(inner)
    env.act([0, 0, 0])
    env.act([0, 2, 0])
    env.restart([2])
    env.callmethod("set_state", [b""] * 3)
    assert cleared == [[1], [2], [0, 1, 2]]


def test_wrapper_forwards_methods_but_not_attributes():
    inner = PlainEnv()
    inner.double = lambda values: [2 * value for value in values]
    env = gym3x.Wrapper(Negated(inner), ob_space=DictType())
    assert env.callmethod("double", [1, 2]) == [2, 4]
    assert not hasattr(env, "time")
    assert env.ob_space == DictType()
    assert gym3x.unwrap(env) is inner
    assert repr(env) == "Wrapper(Negated(PlainEnv(num=2)))"


def test_a_buffer_is_reused_only_when_nothing_refers_to_it():
    outputs = OutputArrays((2**17,), np.float32)
    corner = outputs.new()[:2].reshape(2, 1)
    held = [outputs.new() for _ in range(5)]
    assert not any(np.shares_memory(corner, array) for array in held)
    address = corner.ctypes.data
    del corner
    assert outputs.new().ctypes.data == address


def test_an_env_with_only_a_restart_added_shows_no_ending_for_it():
    class Restarting(PlainEnv):
        def restart(self, slots=None, seed=None):
            self.time = 0

    env = Restarting()
    env.act([0, 0])
    env.restart()
    assert (env.observe()[2].all(), len(env.get_endings())) == (True, 0)
    for _ in range(3):
        env.act([0, 0])
    assert len(env.get_endings()) == 2
