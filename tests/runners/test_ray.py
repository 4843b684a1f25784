"""On a real cluster of two nodes, both on loopback."""

from functools import partial

import pytest
from support.envs import WalkEnv
from support.faulty import FaultyEnv, SlowToSave
from support.first_ready import Stories
from support.helpers import assert_same, play

import gym3x
from gym3x.testing import check_env

ray = pytest.importorskip("ray")
pytestmark = [
    pytest.mark.filterwarnings("ignore"),  # Ray leaves files and processes for the collector
]


def test_results_are_the_pools(cluster):
    env_fns = [lambda env_id: WalkEnv(2, seed=gym3x.world_seed(0, 2 * env_id))] * 2
    with gym3x.RayEnv(env_fns) as env, gym3x.PoolEnv(env_fns) as pool:
        assert_same(play(env), play(pool))
        env.restart()
        check_env(env, steps=10)


@pytest.mark.parametrize(
    ("fault", "cause"), [("raise", "boom"), ("kill", "lost"), ("hang", "timed out")]
)
def test_faults_name_the_worker(cluster, fault, cause, tmp_path):
    env_fns = [partial(FaultyEnv, "none", tmp_path / "closed"), partial(FaultyEnv, fault)]
    with gym3x.RayEnv(env_fns, timeout=2 if fault == "hang" else None) as env:
        env.act([0, 0, 2, 0])
        for call in (env.observe, env.get_info):
            with pytest.raises(gym3x.SubprocError, match=rf"worker 1 \(slots 2-3\).*{cause}"):
                call()
    assert (tmp_path / "closed").exists()


def test_close_reports_a_failure_in_the_last_act(cluster):
    env = gym3x.RayEnv([partial(FaultyEnv, "raise")])
    env.act([2, 0])
    with pytest.raises(gym3x.SubprocError, match="boom"):
        env.close()


def test_close_waits_for_an_actor_that_is_still_saving(cluster, tmp_path):
    with gym3x.RayEnv([lambda: SlowToSave(tmp_path)]) as env:
        env.act_except([1, 1, 1], [1])
        assert env.observe()[1][:, 0].tolist() == [1, 0, 1]
        gym3x.save_checkpoint(env, tmp_path / "run"), env.act([0] * 3)
        gym3x.load_checkpoint(env, tmp_path / "run")
        assert env.observe()[1][:, 0].tolist() == [1, 0, 1]
    assert len([*tmp_path.iterdir()]) == 19


def test_first_ready_stepping(cluster):
    cartpoles = partial(gym3x.make, "gym/CartPole-v1", max_episode_steps=6)
    env_fns = [partial(cartpoles, 2, gym3x.world_seed(0, start)) for start in (0, 2)]
    with gym3x.RayEnv(env_fns) as env:
        whole = cartpoles(4, 0)
        assert_same(Stories(env, 20).first_ready(), Stories(whole, 20).in_lockstep())
        assert_same(play(env, 8), play(whole, 8))


@pytest.mark.parametrize("fault", ["raise", "kill", "hang"])
def test_respawning(cluster, fault):
    env_fns = [FaultyEnv, partial(FaultyEnv, fault)]
    with gym3x.RayEnv(env_fns, timeout=2 if fault == "hang" else None, respawn=2) as env:
        env.act([1, 1, 2, 1])
        assert env.get_endings().truncated.tolist() == [True, True]
        env.send([1, 1, 2, 1], env.recv().slots)
        ready = env.recv(4)
        assert (ready.ob[:, 0].tolist(), ready.endings.slots.tolist()) == ([2, 2, 0, 0], [2, 3])
        assert [loss.slots for loss in env.losses] == [[2, 3]] * 2
        env.send([1, 1, 2, 1], ready.slots)
        with pytest.raises(gym3x.SubprocError, match="worker 1"):
            env.recv(4)


def test_the_loss_of_a_node(cluster):
    class Located(WalkEnv):
        def node(self):
            return [ray.get_runtime_context().get_node_id()] * self.num

    def on_both_nodes(**options):
        for _ in range(8):  # an old Ray spreads actors that reserve nothing at random
            env = gym3x.RayEnv([partial(Located, 1)] * 4, **options)
            if len(set(env.callmethod("node"))) == 2:
                return env
            env.close()
        pytest.fail("the actors never spread")

    with on_both_nodes() as env, on_both_nodes(respawn=4) as survivor:
        nodes, survivors_nodes = env.callmethod("node"), survivor.callmethod("node")
        (doomed,) = cluster.worker_nodes
        cluster.remove_node(doomed, allow_graceful=False)
        with pytest.raises(gym3x.SubprocError, match="was lost") as raised:
            play(env, 1000)
        assert nodes[raised.value.worker] == doomed.node_id
        survivor.act([1] * 4)
        lost = [slot for slot, node in enumerate(survivors_nodes) if node == doomed.node_id]
        assert survivor.get_endings().slots.tolist() == lost != []
        assert doomed.node_id not in survivor.callmethod("node")
