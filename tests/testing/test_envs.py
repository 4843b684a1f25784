import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.envs import PlainEnv
from support.strategies import spaces

from gym3x import types_np, world_seed
from gym3x.testing import AssertSpacesWrapper, FixedSequenceEnv, IdentityEnv, TimingEnv, check_env
from gym3x.types import DictType, Discrete, Integer, Real, TensorType, discrete_scalar


@settings(max_examples=12)
@given(spaces, st.integers(0, 2), st.sampled_from([1, 3]))
def test_identity_keeps_the_rules_for_any_space(space, delay, num):
    report = check_env(lambda seed, num=num: IdentityEnv(space, 4, delay, seed, num), steps=10)
    assert report.unchecked == []


@given(spaces, st.integers(0, 5))
def test_repeating_the_delayed_observation_is_optimal(space, delay):
    env = IdentityEnv(space, episode_len=7, delay_steps=delay, num=2)
    for _ in range(2):
        seen, total = [], 0
        for step in range(7):
            seen.append(env.observe()[1])
            env.act(seen[max(step - delay, 0)])
            total += env.observe()[0]
        assert total.tolist() == [env.optimal_return] * 2


@pytest.mark.parametrize(
    "space",
    [
        discrete_scalar(5),
        TensorType(Discrete([2, 3]), (2,)),
        TensorType(Integer("int8", -2, 1), ()),
        TensorType(Real(), (2, 2)),
        TensorType(Real(low=[0, -np.inf, 1], high=[4, 0, np.inf]), (3,)),
        DictType(a=discrete_scalar(2), b=DictType(c=TensorType(Real(), (3,)))),
    ],
    ids=str,
)
def test_random_actions_earn_the_chance_return(space):
    env, rng, returns = IdentityEnv(space, 6, 2, num=20_000), np.random.default_rng(0), 0
    for _ in range(6):
        env.act(types_np.sample(space, (env.num,), rng))
        returns += env.observe()[0]
    assert abs(returns.mean() - env.chance_return) < 4 * returns.std() / env.num**0.5


def test_identity_streams_do_not_depend_on_the_batch():
    space = TensorType(Discrete(256, "uint8"), (5, 5, 3))
    many, one = IdentityEnv(space, num=40, seed=5), IdentityEnv(space, seed=world_seed(5, 7))
    for _ in range(250):  # past both envs' stock of values drawn ahead
        assert (many.observe()[1][7] == one.observe()[1][0]).all()
        for env in (many, one):
            env.act(env.observe()[1])


def test_writing_into_an_observation_does_not_move_the_target():
    env = IdentityEnv(discrete_scalar(100), num=4)
    answer = env.observe()[1]
    env.observe()[1][:] = 0
    env.act(answer)
    assert env.observe()[0].all()


def test_a_delay_that_never_pays_is_refused():
    with pytest.raises(ValueError, match="episode_len at least 4"):
        IdentityEnv(episode_len=3, delay_steps=3)


def test_playing_the_fixed_sequence_earns_everything():
    env, total = FixedSequenceEnv(num=2), 0
    assert env.sequence[:5].tolist() == [5, 0, 3, 3, 7]
    assert not env.observe()[0].any()
    for action in env.sequence:
        env.act([action, (action + 1) % 10])
        total += env.observe()[0]
    assert (total.tolist(), env.time) == ([100, 0], 0)
    check_env(lambda: FixedSequenceEnv(episode_len=5, num=3))


def test_timing_env_ignores_actions_and_truncates():
    env = TimingEnv(episode_len=2, num=3)
    env.act(None)
    env.act("anything")
    assert env.get_endings().truncated.tolist() == [True] * 3
    assert not env.observe()[1].flags.writeable
    report = check_env(
        lambda: TimingEnv(DictType(a=TensorType(Real(low=1), ())), episode_len=4, num=2)
    )
    assert report.unchecked == ["rule 2: the env ignores its actions"]


def test_assert_spaces_is_strict():
    check_env(lambda: AssertSpacesWrapper(IdentityEnv(num=2)))
    env = AssertSpacesWrapper(PlainEnv())
    for action in ([0, 0], np.zeros(2, np.int32), np.zeros((2, 1), int), np.array([0, 2])):
        with pytest.raises(AssertionError, match="action"):
            env.act(action)
    env.env.time = 3
    with pytest.raises(AssertionError, match="ob for slot 0 is 3"):
        env.observe()
