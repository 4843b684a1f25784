"""`gym3x bench`."""

import functools
from pathlib import Path
from typing import Annotated, Any

import typer

from gym3x.bench.measuring import WINDOWS, Measurement, benchmark
from gym3x.cli.arguments import Name, Seed, env_options, plain_errors, progress_bar, whole_numbers
from gym3x.cli.bench_report import Format, print_report, save_plot
from gym3x.core.options import one_of, whole_number
from gym3x.pictures.plotting import new_plot
from gym3x.registry import find_entry, make
from gym3x.system.functions import find_func


def bench(
    context: typer.Context,
    name: Name,
    num: Annotated[
        str | None, typer.Option(help="Batch sizes in slots, such as 2,128,8192.")
    ] = None,
    workers: Annotated[
        str, typer.Option(help="Process counts, such as 0,1,2; 0 is no pool.")
    ] = "0",
    at_least: Annotated[
        str | None,
        typer.Option(help="Batches for first-ready stepping; 0 is none. Default: a quarter."),
    ] = None,
    policy_seconds: Annotated[float, typer.Option(help="A learner's time for each batch.")] = 0.0,
    seconds: Annotated[float, typer.Option(help="The least time for each setting.")] = 1.0,
    max_seconds: Annotated[float, typer.Option(help="The most, if episodes are long.")] = 20.0,
    workload: Annotated[str, typer.Option(help="random; or chase, or arena's bot.")] = "random",
    simulation_only: Annotated[
        bool, typer.Option("--simulation-only", help="Never observe.")
    ] = False,
    seed: Seed = None,
    style: Annotated[Format, typer.Option("--format")] = Format.table,
    plot: Annotated[Path | None, typer.Option(help="Save a plot here, as .png or .svg.")] = None,
) -> None:
    """Time an env at several batch sizes. Any other --OPTION value goes to the env."""
    with plain_errors(), progress_bar() as progress:
        options, entry = env_options(context.args), find_entry(name)
        policy = None
        if one_of("workload", workload, ["random", *entry.workloads]) != "random":
            policy = find_func(entry.workloads[workload])
        counts = [whole_number("--workers", n) for n in whole_numbers("--workers", workers)]
        sizes: list[int | None] = [None] if num is None else [*whole_numbers("--num", num)]
        batches = None if at_least is None else whole_numbers("--at-least", at_least)
        figure = new_plot(plot) if plot else None
        bar = progress.add_task("Timing", total=WINDOWS)
        results: list[Measurement] = []

        def time_setting(size: int | None, count: int, batch: int | None) -> None:
            progress.reset(bar, description=f"Timing setting {len(results) + 1}")
            in_workers = {"workers": count} if count else {}
            result = benchmark(
                functools.partial(make, name, size, seed, **options, **in_workers),
                seconds=seconds,
                max_seconds=max_seconds,
                policy=policy,
                policy_seconds=policy_seconds,
                at_least=batch,
                simulation_only=simulation_only,
                seed=seed or 0,
                on_window=lambda: progress.update(bar, advance=1, refresh=True),
            )
            results.append(result)

        for size in sizes:
            for count in counts:
                time_setting(size, count, None)
                lockstep = results[-1]
                if batches is None:
                    can_compare = lockstep.workers > 1 and not (policy or simulation_only)
                    own_batches = [max(1, lockstep.num // 4)] * can_compare
                else:
                    own_batches = [n for n in batches if n and count and n <= lockstep.num]
                for batch in own_batches:
                    time_setting(size, count, batch)
                if lockstep.worlds <= count < max(counts) and counts == sorted(counts):
                    break  # more workers than worlds would time the same thing again
            if size is None:  # one world, which tells how many slots a world has
                sizes += [worlds * results[-1].num for worlds in entry.bench_worlds[1:]]
        progress.stop()
        setup: dict[str, Any] = {"env": name, "options": options, "workload": workload}
        setup |= {"policy_seconds": policy_seconds, "observing": not simulation_only}
        print_report(setup, results, style)
        if plot:
            save_plot(figure, plot, name, results)
