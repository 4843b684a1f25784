"""Runs and trajectories as pages. It is here, above the viewer, since a replay needs `make`."""

import dataclasses
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from gym3x.core.env import Env
from gym3x.core.foreign import as_env
from gym3x.core.options import whole_number
from gym3x.core.wrapper import unwrap
from gym3x.policies import Player, Policy, policy_for
from gym3x.registry import ENTRIES, find_entry, make
from gym3x.system.functions import find_func
from gym3x.viewing.model.history import History
from gym3x.viewing.model.show import Show
from gym3x.viewing.page.document import Page, new_page_file, saved_page
from gym3x.viewing.recording.trajectory_files import load_trajectory
from gym3x.viewing.replay import Replay
from gym3x.viewing.viewer import ViewerWrapper, checked_tps

RECORDED_STEPS, _MOST_STEPS = 150, 10_000


def record_page(
    source: Any,
    path: str | os.PathLike[str] | None = None,
    policy: Policy | str = "random",
    steps: int | None = None,
    *,
    game: str | None = None,
    grid: bool | int = False,
    tps: float | None = None,
    ob_key: str | None = None,
    info_key: str | None = None,
    on_step: Callable[[], object] = lambda: None,
) -> Page:
    """A run or a trajectory as one self-contained page, with the viewer's timeline and panels.

    At the end of a notebook's cell, the page is the cell's output.

    Args:
        source: an env, which is stepped and left open, or its name; or a trajectory, or its file.
        path: a new `.html` file to save it in.
        policy: a function, "bot", "random" or a function's path. Any values it returns are shown.
        steps: up to 10,000. The default is 150, or a whole trajectory.
        game: for a trajectory of your own game, the name that `make` rebuilds it by.
        grid, tps, ob_key, info_key: as for `ViewerWrapper`.
        on_step: called after each step of an env.
    """
    steps = None if steps is None else whole_number("steps", steps, 1, _MOST_STEPS)
    with ExitStack() as stack:
        file = None if path is None else stack.enter_context(new_page_file(path))
        if isinstance(source, str) and not is_trajectory_file(source):
            source = stack.enter_context(make(source, **find_entry(source).picture_options))
        if isinstance(source, (str, os.PathLike, Mapping)):
            show = stack.enter_context(replayed(source, game, tps, ob_key, info_key, steps))
        else:
            env = as_env(source)
            player = Player(policy_for(env, policy))
            viewer = ViewerWrapper(env, 0, ob_key, info_key, tps=tps, display="none", grid=grid)
            (show := viewer._show).history = History(is_bounded=False)
            for _ in range(steps or RECORDED_STEPS):
                take_turn(viewer, player)
                on_step()
        page = Page(saved_page(show))
        if file:
            file.write(page.html.encode())
    return page


def is_trajectory_file(name: str) -> bool:
    return name.lower().endswith((".npz", ".pickle"))


def take_turn(viewer: ViewerWrapper, player: Player) -> None:
    actions, notes = player.explain(*viewer.observe()[1:])
    viewer.annotate(**{str(name): value for name, value in notes.items()})
    viewer.act(actions)


@contextmanager
def replayed(
    source: Any,
    game: str | None,
    tps: float | None,
    ob_key: str | None,
    info_key: str | None,
    steps: int | None,
) -> Iterator[Show]:
    """A trajectory, or its file, with its game at hand to draw it.

    A file can name only one of gym3x's own games, so that opening it runs nobody else's code.
    """
    is_file = not isinstance(source, Mapping)
    if is_file and os.fspath(source).lower().endswith(".pickle"):
        raise ValueError('opening a pickle can run any code, so record with format="npz"')
    trajectory = load_trajectory(source) if is_file else source
    with ExitStack() as stack:
        try:
            replay = Replay(trajectory)
            guide, draw_scene = replay.guide, None
            if replay.needs_game and (game or guide.name in ENTRIES):
                env = stack.enter_context(_rebuilt(game or guide.name, guide.options))
                draw_scene = unwrap(env).draw_scene
            elif replay.needs_game:
                print(
                    f"gym3x: name what makes {guide.name!r} as --game, or game=, to see it drawn",
                    file=sys.stderr,
                )
            show = replay.show(draw_scene, ob_key, info_key, steps)
        except (KeyError, IndexError) as error:
            raise ValueError(f"this is not a whole gym3x trajectory: {error!r}") from None
        title = ": ".join(filter(None, [guide.name, Path(source).name if is_file else ""]))
        show.guide = dataclasses.replace(guide, name=title or "trajectory")
        show.pace = show.pace if tps is None else checked_tps(tps)
        yield show


def _rebuilt(name: str, options: Mapping[str, Any]) -> Env:
    """With only the options that its maker names: `make`'s own, such as `wrap`, can name code."""
    known = inspect.signature(find_func(find_entry(name).path)).parameters
    return make(name, **{key: value for key, value in options.items() if key in known})
