import gymnasium
import numpy as np
import pytest
from support.envs import PlainEnv, WalkEnv
from support.helpers import play
from support.scripts import NESTED, Painted, Player, identity

from gym3x import FromBaselinesVecEnv, ToBaselinesVecEnv
from gym3x.testing import check_env


def test_transitions():
    venv, players = ToBaselinesVecEnv(WalkEnv(3)), [*map(Player, range(3))]
    venv.reset()
    for _ in range(12):
        for player, ob, rew, done, info in zip(players, *venv.step([p.action for p in players])):
            player.see_done(rew, None if done else ob, done, info)
            if done:
                player.see_start(ob)
    assert all(player.saw_every_ending for player in players)


def test_reset_seeds_or_raises():
    venv = ToBaselinesVecEnv(WalkEnv(2))
    venv.step([0, 0])
    venv.seed(8)
    np.testing.assert_equal(venv.reset(), WalkEnv(2, seed=8).observe()[1])
    venv = ToBaselinesVecEnv(PlainEnv())
    assert venv.reset().tolist() == [0, 0]
    venv.step([0, 0])
    with pytest.raises(NotImplementedError, match="cannot restart"):
        venv.reset()


@pytest.mark.parametrize("make", [WalkEnv, lambda: identity(NESTED, 2)])
def test_a_round_trip_keeps_the_protocol_and_the_run(make):
    check_env(lambda: FromBaselinesVecEnv(ToBaselinesVecEnv(make())), steps=20)
    for back, plain in zip(play(FromBaselinesVecEnv(ToBaselinesVecEnv(make()))), play(make())):
        np.testing.assert_equal(*([s["rew"], s["ob"], s["first"]] for s in (back, plain)))
        # The format has no final observation, and a stand-in must not be bootstrapped from.
        assert not (back["endings"]["known"] | back["endings"]["truncated"]).any()


def test_pictures_methods_and_close():
    inner = Painted(WalkEnv(2))
    env = FromBaselinesVecEnv(ToBaselinesVecEnv(inner), render_mode="rgb_array")
    assert [info["rgb"][0, 0, 0] for info in env.get_info()] == [0, 1]
    assert env.render(1)[0, 0, 0] == 1
    assert env.callmethod("render", "rgb_array")[0, 0, 0] == 0
    env.close()
    assert inner.closed


def test_a_gymnasium_vector_env_is_sent_elsewhere():
    with pytest.raises(TypeError, match="FromGymnasiumVectorEnv"):
        FromBaselinesVecEnv(gymnasium.make_vec("CartPole-v1", 2))
