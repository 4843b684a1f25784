"""Does ALF's PPO learn through `ToTimeStepEnv`? This is a configuration for ALF's own trainer.

    PYTHONPATH=demos/libraries python -m alf.bin.train --conf demos/libraries/alf_conf.py \
        --root_dir runs/alf --nostore_snapshot

Needs ALF (github.com/HorizonRobotics/alf).
"""

import alf
from alf.examples import ppo_conf  # noqa: F401
from alf.networks import ActorDistributionNetwork, ValueNetwork
from alf.trainers import policy_trainer
from tasks import Meter, drill

import gym3x


class Reported(Meter):
    def close(self) -> None:
        self.report()
        super().close()


def load(name: str, batch_size: int) -> gym3x.ToTimeStepEnv:
    return gym3x.ToTimeStepEnv(Reported(drill(batch_size)))


load.batched = True  # so ALF asks for one batch, and starts no process for each env
# ALF's trainer would serve HTTP on every network interface, with no password.
policy_trainer.start_server = lambda port: None

alf.config("create_environment", env_load_fn=load, num_parallel_environments=256)
alf.config("ActorDistributionNetwork", fc_layer_params=(64, 64))
alf.config("ValueNetwork", fc_layer_params=(64, 64))
alf.config(
    "ActorCriticAlgorithm",
    actor_network_ctor=ActorDistributionNetwork,
    value_network_ctor=ValueNetwork,
    optimizer=alf.optimizers.AdamTF(lr=3e-3),
)
alf.config("PPOLoss", gamma=0.9, normalize_advantages=True)
alf.config(
    "TrainerConfig",
    unroll_length=16,
    mini_batch_length=1,
    mini_batch_size=1024,
    num_updates_per_train_iter=4,
    num_iterations=60,
    num_checkpoints=1,
    random_seed=0,
)
