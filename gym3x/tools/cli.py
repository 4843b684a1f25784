"""The `gym3x` command."""

import ast
import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from gym3x.core.call import find_func
from gym3x.core.options import one_of
from gym3x.tools.bench import WINDOWS, benchmark
from gym3x.tools.bench_report import Format, print_report
from gym3x.tools.registry import ENTRIES, default_options, find_entry, make

app = typer.Typer(
    help="Fast batched reinforcement-learning environments.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
_TAKES_ENV_OPTIONS = {"allow_extra_args": True, "ignore_unknown_options": True}
Name = Annotated[str, typer.Argument(help="A name from `gym3x list`, or package.module:function.")]


@app.command("list")
def list_envs() -> None:
    """Show the envs and their options."""
    for name, entry in ENTRIES.items():
        print(f"{name}: {entry.summary}")
        for option, default in default_options(find_func(entry.path)).items():
            print(f"    --{option.replace('_', '-'):18}{default}")
    print("package.module:function: Your own env, with its own options")


@app.command(context_settings=_TAKES_ENV_OPTIONS)
def bench(
    context: typer.Context,
    name: Name,
    num: Annotated[
        str | None, typer.Option(help="Batch sizes in slots, such as 2,128,8192.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long to time each batch size.")] = 1.0,
    workload: Annotated[str, typer.Option(help="random; or for haxball, chase.")] = "random",
    simulation_only: Annotated[
        bool, typer.Option("--simulation-only", help="Never observe.")
    ] = False,
    seed: Annotated[int | None, typer.Option(help="For the env and the actions.")] = None,
    style: Annotated[Format, typer.Option("--format")] = Format.table,
) -> None:
    """Time an env at several batch sizes. Any other --OPTION value goes to the env."""
    with _plain_errors(name):
        options, entry = _env_options(context.args), find_entry(name)
        policy = None
        if one_of("workload", workload, ["random", *entry.workloads]) != "random":
            policy = find_func(entry.workloads[workload])
        sizes: list[int | None] = [None] if num is None else [*_whole_numbers("--num", num)]
        errors = Console(stderr=True)
        results = []
        with Progress(
            console=errors, transient=True, auto_refresh=False, disable=not errors.is_terminal
        ) as progress:
            bar = progress.add_task(
                "Timing", total=WINDOWS * len(sizes if num else entry.bench_worlds)
            )
            for size in sizes:
                result = benchmark(
                    functools.partial(make, name, size, seed, **options),
                    seconds=seconds,
                    policy=policy,
                    simulation_only=simulation_only,
                    seed=seed or 0,
                    on_window=lambda: progress.update(bar, advance=1, refresh=True),
                )
                results.append(result)
                if size is None:  # one world, which tells how many slots a world has
                    sizes += [worlds * result.num for worlds in entry.bench_worlds[1:]]
    setup = {
        "env": name,
        "options": options,
        "workload": workload,
        "observing": not simulation_only,
    }
    print_report(setup, results, style)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    """Show bad input as one line. A failure in the user's own code keeps its traceback."""
    if ":" in name:
        sys.path.insert(0, os.getcwd())  # as `python -m` does, so that a local module is found
    try:
        yield
    except (
        ValueError,
        TypeError,
        OSError,
        ImportError,
        AttributeError,
        NotImplementedError,
    ) as error:
        trace: Any = error.__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        if not trace.tb_frame.f_globals["__name__"].startswith(("gym3x.", "importlib")):
            raise
        print(f"gym3x: {error}", file=sys.stderr)
        raise typer.Exit(2) from None


def _env_options(words: list[str]) -> dict[str, Any]:
    """`--some-name value` and `--some-name=value` as keyword arguments."""
    options, rest = {}, iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        if not has_value:
            value = next(rest, "--")
        if not flag.startswith("--") or value.startswith("--"):
            raise ValueError(f"expected --OPTION value, but found {word!r} alone")
        options[flag[2:].replace("-", "_")] = _typed(value)
    return options


def _typed(word: str) -> Any:
    """A Python literal, such as 3, 0.5, true or 2,0,0; anything else stays text."""
    try:
        return ast.literal_eval(word.title() if word in ("true", "false", "none") else word)
    except (ValueError, SyntaxError):
        return word


def _whole_numbers(name: str, words: str) -> list[int]:
    try:
        return [int(word) for word in words.strip(", ").split(",")]
    except ValueError:
        raise ValueError(f"{name} takes whole numbers such as 2,128,8192, not {words!r}") from None
