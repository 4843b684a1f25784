"""A recorded trajectory as a show."""

import functools
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.asking import USUAL_PACE
from gym3x.core.frames import as_picture
from gym3x.core.guide import Guide
from gym3x.core.options import describe_unknown, finite_number
from gym3x.types import Tree
from gym3x.types_np import Array
from gym3x.viewing.model.film import NO_LAST_FRAME, NO_LAST_OBSERVATION
from gym3x.viewing.model.history import History, Moment, Picture, Seen, Tile
from gym3x.viewing.model.show import Show
from gym3x.viewing.model.words import Seat, describe_info, describe_result
from gym3x.viewing.planes import newest_plane
from gym3x.viewing.recording.trajectory_files import Trajectory
from gym3x.viewing.scenes import is_plain_picture

DrawScene = Callable[[Any, int], Array]


class Replay:
    """What a trajectory says of itself. One in format 1, or from a pickle, says nothing."""

    def __init__(self, trajectory: Trajectory) -> None:
        self._trajectory, self._scenes = trajectory, trajectory.get("scenes")
        about = json.loads(trajectory.get("about", "{}"))
        known = Guide.__dataclass_fields__
        self.guide = Guide(**{k: v for k, v in about.get("guide", {}).items() if k in known})
        self.pace = finite_number("a trajectory's pace", about.get("pace", USUAL_PACE), 1e-3)
        self._seat = Seat(*about.get("seat", ()))

    @property
    def needs_game(self) -> bool:
        """Whether it holds scenes that only its game can draw."""
        return self._scenes is not None and not is_plain_picture(self._scenes)

    def show(
        self,
        draw_scene: DrawScene | None,
        ob_key: str | None = None,
        info_key: str | None = None,
        steps: int | None = None,
    ) -> Show:
        """Each step, or the first `steps`, and then the ending. Pictures are drawn when needed."""
        trajectory, seat, history = self._trajectory, self._seat, History(is_bounded=False)
        rewards, infos = (
            trajectory["reward"].tolist(),
            [*trajectory["info"], trajectory["final_info"]],
        )
        obs = [types_np.take(trajectory["ob"], step) for step in range(len(rewards))]
        obs.append(trajectory["final_ob"])
        pictures = self._pictures(obs, infos, draw_scene, ob_key, info_key)

        def add(picture: Picture | None, seen: Seen) -> None:
            history.add(Moment([Tile(0, "", picture)], {0: seen}))

        total = 0.0
        for step, reward in enumerate(rewards[:steps]):
            total, action = total + reward, types_np.take(trajectory["act"], step)
            info = describe_info(infos[step + 1])
            add(
                pictures[step], Seen(seat.name, 1, step + 1, total, obs[step], action, reward, info)
            )
        if steps is None or steps >= len(rewards):
            facts = infos[-1], trajectory["truncated"], float(trajectory["outcome"])
            result = describe_result(self.guide, seat, *facts)
            remarks = [NO_LAST_FRAME * bool(pictures[-2] and not pictures[-1])]
            remarks.append(NO_LAST_OBSERVATION * (not trajectory["known"]))
            last = Seen(
                *(seat.name, 1, len(rewards), total, obs[-1]),
                info=describe_info(infos[-1]),
                result=result if trajectory["finished"] else "Cut short, as the recording stopped",
                lingers=True,
                remark=" ".join(remarks).strip(),
            )
            add(pictures[-1] or pictures[-2], last)
        return Show("replay", self.guide, self.pace, history=history)

    def _pictures(
        self,
        obs: list[Tree],
        infos: list[dict[str, Any]],
        draw_scene: DrawScene | None,
        ob_key: str | None,
        info_key: str | None,
    ) -> list[Picture | None]:
        """One for each observation, the last included."""
        if ob_key is not None and info_key is not None:
            raise ValueError("give ob_key or info_key, not both")
        draw: Callable[[Any], Any] = functools.partial(as_picture, name="the picture")
        holders, key = (obs, ob_key) if ob_key else (infos, info_key or "rgb")
        sources: list[Any] = [each.get(key) if isinstance(each, dict) else None for each in holders]
        has_frames = any(np.ndim(source) >= 2 for source in sources)
        if ob_key or info_key:
            if not has_frames:
                known = map(str, holders[-1]) if isinstance(holders[-1], dict) else ()
                raise ValueError(describe_unknown("key of a picture", key, known))
        elif self._scenes is not None and (draw_scene or not self.needs_game):
            sources = [*self._scenes, *self._trajectory.get("final_scene", [None])]
            draw = functools.partial(_draw, draw_scene, self._seat.agent)
        elif not has_frames:
            sources, draw = (
                obs if newest_plane(obs[0]) is not None else [None] * len(obs),
                newest_plane,
            )
        pictures = [None if each is None else functools.partial(draw, each) for each in sources]
        if first := next(filter(None, pictures), None):
            first()  # so that a fault shows now, and not on the page's thread
        return list(pictures)


def _draw(draw_scene: DrawScene | None, agent: int, scene: Any) -> Array:
    if draw_scene and not is_plain_picture(scene):
        return draw_scene(scene, agent)
    return np.array(scene["rgb"])
