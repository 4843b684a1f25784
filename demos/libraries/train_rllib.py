"""Does RLlib's PPO learn from one batch of games, through Gymnasium's vector entry point?

    python demos/libraries/train_rllib.py

Needs `ray[rllib]` and torch. Ray stays on this machine, and reports nothing to anyone.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import typer
from tasks import DRILL, drill, report

# Ray reads these as it is imported.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")

import ray
from ray.cluster_utils import Cluster
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

SLOTS, BATCH, STEPS = 64, 2048, 80_000


@contextmanager
def local_ray() -> Iterator[None]:
    """Even with its dashboard off, a plain `ray.init()` asks clouds' metadata servers."""
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 80 * 2**20}
    with mock.patch("ray._private.node.Node.start_api_server", return_value=None):
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            assert "dashboard" not in cluster.head_node.all_processes
            ray.init(address=cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
            yield
        finally:
            ray.shutdown()
            cluster.shutdown()


def train(steps: int = STEPS) -> None:
    config = (
        PPOConfig()
        .environment("gym3x.register:Haxball-v0", env_config={"blue": 0, **DRILL})
        .env_runners(
            num_env_runners=0,
            num_envs_per_env_runner=SLOTS,
            gym_env_vectorize_mode="vector_entry_point",
        )
        .training(
            train_batch_size_per_learner=BATCH, minibatch_size=512, num_epochs=4, lr=3e-3, gamma=0.9
        )
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64]))
        .debugging(seed=0)
    )
    algorithm, returns = config.build_algo(), []
    began = time.perf_counter()
    for _ in range(steps // BATCH):
        played = algorithm.train()["env_runners"]
        returns += [played["episode_return_mean"]] if played.get("num_episodes") else []
    seconds = time.perf_counter() - began
    algorithm.stop()
    report(returns, int(played["num_env_steps_sampled_lifetime"]), seconds, drill(SLOTS))


def main(steps: int = STEPS) -> None:
    with local_ray():
        train(steps)


if __name__ == "__main__":
    typer.run(main)
