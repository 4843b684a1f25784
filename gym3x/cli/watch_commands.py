"""`gym3x view`, `gym3x play` and `gym3x record`. The viewers load only when one of them runs."""

import itertools
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import gym3x
from gym3x.cli.arguments import Name, Seed, env_options, plain_errors, progress_bar
from gym3x.cli.env_and_policy import EnvAndPolicy
from gym3x.core.asking import pace_of
from gym3x.core.options import finite_number, one_of, whole_number
from gym3x.policies import POLICY_NAMES, Player
from gym3x.registry import ANY_FUNCTION, find_entry
from gym3x.system.functions import find_func
from gym3x.types_np import Array

if TYPE_CHECKING:
    from gym3x.viewing.camera import Camera
    from gym3x.viewing.model.show import Show

NameOrFile = Annotated[
    str, typer.Argument(help=f"A name from `gym3x list`, FILE.npz, {ANY_FUNCTION}.")
]
PolicyName = Annotated[str, typer.Option(help=f"{POLICY_NAMES}.")]
Opponent = Annotated[
    str | None, typer.Option(help="Plays the other team, and is named as --policy is.")
]
Game = Annotated[str | None, typer.Option(help="For a FILE of your own game: what makes it.")]
Num = Annotated[int | None, typer.Option(help="Slots. The default is one world a picture.")]
Grid = Annotated[int, typer.Option(help="Worlds to show side by side.")]
Pace = Annotated[
    float | None, typer.Option(help="Steps a second. The default is the env's, or 15.")
]
DisplayKind = Annotated[str, typer.Option(help="auto, window or browser.")]
Port = Annotated[int, typer.Option(help="For the browser; 0 is any.")]
Key = Annotated[str | None, typer.Option(help="Where the picture is, if not the usual place.")]


def view(
    context: typer.Context,
    name: NameOrFile,
    policy: PolicyName = "random",
    opponent: Opponent = None,
    num: Num = None,
    grid: Grid = 1,
    tps: Pace = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many.")] = None,
    display: DisplayKind = "auto",
    port: Port = 0,
    ob_key: Key = None,
    info_key: Key = None,
    game: Game = None,
    seed: Seed = None,
) -> None:
    """Watch an env, or replay a trajectory. Any other --OPTION value goes to the env."""
    from gym3x.pages import replayed, take_turn
    from gym3x.viewing.camera import count_tiles, keep_signals

    keep_signals()
    with plain_errors(), suppress(KeyboardInterrupt), ExitStack() as stack:
        steps = None if steps is None else whole_number("--steps", steps, 1)
        one_of("display", display, ("auto", "window", "browser"))
        options = env_options(context.args)
        if _is_trajectory(name, options, opponent):
            show = stack.enter_context(replayed(name, game, tps, ob_key, info_key, steps))
            _play_back(show, display, port, math.inf if steps is None else steps / show.pace)
            return
        shown = EnvAndPolicy(name, policy, options, seed, num, count_tiles(grid), opponent)
        env, player = stack.enter_context(shown).env, Player(shown.policy)
        viewer = gym3x.ViewerWrapper(
            env, 0, ob_key, info_key, tps=tps, display=display, grid=grid, port=port
        )
        with viewer:
            for _ in itertools.count() if steps is None else range(steps):
                if not (viewer.is_watched or viewer.wait_until_watched()):
                    break
                take_turn(viewer, player)


def _is_trajectory(name: str, options: dict[str, Any], opponent: str | None) -> bool:
    from gym3x.pages import is_trajectory_file

    is_file = is_trajectory_file(name)
    if is_file and (given := [*options, *["opponent"] * bool(opponent)]):
        raise ValueError(f"a trajectory takes no env options, but was given {given}")
    return is_file


def _play_back(show: "Show", kind: str, port: int, seconds: float) -> None:
    """The display plays it by itself, until it is closed or has been watched for so long."""
    from gym3x.viewing.displays.opening import open_display

    with closing(open_display(kind, show, 768, 768, port)) as display:
        while display.is_open and seconds > 0:
            then = time.perf_counter()
            display.poll()
            time.sleep(0.005)
            seconds -= (time.perf_counter() - then) * (display.is_watched and not show.is_paused)


