"""What each wrapper does, on scripted steps."""

import contextlib

import numpy as np
import pytest
from support.envs import WalkEnv
from support.helpers import assert_same, play

import gym3x
from gym3x.system.spinning import spin
from gym3x.testing import IdentityEnv, TimingEnv
from gym3x.types import DictType, Discrete, Real, TensorType


def script(env, actions):
    """For one slot: each step's reward, the step number seen, and that of any final observation."""
    rows = []
    for action in actions:
        env.act(action)
        rew, ob, _ = env.observe()
        rows.append(
            (rew[0], ob[0, ..., 0].tolist(), *env.get_endings().final_ob[:, ..., 0].tolist())
        )
    return rows


def test_frames_never_cross_an_ending():
    rows = script(gym3x.FrameStackWrapper(WalkEnv(1), 3), [0, 0, 2, 0])
    assert rows == [(0, [0, 0, 1]), (0, [0, 1, 2]), (2, [0, 0, 0], [1, 2, 3]), (0, [0, 0, 1])]


def test_a_delayed_action_is_dropped_at_the_ending():
    env = gym3x.DelayWrapper(WalkEnv(1), ac_delay=2, initial_action=1)
    assert [row[0] for row in script(env, [0, 2, 2, 2, 0, 0, 0])] == [1, 1, 0, 2, 1, 1, 0]


def test_a_delayed_observation_starts_with_the_first():
    rows = script(gym3x.DelayWrapper(WalkEnv(1), ob_delay=2), [0, 0, 0, 2, 0])
    assert rows == [(0, 0), (0, 0), (0, 1), (2, 0, 2), (0, 0)]


def test_pending_rewards_are_paid_at_the_ending():
    env = gym3x.DelayWrapper(WalkEnv(1), rew_delay=2)
    assert [row[0] for row in script(env, [1, 1, 1, 2, 0, 0, 0])] == [0, 0, 1, 4, 0, 0, 0]


def test_random_delays_cover_their_range_and_change_by_episode():
    env, seen = gym3x.DelayWrapper(WalkEnv(300), ob_delay=(1, 3), seed=0), []
    for _ in range(2):
        for _ in range(5):
            env.act(np.zeros(300, int))
        seen.append(5 - env.get_endings().final_ob[:, 0])
    assert np.bincount(seen[0].astype(int)) == pytest.approx([0, 100, 100, 100], abs=25)
    assert 0.2 < np.mean(seen[0] == seen[1]) < 0.5


def test_a_repeat_keeps_an_ending_part_way():
    env = gym3x.ActionRepeatWrapper(WalkEnv(1), 3)
    assert script(env, [1, 1]) == [(3, 3), (2, 0, 5)]
    assert (env.get_endings().truncated.tolist(), env.get_info()) == ([True], [{"length": 5}])
    assert script(env, [2, 0]) == [(2, 0, 1), (0, 3)]


def test_a_real_ending_beats_the_limit():
    env = gym3x.EpisodeStatsWrapper(gym3x.TimeLimitWrapper(WalkEnv(2), 2))
    env.act([1, 1])
    env.act([1, 2])
    endings = env.get_endings()
    assert (endings.truncated.tolist(), endings.final_ob[:, 0].tolist()) == ([True, False], [2, 2])
    assert env.observe()[0].tolist() == [1, 2]
    assert [info["episode"] for info in env.get_info()] == [{"r": 2, "l": 2}, {"r": 3, "l": 2}]
    assert (list(env.returns), list(env.lengths), env.episodes) == ([2, 3], [2, 2], 2)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_halving_rounds_the_mean_of_four_pixels(channels):
    inner = IdentityEnv(TensorType(Discrete(256, "uint8"), (6, 134, channels)), num=3)
    blocks = inner.observe()[1].reshape(3, 3, 2, 67, 2, channels)
    expected = np.floor(blocks.mean(axis=(2, 4)) + 0.5).astype(np.uint8)
    assert_same(gym3x.ResizeWrapper(inner, 3, 67).observe()[1], expected)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_every_float_is_normalised(dtype):
    inner = IdentityEnv(TensorType(Real(dtype), (3,)), num=500)
    ob = inner.observe()[1].astype(float)
    normalised = gym3x.NormalizeObservationWrapper(inner).observe()[1]
    np.testing.assert_allclose(normalised, (ob - ob.mean(0)) / ob.std(0), atol=1e-5)


@pytest.mark.parametrize(("channels", "n"), [(3, 2), (1, 4), (1, 3)])
def test_pictures_stack_along_their_channels(channels, n):
    inner = IdentityEnv(TensorType(Discrete(256, "uint8"), (5, 6, channels)), 9, num=2)
    env, frames = gym3x.FrameStackWrapper(inner, n), []
    for _ in range(5):
        env.act(frames[-1] if frames else inner.observe()[1])
        frames.append(inner.observe()[1])
    assert_same(env.observe()[1], np.concatenate(frames[-n:], axis=-1))
    assert_same(gym3x.ChannelFirstWrapper(inner).observe()[1], frames[-1].transpose(0, 3, 1, 2))


@pytest.mark.parametrize("wrap", [gym3x.NormalizeObservationWrapper, gym3x.NormalizeRewardWrapper])
def test_statistics_can_be_saved_and_frozen(wrap, tmp_path):
    training, evaluation = wrap(WalkEnv()), wrap(WalkEnv(), frozen=True)
    play(training)
    training.save(tmp_path / "statistics")
    evaluation.load(tmp_path / "statistics")
    training.frozen = True
    for env in (training, evaluation):
        env.restart(seed=1)
    assert_same(play(evaluation), play(training))
    assert_same(evaluation.get_statistics(), dict(np.load(tmp_path / "statistics")))
    with pytest.raises(ValueError, match="shapes"):
        gym3x.NormalizeObservationWrapper(TimingEnv()).load(tmp_path / "statistics")


