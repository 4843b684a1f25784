"""Does TorchRL's PPO learn through `ToTorchRLEnv`? Two Haxball team-mates share one policy.

    python demos/libraries/train_torchrl.py

Needs the `torchrl` extra.
"""

import torch
import typer
from tasks import Meter, drill
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.modules import MLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import gym3x

WORLDS, AGENTS = 128, 2
OBSERVATION, ACTION, LOGITS = (("agents", key) for key in ("observation", "action", "logits"))


def main(steps: int = 700_000) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    meter = Meter(drill(WORLDS * AGENTS, red=AGENTS))
    env = gym3x.ToTorchRLEnv(meter)

    def network(outputs: int, key: tuple[str, str]) -> TensorDictModule:
        layers = MLP(meter.ob_space.size, outputs, num_cells=[64, 64])
        return TensorDictModule(layers, in_keys=[OBSERVATION], out_keys=[key])

    actor = ProbabilisticActor(
        network(meter.ac_space.eltype.n, LOGITS),
        in_keys={"logits": LOGITS},
        out_keys=[ACTION],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    loss = ClipPPOLoss(actor, network(1, ("agents", "state_value")))
    keys = {key: ("agents", key) for key in ("action", "reward", "done", "terminated")}
    loss.set_keys(**keys, value=("agents", "state_value"))
    loss.make_value_estimator(gamma=0.9, lmbda=0.9)
    optimizer = torch.optim.Adam(loss.parameters(), 3e-3)

    collector = Collector(
        env, actor, frames_per_batch=WORLDS * 16, auto_register_policy_transforms=False
    )
    for batch in collector:
        for key in ("done", "terminated"):  # a world's ending is each of its agents'
            batch["next", "agents", key] = batch["next", key][:, :, None].expand(-1, -1, AGENTS, 1)
        with torch.no_grad():
            loss.value_estimator(
                batch,
                params=loss.critic_network_params,
                target_params=loss.target_critic_network_params,
            )
        advantage = batch["advantage"]
        batch["advantage"] = (advantage - advantage.mean()) / advantage.std()
        rows = batch.reshape(-1)
        for _ in range(2):
            for chosen in torch.randperm(len(rows)).chunk(4):
                parts = loss(rows[chosen])
                optimizer.zero_grad()
                (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
                optimizer.step()
        if meter.steps >= steps:
            break
    meter.report()
    collector.shutdown()


if __name__ == "__main__":
    typer.run(main)