def play(
    context: typer.Context,
    name: Name,
    opponent: Annotated[
        str | None,
        typer.Option(
            "--opponent",
            "--policy",
            help="Plays the other agents: bot (the default, if any), random or module:function.",
        ),
    ] = None,
    reaction: Annotated[float, typer.Option(help="Seconds before its actions take effect.")] = 0.0,
    people: Annotated[int, typer.Option(help="1, or 2 to share the keyboard.")] = 1,
    synchronous: Annotated[
        bool, typer.Option("--synchronous", help="Step only on a key press.")
    ] = False,
    tps: Pace = None,
    display: DisplayKind = "auto",
    port: Port = 0,
    ob_key: Key = None,
    info_key: Key = None,
    seed: Seed = None,
) -> None:
    """Play an env. Any other --OPTION value goes to the env, as the opponent was trained on it."""
    from gym3x.viewing.camera import keep_signals
    from gym3x.viewing.seats import Seats, choose_seats

    keep_signals()
    with plain_errors(), ExitStack() as stack:
        shown = stack.enter_context(EnvAndPolicy(name, opponent, env_options(context.args), seed))
        others = choose_seats(shown.env, whole_number("--people", people, 1, 2))[1]
        if (in_real_time := find_entry(name).real_time) and shown.env.num > 1:
            options = {**shown.options, "seed": seed}
            shown.env, shown.policy = find_func(in_real_time)(
                shown.env, options, shown.policy, others
            )
            stack.enter_context(shown.env)
        pace, env = pace_of(shown.env) if tps is None else tps, shown.env
        if env.num > 1:
            delay = round(finite_number("--reaction", reaction, 0, 60) * pace)
            env = Seats(env, people, shown.policy, delay)
        with suppress(KeyboardInterrupt):
            gym3x.Interactive(
                env, None, synchronous, ob_key, info_key, tps=pace, display=display, port=port
            ).run()


def record(
    context: typer.Context,
    name: NameOrFile,
    out: Annotated[Path, typer.Argument(help="A new .html, .gif or .mp4 file.")],
    policy: PolicyName = "random",
    opponent: Opponent = None,
    steps: Annotated[int | None, typer.Option(help="The default is 150, or a whole FILE.")] = None,
    num: Num = None,
    grid: Grid = 1,
    fps: Pace = None,
    size: Annotated[int | None, typer.Option(help="Pixels on a video's longer side.")] = None,
    ob_key: Key = None,
    info_key: Key = None,
    game: Game = None,
    seed: Seed = None,
) -> None:
    """Save a page or video of an env or trajectory. Any other --OPTION value goes to the env."""
    from gym3x.pages import RECORDED_STEPS, record_page, replayed
    from gym3x.viewing.camera import Camera, checked_size, count_tiles, keep_signals, scaled
    from gym3x.viewing.recording.numbered import new_file
    from gym3x.viewing.recording.video import video_maker

    keep_signals()
    with plain_errors(), ExitStack() as stack:
        kind = one_of("format", out.suffix[1:].lower(), ("html", "gif", "mp4"))
        file, size = stack.enter_context(new_file(out)), checked_size("--size", size)
        if kind == "html" and size:
            raise ValueError("--size is for videos; a page fits its pictures to the screen")
        steps = None if steps is None else whole_number("--steps", steps, 1)
        options, tiles = env_options(context.args), count_tiles(grid)
        shown = None
        if not _is_trajectory(name, options, opponent):
            shown = EnvAndPolicy(name, policy, options, seed, num, tiles, opponent)
            stack.enter_context(shown)
            steps = steps or RECORDED_STEPS
        progress = stack.enter_context(progress_bar())
        task = progress.add_task("Recording", total=steps)

        def note_step() -> None:
            progress.update(task, advance=1, refresh=True)

        if kind == "html":
            source, actor = (shown.env, shown.policy) if shown else (name, policy)
            settings: Any = {"grid": grid, "tps": fps, "ob_key": ob_key, "info_key": info_key}
            page = record_page(source, None, actor, steps, game=game, on_step=note_step, **settings)
            file.write(page.html.encode())
        else:
            if shown:
                pace = pace_of(shown.env) if fps is None else fps
                frames = _played_frames(shown, Camera(shown.env, ob_key, info_key), tiles)
            else:
                show = stack.enter_context(replayed(name, game, fps, ob_key, info_key, steps))
                pace, frames = show.pace, _replayed_frames(show)
            unbuffered = cast(Any, file).raw  # as the writers need, to report a full disk
            video = stack.enter_context(closing(video_maker(kind, pace)(unbuffered)))
            for frame in itertools.islice(frames, steps):
                video.write(scaled(frame, size))
                note_step()
    print(f"Saved {out}")


def _played_frames(shown: EnvAndPolicy, camera: "Camera", tiles: int) -> Iterator[Array]:
    env, player = shown.env, Player(shown.policy)
    while True:
        action = player(*env.observe()[1:])
        develop = camera.shoot(0, tiles, action)
        env.act(action)
        if (frame := develop(env.observe()[0])) is not None:
            yield frame


def _replayed_frames(show: "Show") -> Iterator[Array]:
    from gym3x.viewing.bars import Bars
    from gym3x.viewing.model.history import pixels_of

    moments, bars = show.history.everything(), Bars()
    if pictures := [picture for moment in moments if (picture := moment.tiles[0].picture)]:
        yield from map(pixels_of, pictures)
        return
    blank = gym3x.types.multimap(lambda _: None, moments[0].seen[0].action)
    for seen in (moment.seen[0] for moment in moments):
        yield bars.picture(seen.ob, blank if seen.reward is None else seen.action, seen.reward)
