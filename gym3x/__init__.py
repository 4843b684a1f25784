"""Fast batched reinforcement-learning environments on gym3's observe/act protocol."""

import importlib
from typing import Any

from gym3x import testing, types, types_np
from gym3x.bench import benchmark
from gym3x.checkpoints import load_checkpoint, save_checkpoint
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env
from gym3x.core.guide import Guide
from gym3x.core.seeding import world_seed
from gym3x.core.slots import chosen_slots
from gym3x.core.to_host import ToHostWrapper
from gym3x.core.wrapper import Wrapper, unwrap
from gym3x.evaluation import evaluate
from gym3x.pictures.tiling import tile_images
from gym3x.registry import make
from gym3x.runners.concat import ConcatEnv
from gym3x.system.functions import call_func
from gym3x.testing import check_env, check_learner
from gym3x.wrappers import (
    ActionRepeatWrapper,
    ActionWrapper,
    ChannelFirstWrapper,
    ClipActionWrapper,
    DelayWrapper,
    EpisodeStatsWrapper,
    ExtractDictObWrapper,
    FlattenObservationWrapper,
    FrameStackWrapper,
    GrayscaleWrapper,
    NormalizeObservationWrapper,
    NormalizeRewardWrapper,
    ObservationWrapper,
    ProfileWrapper,
    RescaleActionWrapper,
    ResizeWrapper,
    RewardWrapper,
    StatefulWrapper,
    TimeLimitWrapper,
    TorchWrapper,
)

__version__ = "0.1.0"

__all__ = [
    "ActionRepeatWrapper",
    "ActionWrapper",
    "ChannelFirstWrapper",
    "ClipActionWrapper",
    "ConcatEnv",
    "DelayWrapper",
    "Endings",
    "Env",
    "EpisodeStatsWrapper",
    "ExtractDictObWrapper",
    "FlattenObservationWrapper",
    "FrameStackWrapper",
    "GrayscaleWrapper",
    "Guide",
    "NormalizeObservationWrapper",
    "NormalizeRewardWrapper",
    "ObservationWrapper",
    "ProfileWrapper",
    "RescaleActionWrapper",
    "ResizeWrapper",
    "RewardWrapper",
    "StatefulWrapper",
    "TimeLimitWrapper",
    "ToHostWrapper",
    "TorchWrapper",
    "Wrapper",
    "action_checker",
    "benchmark",
    "call_func",
    "check_env",
    "check_learner",
    "chosen_slots",
    "evaluate",
    "load_checkpoint",
    "make",
    "save_checkpoint",
    "testing",
    "tile_images",
    "types",
    "types_np",
    "unwrap",
    "world_seed",
]

# Names whose modules load something heavy, or an extra, and so are imported on first use.
_LAZY = {
    "AsynchronousWrapper": "runners.thread",
    "PoolEnv": "runners.pool.env",
    "RayEnv": "runners.ray_actors",
    "SubprocEnv": "runners.pool.env",
    "SubprocError": "runners.failures",
    "ThreadEnv": "runners.thread",
    "OpponentPool": "selfplay.pool",
    "OpponentWrapper": "selfplay.opponent",
    "Standings": "selfplay.standings",
    "tournament": "selfplay.round_robin",
    "Interactive": "viewing.interactive",
    "TrajectoryRecorderWrapper": "viewing.recording.trajectory_recorder",
    "VideoRecorderWrapper": "viewing.recording.video_recorder",
    "ViewerWrapper": "viewing.viewer",
    "Page": "viewing.page.document",
    "record_page": "pages",
    "load_trajectory": "viewing.recording.trajectory_files",
    "Dataset": "datasets.dataset",
    "DatasetRecorderWrapper": "datasets.recorder",
    "load_dataset": "datasets.dataset",
    "FromBaselinesVecEnv": "adapters.baselines",
    "FromGymEnv": "adapters.gym.from_gym",
    "FromGymnasiumEnv": "adapters.gym.from_gym",
    "FromGymnasiumVectorEnv": "adapters.gym.from_gymnasium_vector",
    "FromHarlEnv": "adapters.multi_agent.from_harl",
    "FromPettingZooEnv": "adapters.multi_agent.from_pettingzoo",
    "ToBaselinesVecEnv": "adapters.baselines",
    "ToDmEnv": "adapters.to_dm_env",
    "ToGym3Env": "adapters.to_gym3",
    "ToGymEnv": "adapters.gym.to_gym",
    "ToGymnasiumEnv": "adapters.gym.to_gymnasium",
    "ToGymnasiumVectorEnv": "adapters.gym.to_gymnasium_vector",
    "ToJaxEnv": "adapters.to_jax",
    "ToPettingZooEnv": "adapters.multi_agent.to_pettingzoo",
    "ToSB3VecEnv": "adapters.to_sb3",
    "ToShareVecEnv": "adapters.multi_agent.to_harl",
    "ToTianshouVectorEnv": "adapters.to_tianshou",
    "ToTimeStepEnv": "adapters.alf.to_time_step",
    "ToTorchRLEnv": "adapters.to_torchrl",
    "vectorize_gym": "adapters.gym.from_gym",
}


def __getattr__(name: str) -> Any:
    if name in ("kit", "libenv", "types_th"):
        return importlib.import_module(f"gym3x.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'gym3x' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gym3x.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_LAZY])
