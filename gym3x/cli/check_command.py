"""`gym3x check`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from gym3x.cli.arguments import plain_errors
from gym3x.registry import ANY_FUNCTION
from gym3x.system.functions import find_func
from gym3x.testing.learner_check.check import check_learner, probes_for


def check(
    train: Annotated[str, typer.Argument(help=f"{ANY_FUNCTION}.")],
    gamma: float = 0.9,
    observations: Annotated[str, typer.Option(help="vector, discrete or image.")] = "vector",
    actions: Annotated[
        str, typer.Option(help="discrete; continuous (one number from -1 to 1); or box (any).")
    ] = "discrete",
    recurrent: Annotated[bool, typer.Option("--recurrent", help="Also probe memory.")] = False,
    masks: Annotated[bool, typer.Option("--masks", help="Also probe action masks.")] = False,
    multi_agent: Annotated[
        bool, typer.Option("--multi-agent", help="Also probe two agents.")
    ] = False,
    skip: Annotated[
        list[str] | None, typer.Option(help="A probe to leave out; may be repeated.")
    ] = None,
    num: Annotated[int, typer.Option(help="Slots.")] = 16,
    seed: int = 0,
    budget: Annotated[float, typer.Option(help="Multiplies every probe's steps.")] = 1.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Find out whether a learner is broken. The exit code is 1 if it is, and 2 for bad input."""

    def announce(name: str) -> None:
        print(f"[{names.index(name) + 1}/{len(names)}] {name}", file=sys.stderr, flush=True)

    with plain_errors(), redirect_stdout(sys.stderr):  # what the learner prints is not the report
        names = probes_for(actions, recurrent, masks, multi_agent)
        options = gamma, observations, actions, recurrent, num, seed, budget
        report = check_learner(
            find_func(train),
            *options,
            verbose=False,
            on_probe=announce,
            masks=masks,
            multi_agent=multi_agent,
            skip=skip or (),
        )
    print(report.to_json() if as_json else report)
    raise typer.Exit(not report.passed)
