import numpy as np
import pytest
from support.envs import WalkEnv
from support.scripts import NESTED, identity

import gym3x
from gym3x import types_np

jax = pytest.importorskip("jax")
GAMES = {
    "walk": lambda: WalkEnv(4),
    "nested": lambda: identity(NESTED, 3),
    "haxball": lambda: gym3x.make("haxball", 8, max_ticks=144),
    "arena": lambda: gym3x.make("arena", 12, max_steps=4),
    "pool": lambda: gym3x.make("gym/CartPole-v1", 4, workers=2, max_episode_steps=5),
}


@pytest.mark.parametrize("backend", ["cpu", "any other"])
@pytest.mark.parametrize("name", GAMES)
def test_a_scan_plays_what_the_env_would(name, backend, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    env, plain = gym3x.ToJaxEnv(GAMES[name]()), GAMES[name]()
    actions = types_np.sample(env.ac_space, (12, env.num), np.random.default_rng(0))

    @jax.jit
    def rollout(seed):
        return jax.lax.scan(env.step, env.reset(seed)[0], actions)[1]

    rollout(1)
    steps = jax.tree.map(np.asarray, rollout(5))
    plain.restart(seed=5)
    for time in range(12):
        plain.act(types_np.take(actions, time))
        (rew, ob, first), endings = plain.observe(), plain.get_endings()
        step = jax.tree.map(lambda array, time=time: array[time], steps)
        np.testing.assert_equal((step.rew, step.ob), (rew, ob))
        np.testing.assert_equal(step.terminated ^ step.truncated, first)
        np.testing.assert_equal(step.truncated[first], endings.truncated)
        np.testing.assert_equal(step.outcome[first], endings.outcome)
        assert np.isnan(step.outcome[~first]).all()
        expected = types_np.with_rows(ob, endings.slots, endings.final_ob)
        np.testing.assert_equal(step.final_ob, expected)
    assert (steps.terminated | steps.truncated).any()
    env.close(), plain.close()


def test_a_step_is_played_even_if_nothing_reads_it():
    env = gym3x.ToJaxEnv(inner := WalkEnv(2))
    handle, ob = env.reset(seed=2**40)
    np.testing.assert_equal(np.asarray(ob), WalkEnv(2, 2**40).observe()[1])
    jax.block_until_ready(jax.jit(lambda h: (env.step(h, np.ones(2, int)), h + 1)[1])(handle))
    assert inner.observe()[1][:, 0].tolist() == [1, 1]


def test_an_old_handle_or_a_bad_action_raises_and_changes_nothing():
    env = gym3x.ToJaxEnv(WalkEnv(2))
    old, _ = env.reset()
    handle, _ = env.step(old, np.array([1, 1]))
    for given, ac, words in [(old, [1, 1], "out of date"), (handle, [1, 7], "slot 1 is 7")]:
        with pytest.raises(Exception, match=words):
            jax.block_until_ready(env.step(given, np.array(ac)))
    assert env.step(handle, np.array([1, 1]))[1].ob[:, 0].tolist() == [2, 2]
