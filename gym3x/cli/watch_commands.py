"""`gym3x view`, `gym3x play` and `gym3x record`. The viewers load only when one of them runs."""

import itertools
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Annotated

import typer

import gym3x
from gym3x.cli.arguments import Name, Seed, env_options, plain_errors, progress_bar
from gym3x.cli.named_env import Subject
from gym3x.core.options import finite_number, whole_number
from gym3x.policies import Player
from gym3x.registry import ANY_FUNCTION, find_entry
from gym3x.system.functions import find_func

NameOrFile = Annotated[
    str, typer.Argument(help=f"A name from `gym3x list`, FILE.npz, {ANY_FUNCTION}.")
]
PolicyName = Annotated[str, typer.Option(help=f"random, bot, {ANY_FUNCTION}.")]
Num = Annotated[int | None, typer.Option(help="Slots. The default is one world a picture.")]
Grid = Annotated[int, typer.Option(help="Worlds to show side by side.")]
Pace = Annotated[
    float | None, typer.Option(help="Steps a second. The default is the env's, or 15.")
]
DisplayKind = Annotated[str, typer.Option(help="auto, window or browser.")]
Port = Annotated[int, typer.Option(help="For the browser; 0 is any.")]
Key = Annotated[str | None, typer.Option(help="Where the picture is, if not the usual place.")]
_RECORDED_STEPS = 150


def view(
    context: typer.Context,
    name: NameOrFile,
    policy: PolicyName = "random",
    num: Num = None,
    grid: Grid = 1,
    tps: Pace = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many.")] = None,
    display: DisplayKind = "auto",
    port: Port = 0,
    ob_key: Key = None,
    info_key: Key = None,
    seed: Seed = None,
) -> None:
    """Watch an env, or replay a trajectory. Any other --OPTION value goes to the env."""
    with plain_errors(), Subject(name, policy, env_options(context.args), seed, num, grid) as shown:
        keys = {"ob_key": ob_key, "info_key": info_key}
        pace = shown.steps_per_second if tps is None else tps
        viewer = gym3x.ViewerWrapper(
            shown.env, tps=pace, display=display, grid=grid, port=port, **keys
        )
        player = Player(shown.policy)
        with viewer, suppress(KeyboardInterrupt):
            for _ in itertools.count() if steps is None else range(whole_number("--steps", steps)):
                while steps is None and viewer.is_open and not viewer.is_watched:
                    time.sleep(0.05)
                if not viewer.is_open:
                    break
                viewer.act(player(*viewer.observe()[1:]))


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
    from gym3x.viewing.seats import Seats, choose_seats

    with plain_errors(), ExitStack() as stack:
        shown = stack.enter_context(Subject(name, opponent, env_options(context.args), seed))
        others = choose_seats(shown.env, whole_number("--people", people, 1, 2))[1]
        if (in_real_time := find_entry(name).real_time) and shown.env.num > 1:
            options = {**shown.options, "seed": seed}
            shown.env, shown.policy = find_func(in_real_time)(
                shown.env, options, shown.policy, others
            )
            stack.enter_context(shown.env)
        pace, env = shown.steps_per_second if tps is None else tps, shown.env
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
    out: Annotated[Path, typer.Argument(help="A new .gif or .mp4 file.")],
    policy: PolicyName = "random",
    steps: Annotated[
        int | None, typer.Option(help=f"Frames. The default is {_RECORDED_STEPS}, or a whole FILE.")
    ] = None,
    num: Num = None,
    grid: Grid = 1,
    fps: Pace = None,
    size: Annotated[int | None, typer.Option(help="Pixels on the longer side.")] = None,
    ob_key: Key = None,
    info_key: Key = None,
    seed: Seed = None,
) -> None:
    """Save a video of an env, or of a trajectory. Any other --OPTION value goes to the env."""
    from gym3x.viewing.camera import Camera, count_tiles, scaled
    from gym3x.viewing.recording.video import video_maker

    with plain_errors(), ExitStack() as stack:
        if out.exists():
            raise FileExistsError(f"{out} exists, and gym3x never overwrites a recording")
        shown = stack.enter_context(
            Subject(name, policy, env_options(context.args), seed, num, grid)
        )
        env, player, tiles = shown.env, Player(shown.policy), count_tiles(grid)
        steps = shown.steps or _RECORDED_STEPS if steps is None else steps
        start = video_maker(out.suffix[1:].lower(), shown.steps_per_second if fps is None else fps)
        size = None if size is None else whole_number("--size", size, 1, 4096)
        camera, video = Camera(env, ob_key, info_key), None
        progress = stack.enter_context(progress_bar())
        for _ in progress.track(range(whole_number("--steps", steps, 1)), description="Recording"):
            action = player(*env.observe()[1:])
            frame = camera.picture(0, tiles, action)
            env.act(action)
            if frame is not None:
                video = video or stack.enter_context(closing(start(out.open("xb", buffering=0))))
                video.write(scaled(frame, size))
    print(f"Saved {out}")
