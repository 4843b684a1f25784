"""`gym3x bench`."""

import functools
from pathlib import Path
from typing import Annotated, Any

import typer

from gym3x.bench import WINDOWS, benchmark
from gym3x.cli.arguments import Name, Seed, env_options, plain_errors, progress_bar, whole_numbers
from gym3x.cli.bench_report import Format, print_report, save_plot
from gym3x.core.env import Env
from gym3x.core.options import one_of, whole_number
from gym3x.core.seeding import world_seed
from gym3x.pictures.plotting import new_plot
from gym3x.registry import find_entry, make
from gym3x.runners.pool.env import PoolEnv
from gym3x.runners.split import even_shares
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
    policy_seconds: Annotated[float, typer.Option(help="A learner's time for each batch.")] = 0.0,
    seconds: Annotated[float, typer.Option(help="How long to time each setting.")] = 1.0,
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
        figure = new_plot(plot) if plot else None
        total = WINDOWS * len(counts) * len(sizes if num else entry.bench_worlds)
        bar, results = progress.add_task("Timing", total=total), []
        for size in sizes:
            for count in counts:
                result = benchmark(
                    functools.partial(_make_in_pool, name, size, seed, count, options),
                    seconds=seconds,
                    policy=policy,
                    policy_seconds=policy_seconds,
                    simulation_only=simulation_only,
                    seed=seed or 0,
                    on_window=lambda: progress.update(bar, advance=1, refresh=True),
                )
                results.append(result)
                if result.worlds <= count < max(counts) and counts == sorted(counts):
                    break  # more workers than worlds would time the same thing again
            if size is None:  # one world, which tells how many slots a world has
                sizes += [worlds * results[-1].num for worlds in entry.bench_worlds[1:]]
        progress.stop()
        setup: dict[str, Any] = {"env": name, "options": options, "workload": workload}
        setup |= {"policy_seconds": policy_seconds, "observing": not simulation_only}
        print_report(setup, results, style)
        if plot:
            save_plot(figure, plot, name, results)


def _make_in_pool(
    name: str, num: int | None, seed: int | None, workers: int, options: dict[str, Any]
) -> Env:
    if not workers:
        return make(name, num, seed, **options)
    if num is None:
        return PoolEnv([functools.partial(make, name, None, seed, **options)])
    with make(name, **options) as one_world:
        group = one_world.group_size
    worlds, spare = divmod(num, group)
    if spare or worlds < 1:
        raise ValueError(f"--num must be a positive multiple of {group}, not {num}")
    workers = min(workers, worlds)
    env_fns = [
        functools.partial(
            make,
            name,
            len(share) * group,
            None if seed is None else world_seed(seed, share[0]),
            **options,
        )
        for share in even_shares(worlds, workers)
    ]
    return PoolEnv(env_fns, workers)
