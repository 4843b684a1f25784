"""A data set as one of Minari's."""

from __future__ import annotations

import shutil
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gym3x.adapters.base.values import to_gym_values
from gym3x.adapters.gymnasium_spaces import to_gym_space
from gym3x.system.extras import needs_extra
from gym3x.types import multimap

if TYPE_CHECKING:
    from gym3x.datasets.dataset import Dataset

with needs_extra("minari"):
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage import get_dataset_path

_NOTES = ("first", "finished", "known", "outcome", "slot")


def export(dataset: Dataset, dataset_id: str, options: dict[str, Any]) -> Any:
    """Episode by episode. What Minari has no field for becomes each episode's metadata."""
    parse_dataset_id(dataset_id)  # Minari makes the folder before it checks the name
    folder = get_dataset_path(dataset_id)
    is_new = not folder.exists()
    ob_values, ac_values = to_gym_values(dataset.ob_space), to_gym_values(dataset.ac_space)
    notes = []

    def buffers() -> Iterator[Any]:
        for episode in dataset.episodes():
            notes.append({key: episode[key] for key in _NOTES})
            is_last = np.arange(len(episode["reward"]))[::-1] == 0
            obs = multimap(
                lambda a, b: np.concatenate([a, [b]]), episode["ob"], episode["final_ob"]
            )
            yield EpisodeBuffer(
                observations=ob_values(obs),
                actions=ac_values(episode["act"]),
                rewards=episode["reward"],
                terminations=is_last & (not episode["truncated"]),
                truncations=is_last & episode["truncated"],
                infos={},
            )

    defaults = {
        "observation_space": to_gym_space(dataset.ob_space),
        "action_space": to_gym_space(dataset.ac_space),
        "jpeg_encoding": False,
    }
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"`?\w+`? is (set to )?None")  # advice to publishers
            made = minari.create_dataset_from_buffers(dataset_id, buffers(), **defaults | options)
        made.storage.update_episode_metadata(notes)
    except BaseException:
        if is_new:  # half a data set would block the name
            shutil.rmtree(folder, ignore_errors=True)
        raise
    return made
