"""Wrappers, one job each."""

from gym3x.core.stateful import StatefulWrapper
from gym3x.wrappers.action_repeat import ActionRepeatWrapper
from gym3x.wrappers.base.simple import ActionWrapper, ObservationWrapper, RewardWrapper
from gym3x.wrappers.channel_first import ChannelFirstWrapper
from gym3x.wrappers.clip_action import ClipActionWrapper
from gym3x.wrappers.delay import DelayWrapper
from gym3x.wrappers.episode_stats import EpisodeStatsWrapper
from gym3x.wrappers.extract_dict_ob import ExtractDictObWrapper
from gym3x.wrappers.flatten import FlattenObservationWrapper
from gym3x.wrappers.frame_stack import FrameStackWrapper
from gym3x.wrappers.grayscale import GrayscaleWrapper
from gym3x.wrappers.normalize_observation import NormalizeObservationWrapper
from gym3x.wrappers.normalize_reward import NormalizeRewardWrapper
from gym3x.wrappers.profile import ProfileWrapper
from gym3x.wrappers.rescale_action import RescaleActionWrapper
from gym3x.wrappers.resize import ResizeWrapper
from gym3x.wrappers.time_limit import TimeLimitWrapper
from gym3x.wrappers.torch_tensors import TorchWrapper

ExtractDictOb = ExtractDictObWrapper  # gym3 offers both names

__all__ = [
    "ActionRepeatWrapper",
    "ActionWrapper",
    "ChannelFirstWrapper",
    "ClipActionWrapper",
    "DelayWrapper",
    "EpisodeStatsWrapper",
    "ExtractDictOb",
    "ExtractDictObWrapper",
    "FlattenObservationWrapper",
    "FrameStackWrapper",
    "GrayscaleWrapper",
    "NormalizeObservationWrapper",
    "NormalizeRewardWrapper",
    "ObservationWrapper",
    "ProfileWrapper",
    "RescaleActionWrapper",
    "ResizeWrapper",
    "RewardWrapper",
    "StatefulWrapper",
    "TimeLimitWrapper",
    "TorchWrapper",
]
