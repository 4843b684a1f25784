import numpy as np
import pytest

import gym3x

contrib = pytest.importorskip("sb3_contrib")
toys = pytest.importorskip("sb3_contrib.common.envs")


class Legal(gym3x.Wrapper):
    """Fails on an action that the mask rules out."""

    keeps_additions = True

    def __init__(self, env, read_masks):
        super().__init__(env)
        self.read_masks = read_masks

    def act(self, ac):
        assert np.array(self.read_masks(self.env))[np.arange(self.num), ac].all()
        super().act(ac)


def masked_toys(workers):
    return gym3x.vectorize_gym(4, lambda: toys.InvalidActionEnvDiscrete(8, 10, 6), workers=workers)


@pytest.mark.parametrize(
    ("make", "read_masks"),
    [
        (
            lambda: gym3x.make("arena", 12, actions="discrete"),
            lambda e: e.observe()[1]["action_mask"],
        ),
        (lambda: masked_toys(0), lambda e: e.callmethod("action_masks")),
        (lambda: masked_toys(2), lambda e: e.callmethod("action_masks")),
    ],
    ids=["arena", "Gymnasium", "Gymnasium in workers"],
)
def test_maskable_ppo_plays_only_legal_actions(make, read_masks):
    venv = gym3x.ToSB3VecEnv(Legal(make(), read_masks))
    policy = "MultiInputPolicy" if hasattr(venv.observation_space, "keys") else "MlpPolicy"
    model = contrib.MaskablePPO(policy, venv, n_steps=16, n_epochs=1, device="cpu").learn(1)
    assert 0 < model.rollout_buffer.action_masks.mean() < 1
    venv.close()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("cpus", [0, 2])
def test_supersuits_copies_play_different_episodes(cpus):
    supersuit = pytest.importorskip("supersuit")
    match = gym3x.ToPettingZooEnv(gym3x.make("haxball", start="random"))
    copies = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(match), 4, cpus)
    assert len(np.unique(copies.reset()[0], axis=0)) == 8
    np.testing.assert_equal(copies.reset(seed=1)[0], copies.reset(seed=1)[0])
    copies.close()
