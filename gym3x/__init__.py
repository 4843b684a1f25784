"""Fast batched reinforcement-learning environments on gym3's observe/act protocol."""

import importlib
from typing import TYPE_CHECKING, Any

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
from gym3x.system.extras import MissingExtraError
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

if TYPE_CHECKING:
    from gym3x import kit as kit
    from gym3x import libenv as libenv
    from gym3x import types_th as types_th
    from gym3x.adapters.alf.to_time_step import ToTimeStepEnv
    from gym3x.adapters.baselines import FromBaselinesVecEnv, ToBaselinesVecEnv
    from gym3x.adapters.gym.from_gym import FromGymEnv, FromGymnasiumEnv, vectorize_gym
    from gym3x.adapters.gym.from_gymnasium_vector import FromGymnasiumVectorEnv
    from gym3x.adapters.gym.to_gym import ToGymEnv
    from gym3x.adapters.gym.to_gymnasium import ToGymnasiumEnv
    from gym3x.adapters.gym.to_gymnasium_vector import ToGymnasiumVectorEnv
    from gym3x.adapters.multi_agent.from_harl import FromHarlEnv
    from gym3x.adapters.multi_agent.from_pettingzoo import FromPettingZooEnv
    from gym3x.adapters.multi_agent.to_harl import ToShareVecEnv
    from gym3x.adapters.multi_agent.to_pettingzoo import ToPettingZooEnv
    from gym3x.adapters.to_dm_env import ToDmEnv
    from gym3x.adapters.to_gym3 import ToGym3Env
    from gym3x.adapters.to_jax import ToJaxEnv
    from gym3x.adapters.to_sb3 import ToSB3VecEnv
    from gym3x.adapters.to_tianshou import ToTianshouVectorEnv
    from gym3x.adapters.to_torchrl import ToTorchRLEnv
    from gym3x.datasets.dataset import Dataset, load_dataset
    from gym3x.datasets.recorder import DatasetRecorderWrapper
    from gym3x.pages import record_page
    from gym3x.runners.failures import SubprocError
    from gym3x.runners.pool.env import PoolEnv, SubprocEnv
    from gym3x.runners.ray_actors import RayEnv
    from gym3x.runners.thread import AsynchronousWrapper, ThreadEnv
    from gym3x.selfplay.opponent import OpponentWrapper
    from gym3x.selfplay.pool import OpponentPool
    from gym3x.selfplay.round_robin import tournament
    from gym3x.selfplay.standings import Standings
    from gym3x.viewing.interactive import Interactive
    from gym3x.viewing.page.document import Page
    from gym3x.viewing.recording.trajectory_files import load_trajectory
    from gym3x.viewing.recording.trajectory_recorder import TrajectoryRecorderWrapper
    from gym3x.viewing.recording.video_recorder import VideoRecorderWrapper
    from gym3x.viewing.viewer import ViewerWrapper

__version__ = "0.1.0"

__all__ = [
    "ActionRepeatWrapper",
    "ActionWrapper",
    "AsynchronousWrapper",
    "ChannelFirstWrapper",
    "ClipActionWrapper",
    "ConcatEnv",
    "Dataset",
    "DatasetRecorderWrapper",
    "DelayWrapper",
    "Endings",
    "Env",
    "EpisodeStatsWrapper",
    "ExtractDictObWrapper",
    "FlattenObservationWrapper",
    "FrameStackWrapper",
    "FromBaselinesVecEnv",
    "FromGymEnv",
    "FromGymnasiumEnv",
    "FromGymnasiumVectorEnv",
    "FromHarlEnv",
    "FromPettingZooEnv",
    "GrayscaleWrapper",
    "Guide",
    "Interactive",
    "NormalizeObservationWrapper",
    "NormalizeRewardWrapper",
    "ObservationWrapper",
    "OpponentPool",
    "OpponentWrapper",
    "Page",
    "PoolEnv",
    "ProfileWrapper",
    "RayEnv",
    "RescaleActionWrapper",
    "ResizeWrapper",
    "RewardWrapper",
    "Standings",
    "StatefulWrapper",
    "SubprocEnv",
    "SubprocError",
    "ThreadEnv",
    "TimeLimitWrapper",
    "ToBaselinesVecEnv",
    "ToDmEnv",
    "ToGym3Env",
    "ToGymEnv",
    "ToGymnasiumEnv",
    "ToGymnasiumVectorEnv",
    "ToHostWrapper",
    "ToJaxEnv",
    "ToPettingZooEnv",
    "ToSB3VecEnv",
    "ToShareVecEnv",
    "ToTianshouVectorEnv",
    "ToTimeStepEnv",
    "ToTorchRLEnv",
    "TorchWrapper",
    "TrajectoryRecorderWrapper",
    "VideoRecorderWrapper",
    "ViewerWrapper",
    "Wrapper",
    "action_checker",
    "benchmark",
    "call_func",
    "check_env",
    "check_learner",
    "chosen_slots",
    "evaluate",
    "load_checkpoint",
    "load_dataset",
    "load_trajectory",
    "make",
    "record_page",
    "save_checkpoint",
    "testing",
    "tile_images",
    "tournament",
    "types",
    "types_np",
    "unwrap",
    "vectorize_gym",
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


def _import_lazily(name: str) -> Any:
    if name in ("kit", "libenv", "types_th"):
        return importlib.import_module(f"gym3x.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'gym3x' has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"gym3x.{_LAZY[name]}"), name)
    except MissingExtraError as error:
        return error.stand_in(name)


if not TYPE_CHECKING:  # or a checker would take any misspelt name for one of these
    __getattr__ = _import_lazily


def __dir__() -> list[str]:
    return sorted([*globals(), *_LAZY])
