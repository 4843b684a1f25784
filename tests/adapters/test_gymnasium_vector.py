import functools
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as vector_wrappers
from support.envs import PlainEnv, WalkEnv
from support.helpers import assert_same, play
from support.scripts import NESTED, HarlDuel, Painted, Player, identity

import gym3x
from gym3x import FromGymnasiumVectorEnv, ToGymnasiumEnv, ToGymnasiumVectorEnv
from gym3x.adapters.gym.vector_infos import join_infos, split_infos
from gym3x.core.infos import as_columns
from gym3x.testing import check_env

NEXT_STEP, SAME_STEP, DISABLED = AutoresetMode
every_mode = pytest.mark.parametrize("mode", AutoresetMode)


def stock(mode, make=lambda: WalkEnv(1), num=3):
    return SyncVectorEnv([lambda: ToGymnasiumEnv(make())] * num, autoreset_mode=mode)


@every_mode
@pytest.mark.parametrize("infos", [True, False])
def test_transitions(mode, infos):
    envs, players = ToGymnasiumVectorEnv(WalkEnv(3), mode, infos), [*map(Player, range(3))]
    assert envs.autoreset_mode is envs.metadata["autoreset_mode"] is mode
    envs.reset(seed=0)
    waiting = np.zeros(3, bool)
    for _ in range(16):
        # A waiting slot's action would end its episode, if it were played.
        actions = np.where(waiting, 2, [player.action for player in players])
        obs, rews, terminated, truncated, info = envs.step(actions)
        done = terminated | truncated
        for slot, player in enumerate(players):
            if waiting[slot]:
                player.see_start(obs[slot])
                assert (rews[slot], done[slot]) == (0, False)
                continue
            ob = info["final_obs"][slot] if mode is SAME_STEP and done[slot] else obs[slot]
            player.see_step(rews[slot], ob, terminated[slot], truncated[slot])
        if mode is DISABLED:
            obs, _ = envs.reset(options={"reset_mask": done})
        if mode is NEXT_STEP:
            waiting = done
        else:
            assert np.array_equal(obs[:, 0] == 0, done)
    assert all(player.saw_every_ending for player in players)


@every_mode
def test_every_output_matches_gymnasiums_own_vector_env(mode):
    ours, theirs = ToGymnasiumVectorEnv(WalkEnv(3), mode), stock(mode)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    np.testing.assert_equal(
        ours.reset(seed=4), theirs.reset(seed=[gym3x.world_seed(4, n) for n in range(3)])
    )
    columns = 1 if mode is NEXT_STEP else 2  # a filler step uses up some of the noise
    for actions in np.random.default_rng(0).choice(3, (40, 3), p=[0.5, 0.4, 0.1]):
        (obs, *rest, info), (their_obs, *their_rest, their_info) = (
            envs.step(actions) for envs in (ours, theirs)
        )
        np.testing.assert_equal(obs[:, :columns], their_obs[:, :columns])
        np.testing.assert_equal(rest, their_rest)
        assert [array.dtype for array in rest] == [array.dtype for array in their_rest]
        np.testing.assert_equal(*([*i.pop("final_obs", [])] for i in (info, their_info)))
        np.testing.assert_equal(info, their_info)
        if mode is DISABLED and (done := rest[1] | rest[2]).any():
            np.testing.assert_equal(
                *(e.reset(options={"reset_mask": done}) for e in (ours, theirs))
            )


def test_disabled_mode_wants_every_ended_slot_reset():
    envs = ToGymnasiumVectorEnv(WalkEnv(3), "disabled")
    envs.reset()
    envs.step([2, 2, 0])
    obs, _ = envs.reset(options={"reset_mask": np.array([True, False, True])})
    assert obs[:, 0].tolist() == [0, 1, 0]
    with pytest.raises(gymnasium.error.ResetNeeded, match=r"\[1\]"):
        envs.step([0, 0, 0])
    with pytest.raises(ValueError, match="3 bools"):
        envs.reset(options={"reset_mask": [0, 1, 2]})


def test_a_list_of_seeds():
    obs, _ = ToGymnasiumVectorEnv(WalkEnv(3)).reset(seed=[9, 4, 7])
    np.testing.assert_equal(obs, stock(NEXT_STEP).reset(seed=[9, 4, 7])[0])


def test_a_bad_action_leaves_waiting_slots_waiting():
    envs = ToGymnasiumVectorEnv(WalkEnv(2))
    envs.step(actions := np.array([2, 0]))
    with pytest.raises(ValueError, match="slot 1"):
        envs.step([0, 3])
    assert envs.step(actions)[0][:, 0].tolist() == [0, 2]
    assert actions.tolist() == [2, 0]


def test_filler_actions_are_legal():
    class Strict(HarlDuel):
        def look(self):
            return *super().look()[:2], [[0, 1, 1]] * 2

        def step(self, actions):
            assert actions.all()
            return super().step(actions)

    envs = ToGymnasiumVectorEnv(gym3x.FromHarlEnv(Strict()))
    assert envs.step([2, 2])[2].all()
    assert envs.step([0, 0])[0]["ob"][:, 0].tolist() == [0, 0]


