import gymnasium
import numpy as np
import pytest
from support.envs import WalkEnv
from support.scripts import BOUNDED, NESTED, HarlDuel, Player, identity

import gym3x
from gym3x.types import Integer, Real, TensorType

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
envs = pytest.importorskip("torchrl.envs")
torch = pytest.importorskip("torch")
GAMES = {
    "haxball": lambda: gym3x.make("haxball", 12, red=2, state=True),
    "arena": lambda: gym3x.make("arena", 12),
    "discrete arena": lambda: gym3x.make("arena", 6, actions="discrete"),
    "pictures": lambda: gym3x.make("timing", 2),
    "one team": lambda: gym3x.FromHarlEnv(HarlDuel()),
    "nested": lambda: identity(NESTED, 3),
    "bounded": lambda: identity(BOUNDED),
    "unbounded": lambda: identity(TensorType(Real("float64"), ()), 2),
    "integers": lambda: identity(TensorType(Integer("int16", -2, 2), (2,)), 2),
}


@pytest.mark.parametrize("name", GAMES)
def test_torchrls_checker_passes(name):
    env = gym3x.ToTorchRLEnv(gym3x.TimeLimitWrapper(GAMES[name](), 2))
    envs.check_env_specs(env, break_when_any_done="both")
    assert env.rollout(4, break_when_any_done=False)["next", "done"].any()
    env.close()
    assert env.env.closed


def test_transitions():
    env, players = gym3x.ToTorchRLEnv(WalkEnv(3)), [*map(Player, range(3))]
    now = env.reset()
    for _ in range(12):
        now["action"] = torch.tensor([player.action for player in players])
        step, now = env.step_and_maybe_reset(now)
        for player, row, ob in zip(players, step["next"], now["observation"]):
            player.see_step(row["reward"], row["observation"], row["terminated"], row["truncated"])
            if row["done"]:
                player.see_start(ob)
    assert all(player.saw_every_ending for player in players)


@pytest.mark.parametrize("groups", [None, {"odd": [1], "even": [2, 0]}], ids=str)
def test_groups_play_what_the_slots_would(groups):
    options = {"red": 2, "max_ticks": 30, "start": "random", "rewards": {"ball_distance": 1}}
    env = gym3x.ToTorchRLEnv(gym3x.make("haxball", 12, **options), groups)
    env.set_seed(4)
    rollout, plain = (
        env.rollout(12, break_when_any_done=False),
        gym3x.make("haxball", 12, 4, **options),
    )
    groups = groups or {"team_0": [0, 1], "team_1": [2]}
    assert env.group_map == {g: [f"agent_{a}" for a in agents] for g, agents in groups.items()}

    def by_slot(data, key):
        rows = torch.cat([data[group, key] for group in groups], 1)
        return rows[:, np.argsort(np.concatenate([*groups.values()]))].flatten(0, 1).numpy()

    for step in rollout.unbind(1):
        np.testing.assert_equal(by_slot(step, "observation"), plain.observe()[1])
        plain.act(by_slot(step, "action"))
        np.testing.assert_equal(by_slot(step["next"], "reward")[:, 0], plain.observe()[0])
    assert rollout["next", "truncated"].sum() == 8


def test_worlds_that_are_done_wait_for_the_rest(tmp_path):
    env = gym3x.ToTorchRLEnv(gym3x.DatasetRecorderWrapper(WalkEnv(8), tmp_path))
    torch.manual_seed(0)
    rollout = env.rollout(9, break_when_any_done=False, break_when_all_done=True)
    env.close()
    episodes = sorted(gym3x.load_dataset(tmp_path).episodes(), key=lambda e: e["slot"])
    assert len({len(episode["act"]) for episode in episodes}) > 1
    finals = rollout["next", "observation"][:, -1].numpy()
    np.testing.assert_equal(finals, np.stack([episode["final_ob"] for episode in episodes]))


def test_bad_use():
    with pytest.raises(ValueError, match=r"share out the agents \[0, 1\]"):
        gym3x.ToTorchRLEnv(gym3x.make("haxball"), {"both": [0, 0]})
    env = gym3x.ToTorchRLEnv(gym3x.make("identity"))
    step = env.rand_step(env.reset())
    with pytest.raises(RuntimeError, match="need a reset"):
        env.step(step)


@pytest.mark.parametrize(("name", "options"), [("Identity", {}), ("Haxball", {"blue": 0})])
def test_gym_env_takes_our_ids(name, options):
    envs.check_env_specs(envs.GymEnv(f"gym3x.register:{name}-v0", **options))


def test_gym_wrapper_takes_a_batch_without_autoreset():
    batch = gymnasium.make_vec("gym3x.register:Identity-v0", 4, autoreset_mode="disabled")
    envs.check_env_specs(envs.GymWrapper(batch), break_when_any_done="both")
