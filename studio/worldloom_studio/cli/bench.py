"""`worldloom bench`: measure speed, memory and learning against their targets."""

import os
import platform
from collections import deque
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from worldloom.universe import load
from worldloom.universe.diagnostics import join_names
from worldloom_studio.cli.console import JsonOption, err, out, print_json, progress_bar
from worldloom_studio.models.benchmark.catalogue import BENCHMARKS, default_benchmarks
from worldloom_studio.models.benchmark.measurement import Measurement, format_value

_TARGET_LABELS = {True: Text("met", "green"), False: Text("MISSED", "bold red"), None: Text()}


def bench(
    name: Annotated[str | None, typer.Argument(help="One benchmark. By default, all but the long ones.")] = None,
    pack: Annotated[
        str | None, typer.Option("--pack", metavar="PACK", help="Measure on this universe, in place of the starter.")
    ] = None,
    long: Annotated[bool, typer.Option("--long", help="Include those that take over ten minutes.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run the benchmarks, each beside its baseline and its target."""
    from worldloom_studio.models.benchmark.process import measure

    if name is not None and name not in BENCHMARKS:
        raise typer.BadParameter(f"there is no such benchmark; there are {join_names(BENCHMARKS)}", param_hint="NAME")
    chosen = [name] if name else default_benchmarks(long=long, on_pack=pack is not None)
    pack = pack or "village"
    universe, console, results = load(pack), err if as_json else out, {}
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    console.print(f"{universe.name} on {machine}")
    for number, key in enumerate(chosen):
        with progress_bar(transient=True) as bar, closing(measure(key, pack)) as results_so_far:
            bar.add_task(key, total=len(chosen), completed=number, note=BENCHMARKS[key].summary)
            result = results[key] = deque(results_so_far, maxlen=1).pop()
        console.print(f"\n{key}: {BENCHMARKS[key].summary}", style="bold")
        if result.measurements:
            console.print(_table(result.measurements))
        if result.skipped:
            console.print(f"  skipped: {result.skipped}", style="yellow")
        if result.error:
            err.print(f"  error: {result.error}", style="red")
    errors = {key: result.error for key, result in results.items() if result.error}
    if as_json:
        figures = {
            key: [asdict(each) | {"met": each.met} for each in result.measurements] for key, result in results.items()
        }
        skipped = {key: result.skipped for key, result in results.items() if result.skipped}
        header = {"pack": universe.name, "machine": machine}
        print_json(header | {"benchmarks": figures, "skipped": skipped, "errors": errors})
    if errors:
        raise typer.Exit(1)


def _table(figures: Iterable[Measurement]) -> Table:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(min_width=34)
    table.add_column(justify="right", min_width=9)
    for figure in figures:
        table.add_row(figure.name, format_value(figure.value), figure.unit, figure.target, _TARGET_LABELS[figure.met])
    return table