def test_the_profile_accounts_for_all_the_time():
    env = gym3x.ProfileWrapper(TimingEnv(num=4, cpu_seconds=0.001, delay_seconds=0.002))
    for _ in range(3):
        env.observe()
        spin(0.001)
        env.act(None)
    report = env.report()
    assert (report.calls, report.slot_steps) == ({"observe": 3, "act": 3}, 12)
    assert report.seconds["act"] >= 3 * 0.006
    assert report.caller_seconds >= 3 * 0.001
    assert "your code" in str(report)


@pytest.mark.parametrize(
    ("wrap", "reason"),
    [
        (gym3x.GrayscaleWrapper, "pictures"),
        (lambda env: gym3x.ResizeWrapper(env, 0, 5), "height"),
        (gym3x.ClipActionWrapper, "Real actions"),
        (lambda env: gym3x.DelayWrapper(env, ac_delay=(3, 1)), "ac_delay"),
        (lambda env: gym3x.DelayWrapper(env, initial_action=7), "initial_action"),
        (lambda env: gym3x.FrameStackWrapper(env, 0), "n must"),
        (lambda _: gym3x.RescaleActionWrapper(IdentityEnv(TensorType(Real(), ()))), "finite"),
    ],
)
def test_bad_arguments(wrap, reason):
    with pytest.raises(ValueError, match=reason):
        wrap(WalkEnv())


def test_tensors_in_and_out():
    torch = pytest.importorskip("torch")
    env = gym3x.TorchWrapper(WalkEnv())
    env.act(torch.tensor([0, 2, 1]))
    assert [part.dtype for part in env.observe()] == [torch.float32, torch.float32, torch.bool]
    assert env.get_endings().final_ob[:, 0].tolist() == [1]
    env.restart(env.observe()[2])
    assert gym3x.TorchWrapper(TimingEnv(), "meta").observe()[1].device.type == "meta"
    gym3x.TorchWrapper(IdentityEnv(TensorType(Real(), ()))).act(torch.ones(1, requires_grad=True))


@pytest.mark.parametrize("bad", [np.inf, np.nan, 1e200])
def test_a_wild_value_is_refused_before_any_statistics_change(bad):
    class Glitch(gym3x.ObservationWrapper):
        value = 0.0

        def observation(self, ob):
            ob["b"][1:2, 1] = self.value
            return ob

    row = TensorType(Real("float64"), (2,))
    glitch = Glitch(gym3x.make("identity", 3, space=DictType(a=row, b=row)))
    env = gym3x.NormalizeObservationWrapper(glitch)
    action, before, glitch.value = (
        gym3x.types_np.zeros(env.ac_space, (3,)),
        env.get_statistics(),
        bad,
    )
    with pytest.raises(ValueError, match=r"ob/b\[1\] of slot 1 is"):
        env.act(action)
    np.testing.assert_equal(env.get_statistics(), before)


def test_a_wild_reward_is_refused_and_the_run_can_go_on():
    class Glitch(gym3x.RewardWrapper):
        extra = (0, np.nan)

        def reward(self, rew):
            return rew + self.extra

    env = gym3x.NormalizeRewardWrapper(glitch := Glitch(gym3x.make("identity", 2, episode_len=9)))
    with pytest.raises(ValueError, match="reward of slot 1 is nan"):
        env.act([0, 0])
    glitch.extra = 1
    env.act([0, 0])
    assert np.isfinite(env.observe()[0]).all()


@pytest.mark.parametrize(("part", "value"), [("mean", np.nan), ("variance", -1), ("count", np.inf)])
def test_impossible_statistics_are_refused(part, value):
    env = gym3x.NormalizeRewardWrapper(gym3x.make("identity"))
    with pytest.raises(ValueError, match=f"impossible return/{part}"):
        env.set_statistics({**env.get_statistics(), f"return/{part}": np.array(value)})


def test_any_damage_to_a_file_of_statistics_is_named_or_harmless(tmp_path):
    env = gym3x.NormalizeRewardWrapper(gym3x.make("identity"))
    env.act([0]), env.save(path := tmp_path / "saved.npz")
    whole, before = path.read_bytes(), env.get_statistics()
    for at in range(0, len(whole), 3):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 9]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with contextlib.suppress(ValueError):
                env.load(path)
            np.testing.assert_equal(env.get_statistics(), before)


@pytest.mark.parametrize(
    ("shape", "axis", "stacked"),
    [
        ((4, 5, 26), -1, (4, 5, 52)),
        ((4, 5, 26), 0, (8, 5, 26)),
        ((9, 5, 26), None, (9, 5, 52)),
        ((3, 64, 48), None, (6, 64, 48)),
        ((4, 5, 26), None, None),
    ],
)
def test_frames_are_joined_along_the_channels_or_refused(shape, axis, stacked):
    env = gym3x.make("timing", ob_space=TensorType(Real(), shape))
    if stacked:
        assert gym3x.FrameStackWrapper(env, 2, axis).ob_space.shape == stacked
        return
    with pytest.raises(ValueError, match="channel_axis"):
        gym3x.FrameStackWrapper(env, 2)
    assert gym3x.FrameStackWrapper(gym3x.ChannelFirstWrapper(env), 2).ob_space.shape == (52, 4, 5)
