"""The `gym3x` command."""

import textwrap
from typing import Annotated

import typer

import gym3x
from gym3x.cli.arguments import TAKES_ENV_OPTIONS, plain_errors
from gym3x.cli.bench_command import bench
from gym3x.cli.check_command import check
from gym3x.cli.tournament_command import tournament
from gym3x.cli.watch_commands import play, record, view
from gym3x.core.options import one_of
from gym3x.registry import ANY_FUNCTION, ENTRIES, FAMILIES, default_options
from gym3x.system.functions import find_func

app = typer.Typer(
    help="Fast batched reinforcement-learning environments.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"gym3x {gym3x.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command("list")
def list_envs(only: Annotated[str, typer.Argument(help="Such as haxball or arcade.")] = "") -> None:
    """Show the envs and their options."""
    entries = {name.partition("/")[0]: (name, e) for name, e in (ENTRIES | FAMILIES).items()}
    with plain_errors():
        chosen = [one_of("env", only.partition("/")[0], entries)] if only else list(entries)
    for name, entry in map(entries.__getitem__, chosen):
        print(f"{name}: {entry.summary}")
        if members := entry.member_names():
            print(
                textwrap.fill(", ".join(members), 80, initial_indent="  ", subsequent_indent="  ")
            )
        for option, default in default_options(find_func(entry.path)).items():
            print(f"    --{option.replace('_', '-'):25}{default}")
    if not only:
        print(f"{ANY_FUNCTION}: Your own env, with its own options")


app.command()(check)
for command in (bench, view, play, record, tournament):
    app.command(context_settings=TAKES_ENV_OPTIONS)(command)
