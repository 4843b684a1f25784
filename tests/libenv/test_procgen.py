"""OpenAI's binary on any Python. tests/real_gym3 compares it with the procgen package."""

import shutil
import sys

import numpy as np
import pytest
from gymnasium.utils import env_checker
from support.helpers import assert_same, play, python
from support.libenv import RECORDED_DIGEST, digest_of_games, procgen_or_skip

import gym3x
from gym3x.libenv.procgen import GAMES, make_procgen, with_checksum
from gym3x.testing import check_env


@pytest.fixture(autouse=True)
def package():
    return procgen_or_skip()


@pytest.mark.skipif(sys.platform != "linux", reason="recorded from the Linux binary")
def test_plays_what_the_procgen_package_played():
    assert digest_of_games(make_procgen(",".join(GAMES), 16, seed=7)) == RECORDED_DIGEST


@pytest.mark.parametrize(
    ("game", "num", "options"),
    [
        ("bigfish", 1, {}),
        ("dodgeball,maze", 2, {"num_threads": 0}),
        ("starpilot", 2, {"use_generated_assets": True}),
    ],
)
def test_keeps_the_rules(game, num, options):
    assert check_env(lambda seed: make_procgen(game, num, seed, **options), steps=20).endings > 0


def test_seeds():
    def run(**options):
        return play(make_procgen("coinrun", 3, **options), 5)

    assert_same(run(seed=3), run(rand_seed=3, num_threads=0))
    assert_same(run(seed=3), run(seed=np.int64(3 + 2**32)))
    assert_same(run(seed=2**32 - 1), run(rand_seed=-1))
    assert run()[0]["info"] != run()[0]["info"]


def test_a_seeded_restart_is_a_new_env_in_every_game():
    used = make_procgen(",".join(GAMES), 16, seed=0)
    play(used, 60)
    used.restart(seed=5)
    assert_same(play(used, 150), play(make_procgen(",".join(GAMES), 16, seed=5), 150))


def test_unseeded_restarts_draw_from_the_chosen_levels():
    env, levels = make_procgen("maze,miner", 2, seed=0, start_level=10, num_levels=3), set()
    for _ in range(30):
        env.restart([1])
        levels.add(env.get_info()[1]["level_seed"])
    assert levels == {10, 11, 12}


def test_a_state_carries_on_in_another_env():
    source, target = (make_procgen(",".join(GAMES), 16, seed) for seed in (0, 1))
    play(source, 20)
    assert target.callmethod("set_state", source.callmethod("get_state")) == [None] * 16
    assert len(target.get_endings()) == 0
    assert_same(target.observe(), source.observe())
    assert_same(play(target)[1:], play(source)[1:])


def state_of(game="chaser", **options):
    return make_procgen(game, **options).get_state()[0]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda state: b"", "slot 1 is damaged"),
        (lambda state: state[:-1], "slot 1 is damaged"),
        (lambda state: state[:-9], "with_checksum"),
        (lambda state: state[:-99] + bytes([state[-99] ^ 1]) + state[-98:], "slot 1 is damaged"),
        (lambda state: state.hex(), "slot 1 is str"),
        (lambda state: state_of("maze"), "saved by maze, not chaser"),
        (lambda state: state_of(distribution_mode="extreme"), "another distribution_mode"),
        (lambda state: state_of(restrict_themes=True), "another restrict_themes"),
    ],
)
def test_a_bad_state_changes_nothing(spoil, words):
    good = state_of()
    for env in make_procgen("chaser", 2), gym3x.ConcatEnv(make_procgen("chaser") for _ in "ab"):
        before = env.callmethod("get_state")
        with pytest.raises(ValueError, match=words.replace("slot 1", "slot [01]")):
            env.callmethod("set_state", [good, spoil(good)])
        assert env.callmethod("get_state") == before


def test_other_misuses_of_states():
    good = state_of()
    for states in (good, [good, good], None):
        with pytest.raises(ValueError, match="list of 1 states"):
            make_procgen("chaser").set_state(states)
    with pytest.raises(ValueError, match="whole state"):
        with_checksum(good[:100])
    env = make_procgen("chaser", use_generated_assets=True)
    for call in (env.get_state, lambda: env.set_state([good]), env.restart):
        with pytest.raises(NotImplementedError, match="use_generated_assets"):
            call()


def test_keys_to_act():
    held = [[], ["LEFT"], ["UP", "RIGHT", "D"], ["E"], ["F1"]]
    actions = make_procgen("coinrun", 5).callmethod("keys_to_act", held)
    assert [action.tolist() for action in actions] == [[4], [1], [8], [14], [4]]


def test_render_is_large_only_on_request():
    assert make_procgen("maze").render().shape == (64, 64, 3)
    env = make_procgen("maze", 2, render_mode="rgb_array")
    assert env.render(1).shape == (512, 512, 3)
    assert_same(env.render(1), env.get_info()[1]["rgb"])


def test_resource_root(package, tmp_path):
    with pytest.raises(ValueError, match="missing or not a PNG"):
        make_procgen("maze", resource_root=tmp_path)
    copy = shutil.copytree(package / "data/assets", tmp_path / "skïn")
    for ground in (copy / "topdown_backgrounds").iterdir():
        shutil.copy(next((copy / "water_backgrounds").glob("*.png")), ground)
    usual = make_procgen("maze", seed=0).render().sum()
    with pytest.raises(ValueError, match="once a process"):
        make_procgen("maze", resource_root=copy)
    script = f"""
        from gym3x.libenv.procgen import make_procgen
        print(make_procgen("maze", seed=0, resource_root={str(copy)!r}).render().sum())
    """
    assert int(python(script).stdout) != usual


def test_exits_cleanly_in_mid_step_and_imports_neither_package():
    script = """
        import sys
        from gym3x.libenv.procgen import make_procgen
        env = make_procgen("bossfight", 64)
        env.act([4] * 64)
        print({"gym3", "procgen"} & set(sys.modules))
    """
    done = python(script)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_by_name():
    by_name = gym3x.make("procgen/heist", 2, seed=1, distribution_mode="easy")
    assert_same(play(by_name), play(make_procgen("heist", 2, 1, distribution_mode="easy")))
    assert_same(play(gym3x.make("procgen/maze", rand_seed=1)), play(make_procgen("maze", seed=1)))
    with pytest.raises(ValueError, match="Did you mean 'num_levels'"):
        gym3x.make("procgen/heist", num_level=3)
    with pytest.raises(ValueError, match="Did you mean .*heist'"):
        gym3x.make("procgen/hiest")


def test_passes_gymnasiums_checker():
    env_checker.check_env(gym3x.ToGymnasiumEnv(make_procgen("coinrun")), skip_render_check=True)


def test_stable_baselines3_sees_the_same_steps():
    pytest.importorskip("stable_baselines3")
    venv, bare = gym3x.ToSB3VecEnv(make_procgen("starpilot", 2)), make_procgen("starpilot", 2, 3)
    venv.seed(3)
    assert_same(venv.reset(), bare.observe()[1])
    for action in np.random.default_rng(0).integers(15, size=(200, 2)):
        ob, rew, done, _ = venv.step(action)
        bare.act(action)
        assert_same((rew, ob, done), bare.observe())
