"""The protocol, states, threads, the picture, the keyboard and the adapters."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from games.arena.scenes import ENEMY1, Scene, edited
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import assert_same, play, python

import gym3x
from gym3x.bench import benchmark
from gym3x.games.arena import ITEMS, ArenaEnv
from gym3x.games.arena.bot import workload
from gym3x.games.arena.saving import FORMAT, SAVED
from gym3x.kit.states import StateFormat
from gym3x.testing import check_env


@pytest.mark.parametrize("options", [{}, {"actions": "discrete", "state": True}], ids=str)
def test_check_env(options):
    def make(num=18, seed=None):
        return gym3x.make("gym3x.games.arena:ArenaEnv", num, seed, max_steps=20, **options)

    assert check_env(make, steps=45).unchecked == []


def battle(env, steps):
    """Observations and rewards under the bot, which unlike random play gets into fights."""
    bot, seen = env.bot(), []
    for _ in range(steps):
        env.act(bot(env.observe()[1], None))
        seen.append(env.observe())
    return seen


def test_an_arena_plays_the_same_in_any_batch_on_any_threads():
    whole = battle(ArenaEnv(n_arenas=70, seed=3, threads=1), 150)
    assert_same(whole, battle(ArenaEnv(n_arenas=70, seed=3, threads=3), 150))
    alone = battle(ArenaEnv(seed=gym3x.world_seed(3, 69)), 150)
    assert_same([ob["ob"][-6:] for _, ob, _ in whole], [ob["ob"] for _, ob, _ in alone])
    assert any(first.any() for _, _, first in alone)


@pytest.mark.parametrize(
    ("setting", "arenas", "steps"),
    [
        ("NUMBA_DISABLE_JIT", 2, 30),
        pytest.param("NUMBA_BOUNDSCHECK", 35, 160, marks=pytest.mark.slow),
    ],
)
def test_checked_and_interpreted_kernels_agree(setting, arenas, steps, tmp_path):
    script = f"""
        import pickle
        from gym3x.games.arena import ArenaEnv

        env = ArenaEnv(n_arenas={arenas}, seed=0, max_steps={steps - 2}, state=True)
        bot, seen = env.bot(), []
        for _ in range({steps}):
            env.act(bot(env.observe()[1], None))
            seen.append(env.observe())
        with open("seen", "wb") as file:
            pickle.dump(seen, file)
    """
    python(script, cwd=tmp_path, **{setting: "1"})
    usual = battle(ArenaEnv(n_arenas=arenas, seed=0, max_steps=steps - 2, state=True), steps)
    assert_same(pickle.loads((tmp_path / "seen").read_bytes()), usual)


def test_discrete_actions_are_the_dict_actions_that_they_name():
    meanings = {
        "wait": {}, "forward": {"move": 1}, "backward": {"move": -1}, "left": {"rotate": -1},
        "right": {"rotate": 1}, "chase": {"chase": 1}, "cast1": {"cast": 1}, "cast3": {"cast": 3},
        "chase_own_statue": {"chase": 1, "focus": 1}, "chase_enemy3": {"chase": 1, "focus": 7},
    }  # fmt: skip
    units = {0: (0, 0, "Pistol", None, "Shell"), 3: (4, 1)}
    for name, parts in meanings.items():
        full, simple = (
            Scene(units, actions=a).set(focus={0: ENEMY1}) for a in ("dict", "discrete")
        )
        full.step(**{part: {0: value} for part, value in parts.items()})
        simple.env.act([simple.env.mask_names.index(name), 0, 0, 0, 0, 0])
        assert full.env.get_state() == simple.env.get_state(), name
    assert simple.set(health={0: 0}).allowed(0) == {"wait"}


def test_a_state_carries_a_battle_into_an_env_with_other_teams():
    env = ArenaEnv(n_arenas=40, seed=0, reward_function={"damageTaken": -1})
    battle(env, 30)
    other = ArenaEnv(n_arenas=40, home_team=[{"slots": [None] * 3, "primaryColor": "navy"}])
    other.callmethod("set_state", env.callmethod("get_state"))
    assert_same([env.observe(), env.render(239)], [other.observe(), other.render(239)])
    assert_same(battle(env, 5), battle(other, 5))


def test_a_stored_version_1_state_restores():
    state, env = (Path(__file__).parent / "format_1.state").read_bytes(), ArenaEnv()
    env.set_state([state] * 6)
    ob = env.observe()[1]["ob"]
    assert ob[:, env.ob_names.index("health")] * 100 == pytest.approx(
        [100.0, 97.0, 30.0, 100.0, 39.0, 100.0]
    )
    assert ob[0, env.ob_names.index("clock")] == pytest.approx(24 / 150)
    assert env.get_state()[0] == state


@given(st.data())
def test_a_damaged_state_changes_nothing(data):
    env = ArenaEnv(seed=0)
    before, state = env.get_state(), bytearray(ArenaEnv(seed=1).get_state()[0])
    place = data.draw(st.integers(0, len(state) - 1))
    if data.draw(st.booleans()):
        state[place] ^= data.draw(st.integers(1, 255))
    else:
        del state[place:]
    with pytest.raises(ValueError, match="slot 0"):
        env.set_state([bytes(state)] * 6)
    assert env.get_state() == before


@given(st.sampled_from(SAVED.names), st.data())
def test_a_state_with_any_values_is_refused_or_safe(name, data):
    env, dtype = ArenaEnv(seed=0), SAVED[name].base
    raw = data.draw(st.binary(min_size=dtype.itemsize, max_size=dtype.itemsize))
    value = np.frombuffer(raw, dtype)[0] if name != "first" else False
    before = env.get_state()
    try:
        env.set_state(edited(before, **{name: value}))
    except ValueError:
        assert env.get_state() == before
    else:
        play(env, 3)  # which checks every output against its space
        assert env.render().any()


def test_foreign_and_impossible_states_say_why():
    env = ArenaEnv()
    later = StateFormat("arena", 2, {}, SAVED, 6).encode(FORMAT.decode(env.get_state()[:1]))
    with pytest.raises(ValueError, match="version 2, not 1"):
        env.set_state(later)
    with pytest.raises(ValueError, match="impossible cast_target"):
        env.set_state(edited(env.get_state(), cast_target={2: 8}))


def test_the_picture_shows_colours_health_focus_and_the_slot():
    env = ArenaEnv(home_team=[{"primaryColor": "#ff00ff", "secondaryColor": "navy"}], seed=0)
    picture = env.render()
    assert picture.shape == (528, 768, 3)
    for color in ((255, 0, 255), (0, 0, 128)):
        columns = np.nonzero((picture == color).all(axis=2))[1]
        assert len(columns) > 100
        assert columns.max() < 384
    effects = [f"{name}_until" for name in ("dazed", "slowed", "shielded", "armoured", "lifted")]
    changes = [
        {"health": {0: 50}},
        {"health": {0: 0}},
        {"statue_health": {1: 9}},
        {"focus": {0: 5}},
    ]
    changes += [{name: {0: 99}} for name in (*effects, "taunted_until", "cast_lands")]
    fields = [Scene({0: (0, 0)}).set(**change).env.render()[:440].tobytes() for change in changes]
    fields += [Scene({0: (0, 0)}).env.render(slot)[:440].tobytes() for slot in (0, 1)]
    assert len(set(fields)) == len(fields)
    with pytest.raises(ValueError, match="slot must be from 0 to 5"):
        env.render(6)


@pytest.mark.parametrize("name", ITEMS)
def test_the_picture_shows_each_items_hit(name):
    scene = Scene({0: (0, 0, name), 3: (1.9, 0)}).cast(0, ENEMY1)
    assert (scene.env.render() != scene.set(landed_at=-99).env.render()).any()


def test_keys():
    held = [["W", "LEFT", "X", "5"], [], ["F1"], ["DOWN"], ["SPACE"], ["UP", "D"]]
    env = ArenaEnv(actions="discrete")
    actions = np.concatenate(env.callmethod("keys_to_act", held))
    names = ["chase_enemy1", "wait", "wait", "backward", "chase", "right"]
    assert [env.mask_names[action] for action in actions] == names

    env = ArenaEnv()
    action = gym3x.types_np.concat(env.callmethod("keys_to_act", held))
    env.act(action)
    assert {name: part.tolist() for name, part in action.items()} == {
        "move": [1, 0, 0, -1, 0, 1],
        "rotate": [-1, 0, 0, 0, 0, 1],
        "chase": [1, 0, 0, 0, 1, 0],
        "cast": [2, 0, 0, 0, 0, 0],
        "focus": [5, 0, 0, 0, 0, 0],
    }
    with pytest.raises(TypeError, match="list of key names for each slot"):
        env.keys_to_act(["UP"])


@pytest.mark.parametrize("actions", ["dict", "discrete"])
def test_the_benchmark_can_replay_the_bot(actions):
    assert benchmark(ArenaEnv(12, actions=actions), seconds=0, policy=workload).worlds == 2


def test_harl_plays_whole_games():
    arena = ArenaEnv(n_arenas=4, actions="discrete", state=True, seed=0)
    env, bot = gym3x.ToShareVecEnv(arena), arena.bot()
    obs, share_obs, available = env.reset()
    assert (obs.shape, share_obs.shape, available.shape) == ((4, 6, 72), (4, 6, 170), (4, 6, 16))
    deaths, endings = 0, []
    for _ in range(150):
        actions = bot(obs.reshape(24, -1), None).reshape(4, 6, 1)
        obs, _, _, dones, infos, available = env.step(actions)
        out = dones & ~dones.all(axis=1, keepdims=True)
        assert (available[out] == [1] + [0] * 15).all()
        deaths += out.sum()
        endings += [info[0] for info, done in zip(infos, dones) if done.all()]
    assert deaths > 0
    assert len(endings) >= 4
    assert all(info["bad_transition"] == (info["ended_by"] == "time") for info in endings)


@pytest.mark.parametrize("actions", ["dict", "discrete"])
@pytest.mark.parametrize("agents_leave", [True, False])
def test_pettingzoo_plays_a_whole_game(actions, agents_leave):
    pytest.importorskip("pettingzoo")
    arena = ArenaEnv(actions=actions, state=True, reward_function={"victory": 10})
    env, bot = gym3x.ToPettingZooEnv(arena, agents_leave=agents_leave), arena.bot()
    obs, counts = env.reset(seed=0)[0], set()
    assert env.agents == ["home_0", "home_1", "home_2", "away_0", "away_1", "away_2"]
    while env.agents:
        counts.add(len(env.agents))
        assert all(env.observation_space(agent).contains(obs[agent]) for agent in env.agents)
        assert env.state_space.contains(env.state())
        chosen = bot(np.stack([obs[agent]["observation"] for agent in env.agents]), None)
        rows = {agent: gym3x.types_np.take(chosen, row) for row, agent in enumerate(env.agents)}
        obs, rewards, _, _, infos = env.step(rows)
    assert (len(counts) > 1) == agents_leave
    assert {info["outcome"] for info in infos.values()} == {-1, 1}
    assert all((rewards[agent] >= 10) == (infos[agent]["outcome"] == 1) for agent in rewards)


@pytest.mark.parametrize("actions", ["dict", "discrete"])
def test_pettingzoos_own_checks(actions):
    checks = pytest.importorskip("pettingzoo.test")

    def make():
        return gym3x.ToPettingZooEnv(ArenaEnv(actions=actions, seed=0))

    checks.parallel_api_test(make(), num_cycles=200)
    checks.parallel_seed_test(make)