@every_mode
def test_nested_spaces(mode):
    envs = ToGymnasiumVectorEnv(identity(NESTED, 4), mode)
    obs, _ = envs.reset(seed=0)
    for _ in range(3):
        obs, rews, _, _, info = envs.step(obs)
        assert obs in envs.observation_space
        assert rews.tolist() == [1] * 4
    assert mode is not SAME_STEP or info["final_obs"][3] in envs.single_observation_space


@every_mode
def test_without_infos_the_python_run_does_not_grow_with_the_batch(mode):
    def lines_run(num):
        envs = ToGymnasiumVectorEnv(
            gym3x.make("timing", num, ob_space=ob_space, episode_len=2), mode, False
        )
        actions, lines, before = np.zeros(num, int), [], sys.gettrace()

        def trace(frame, event, arg):
            lines.append(event)
            return trace if "gym3x" in frame.f_code.co_filename else None

        sys.settrace(trace)
        try:
            for _ in range(6):
                ended = envs.step(actions)[3]
                if mode is DISABLED:
                    envs.reset(options={"reset_mask": ended})
        finally:
            sys.settrace(before)
        return lines.count("line")

    ob_space = WalkEnv().ob_space
    lines_run(2)  # fills the caches that a class's first use does
    assert lines_run(500) == lines_run(5)


def test_only_same_step_takes_an_env_that_cannot_restart():
    with pytest.raises(NotImplementedError, match="cannot restart.*SAME_STEP"):
        ToGymnasiumVectorEnv(PlainEnv())
    envs = ToGymnasiumVectorEnv(PlainEnv(), SAME_STEP)
    envs.reset()
    *_, terminated, truncated, info = [envs.step([0, 0]) for _ in range(3)][-1]
    assert (terminated.all(), truncated.any()) == (True, False)
    assert info["final_info"]["final_ob_is_stand_in"].all()


def test_gymnasiums_wrappers_render_and_close():
    inner = Painted(WalkEnv(2))
    envs = ToGymnasiumVectorEnv(inner, render_mode="rgb_array")
    envs = vector_wrappers.RecordEpisodeStatistics(vector_wrappers.NormalizeObservation(envs))
    envs.reset(seed=0)
    info = [envs.step(np.array([action, 0])) for action in (2, 1, 1, 2)][-1][4]
    assert (info["episode"]["r"][0], info["episode"]["l"][0]) == (3, 2)
    assert [frame[0, 0, 0] for frame in envs.render()] == [0, 1]
    envs.close()
    assert inner.closed


def test_infos_of_every_kind_survive_joining():
    infos = [
        {"n": 1, "deep": {"flag": np.True_}, "ragged": np.zeros(1), "name": "a", "v": np.ones(2)},
        {},
        {"n": 0.5, "ragged": np.zeros(2)},
    ]
    joined = join_infos(as_columns(infos, range(3)), 3)
    assert (joined["deep"]["flag"].dtype, joined["v"].shape) == (bool, (3, 2))
    np.testing.assert_equal(split_infos(joined, 3), infos)


@every_mode
def test_coming_back_gives_the_same_run(mode):
    assert_same(play(FromGymnasiumVectorEnv(stock(mode), seed=2)), play(WalkEnv(3, seed=2)))


@every_mode
@pytest.mark.parametrize(
    "make",
    [
        stock,
        lambda mode: stock(mode, lambda: identity(NESTED)),
        lambda mode: ToGymnasiumVectorEnv(WalkEnv(3), mode),
    ],
)
def test_coming_in_keeps_the_protocol(make, mode):
    report = check_env(lambda seed: FromGymnasiumVectorEnv(make(mode), seed), steps=20)
    assert report.unchecked == []


def test_async_sub_envs_survive_an_unknown_method():
    envs = gymnasium.make_vec("CartPole-v1", 2, "async", {"context": "spawn"})
    with FromGymnasiumVectorEnv(envs, seed=0) as env:
        with pytest.raises(AttributeError, match="get_state"):
            env.callmethod("get_state")
        assert env.callmethod("get_wrapper_attr", ["gravity"] * 2) == [9.8] * 2
        in_process = gym3x.vectorize_gym(2, None, {"id": "CartPole-v1"}, False, seed=0)
        assert_same(play(env), play(in_process))


def test_envs_that_reset_as_a_whole_need_filler_steps():
    native = functools.partial(gymnasium.make_vec, "CartPole-v1", 3, max_episode_steps=4)
    for envs in (native(), vector_wrappers.RecordEpisodeStatistics(stock(NEXT_STEP))):
        with pytest.raises(ValueError, match=f"{type(envs).__name__}.*filler_steps=True"):
            FromGymnasiumVectorEnv(envs)
    check_env(lambda: FromGymnasiumVectorEnv(native(), filler_steps=True), steps=20)
    run = play(FromGymnasiumVectorEnv(native(), seed=0, filler_steps=True), steps=5)
    assert [step["rew"][0] for step in run] == [0, 1, 1, 1, 1, 0]
    assert [step["first"][0] for step in run] == [True, False, False, False, False, True]
    assert run[5]["endings"]["truncated"].all()
    np.testing.assert_equal(run[5]["endings"]["final_ob"], run[4]["ob"])
