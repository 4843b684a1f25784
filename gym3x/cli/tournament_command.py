"""`gym3x tournament`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

import gym3x
from gym3x.cli.arguments import Name, Seed, env_options, plain_errors, progress_bar
from gym3x.cli.env_and_policy import with_policies_options
from gym3x.core.options import whole_number
from gym3x.pictures.plotting import new_plot
from gym3x.policies import POLICY_NAMES, policy_for

_MOST_WORLDS = 256


def tournament(
    context: typer.Context,
    name: Name,
    words: Annotated[
        list[str], typer.Argument(metavar="POLICIES...", help=f"Two or more of {POLICY_NAMES}.")
    ],
    games: Annotated[int, typer.Option(help="For each pair, half on each side.")] = 100,
    num: Annotated[
        int | None, typer.Option(help=f"Slots. The default is up to {_MOST_WORLDS} worlds.")
    ] = None,
    seed: Seed = None,
    plot: Annotated[Path | None, typer.Option(help="Save a picture of the standings.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the standings as JSON.")] = False,
) -> None:
    """Rate policies against each other. Any other --OPTION value, after them, goes to the env."""
    names = list(itertools.takewhile(lambda word: not word.startswith("--"), words))
    with plain_errors(), progress_bar() as progress:
        if len(names) < 2 or len(set(names)) < len(names):
            raise ValueError(f"a tournament needs two or more different policies, not {names}")
        if plot:
            new_plot(plot)  # so that a bad path fails before the games
        options = with_policies_options(env_options(words[len(names) :]), names)
        total = whole_number("--games", games, 1) * len(names) * (len(names) - 1) // 2
        if num is None:
            with gym3x.make(name, None, seed, **options) as world:
                num = world.group_size * min(total, _MOST_WORLDS)
        task = progress.add_task("Playing", total=total)
        with gym3x.make(name, num, seed, **options) as env:
            standings = gym3x.tournament(
                {policy: policy_for(env, policy) for policy in names},
                env,
                games,
                on_games=lambda count: progress.update(task, advance=count, refresh=True),
            )
    print(standings.to_json() if as_json else standings)
    if plot:
        with plain_errors():
            standings.save_plot(plot)
