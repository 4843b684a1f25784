"""Does Tianshou's PPO learn through `ToTianshouVectorEnv`?

    python demos/libraries/train_tianshou.py

Needs the `tianshou` extra.
"""

import torch
import typer
from tasks import Meter, drill
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import DiscreteActor, DiscreteCritic

import gym3x

SLOTS, BATCH = 256, 4096


def main(steps: int = 100_000) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    meter = Meter(drill(SLOTS))
    envs = gym3x.ToTianshouVectorEnv(meter)
    space = envs.action_space[0]

    def body() -> Net:
        return Net(state_shape=meter.ob_space.shape, hidden_sizes=[64, 64])

    actor = DiscreteActor(preprocess_net=body(), action_shape=space.n, softmax_output=False)
    algorithm = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=space),
        critic=DiscreteCritic(preprocess_net=body()),
        optim=AdamOptimizerFactory(lr=3e-3),
        gamma=0.9,
        max_batchsize=BATCH,
    )
    algorithm.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, VectorReplayBuffer(BATCH, SLOTS)),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=BATCH,
            update_step_num_repetitions=4,
            batch_size=1024,
            show_progress=False,
        )
    )
    meter.report()


if __name__ == "__main__":
    typer.run(main)
