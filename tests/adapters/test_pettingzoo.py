import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from support.envs import PlainEnv, WalkEnv
from support.helpers import ONE_WORLD
from support.scripts import NESTED, HarlDuel, Player, identity

import gym3x
from gym3x.testing import check_env

pettingzoo = pytest.importorskip("pettingzoo")
checks = pytest.importorskip("pettingzoo.test")


class Relay(pettingzoo.ParallelEnv):
    """Each runner is in for the steps of its span. "b" joins late; only "a" ends of itself."""

    def __init__(self):
        self.spans = {"a": (0, 1), "b": (2, 4), "c": (0, 3)}
        self.possible_agents, self.metadata = list(self.spans), {}
        mask = spaces.MultiBinary(2)
        self.space = spaces.Dict(observation=spaces.Box(0, 9, (1,)), action_mask=mask)

    def observation_space(self, agent):
        return self.space

    def action_space(self, agent):
        return spaces.Discrete(2, start=5)

    def look(self):
        seen = [name for name, (start, end) in self.spans.items() if start <= self.time <= end]
        self.agents = [name for name in seen if self.time < self.spans[name][1]]
        ob = {"observation": [self.time + 1], "action_mask": [1, self.time % 2]}
        return dict.fromkeys(seen, ob), {name: {} for name in seen}

    def reset(self, seed=None, options=None):
        self.time = 0
        return self.look()

    def step(self, actions):
        assert list(actions) == self.agents
        self.time += 1
        obs, infos = self.look()
        terminated = {name: name == "a" for name in obs}
        truncated = {name: name not in self.agents for name in obs}
        return obs, {name: actions.get(name, 0) for name in obs}, terminated, truncated, infos


def mpe(name, **options):
    return pytest.importorskip(f"mpe2.{name}").parallel_env(max_cycles=5, **options)


def test_transitions():
    env, player = gym3x.ToPettingZooEnv(WalkEnv(1)), Player()
    for _ in range(12):
        if not env.agents:
            player.see_start(env.reset()[0]["agent_0"])
        step = env.step({"agent_0": player.action})
        ob, rew, terminated, truncated, _ = (part["agent_0"] for part in step)
        player.see_step(rew, ob, terminated, truncated)
    assert player.saw_every_ending


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym3x.make("haxball", red=2, max_ticks=300),
        lambda: identity(NESTED),
        lambda: gym3x.FromHarlEnv(HarlDuel()),
        pytest.param(
            lambda: gym3x.FromPettingZooEnv(Relay()),
            marks=pytest.mark.skipif(
                pettingzoo.__version__ < "1.27", reason="its checker ignores a Discrete's start"
            ),
        ),
        lambda: gym3x.FromPettingZooEnv(mpe("simple_speaker_listener_v4")),
    ],
)
def test_pettingzoos_checkers_pass(make):
    checks.parallel_api_test(gym3x.ToPettingZooEnv(make()), num_cycles=60)
    checks.parallel_seed_test(lambda: gym3x.ToPettingZooEnv(make()))
    env = gym3x.ToPettingZooEnv(make())
    assert all(ob in env.observation_space(name) for name, ob in env.reset()[0].items())


@pytest.mark.parametrize(
    "make",
    [
        Relay,
        lambda: mpe("simple_spread_v4"),
        lambda: mpe("simple_speaker_listener_v4"),
        lambda: mpe("simple_speaker_listener_v4", continuous_actions=True),
    ],
)
def test_coming_in_keeps_the_protocol(make):
    assert (
        check_env(lambda seed: gym3x.FromPettingZooEnv(make(), seed), steps=12).unchecked
        == ONE_WORLD
    )


def test_mpe_is_padded_and_otherwise_unchanged():
    plain = mpe("simple_speaker_listener_v4")
    env = gym3x.FromPettingZooEnv(mpe("simple_speaker_listener_v4"), seed=3)
    assert env.observe()[1]["action_mask"].sum(axis=1).tolist() == [3, 5]
    plain.reset(seed=3)
    for _ in range(5):
        obs, rews, *_ = plain.step({"speaker_0": 2, "listener_0": 4})
        env.act([2, 4])
        np.testing.assert_allclose(env.observe()[0], list(rews.values()), rtol=1e-6)
    endings = env.get_endings()
    assert endings.truncated.tolist() == [True, True]
    np.testing.assert_equal(endings.final_ob["ob"][0], np.pad(obs["speaker_0"], (0, 8)))
    np.testing.assert_equal(endings.final_ob["ob"][1], obs["listener_0"])
    np.testing.assert_equal(endings.final_ob["state"][1], plain.state())


def test_agents_that_leave_and_join():
    env, seen = gym3x.FromPettingZooEnv(Relay()), []
    for _ in range(4):
        env.act([1, 1, 0])
        rew, ob, _ = env.observe()
        seen.append((rew.tolist(), ob["ob"][:, 0].tolist(), ob["alive"].tolist()))
    assert seen == [
        ([6, 0, 5], [2, 0, 2], [0, 0, 1]),
        ([0, 0, 5], [0, 3, 3], [0, 1, 1]),
        ([0, 6, 5], [0, 4, 4], [0, 1, 0]),
        ([0, 6, 0], [1, 0, 1], [1, 0, 1]),
    ]
    assert env.get_endings().truncated.tolist() == [False, True, False]


def test_a_round_trip_keeps_who_leaves_and_why():
    plain, env = Relay(), gym3x.ToPettingZooEnv(gym3x.FromPettingZooEnv(Relay()))
    np.testing.assert_equal(env.reset(), plain.reset())
    while plain.agents:
        actions = dict.fromkeys(plain.agents, 6)
        obs, rews, terminated, truncated, _ = plain.step(actions)
        truncated = {name: truncated[name] and not terminated[name] for name in obs}
        np.testing.assert_equal(env.step(actions)[:4], (obs, rews, terminated, truncated))
        assert env.agents == plain.agents


def test_state_and_rendering():
    inner = mpe("simple_spread_v4", render_mode="rgb_array")
    env = gym3x.ToPettingZooEnv(gym3x.FromPettingZooEnv(inner), render_mode="rgb_array")
    env.reset(seed=0)
    assert env.state_space == inner.state_space
    np.testing.assert_equal(env.state(), inner.state())
    assert env.render().shape[2] == 3
    env.close()
    assert env.env.closed


def test_agents_that_come_back_must_not_leave():
    class Respawning(HarlDuel):
        def step(self, actions):
            self.out[:] = False
            return super().step(actions)

    leaving, staying = (
        gym3x.ToPettingZooEnv(gym3x.FromHarlEnv(Respawning()), None, "xy", leave)
        for leave in (True, False)
    )
    for env in (leaving, staying):
        env.reset()
        env.step({"x": 2, "y": 0})
    assert (leaving.agents, staying.agents) == (["y"], ["x", "y"])
    with pytest.raises(RuntimeError, match="agents_leave=False"):
        leaving.step({"y": 0})


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="one world"):
        gym3x.ToPettingZooEnv(WalkEnv(2))
    env = gym3x.ToPettingZooEnv(PlainEnv(1))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step({"agent_0": 0})
    env.reset()
    with pytest.raises(ValueError, match="lack.*agent_0"):
        env.step({})
    with pytest.raises(TypeError, match="parallel_env"):
        gym3x.FromPettingZooEnv(pytest.importorskip("mpe2.simple_v3").env())
    mixed = Relay()
    mixed.action_space = lambda agent: spaces.Box(0, 1) if agent == "a" else spaces.Discrete(2)
    with pytest.raises(ValueError, match="action spaces cannot be padded"):
        gym3x.FromPettingZooEnv(mixed)


def test_units_that_die_still_get_their_teams_result():
    weights = {"victory": 1, "loss": -1, "killEnemyUnit": 0, "killEnemyStatue": 0}
    game = gym3x.make("arena", actions="discrete", reward_function=weights)
    env, totals, deaths = gym3x.ToPettingZooEnv(game), [], 0
    for seed in range(4):
        env.reset(seed=seed)
        totals.append(dict.fromkeys(env.agents, 0))
        while env.agents:
            deaths += not (ob := game.observe()[1])["alive"].all()
            for name, rew in env.step(dict(zip(env.possible_agents, game.bot()(ob))))[1].items():
                totals[-1][name] += rew
    assert deaths
    assert [sorted(total.values()) for total in totals] == [[-1] * 3 + [1] * 3] * 4
