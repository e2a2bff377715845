"""`worldloom bench`: measure speed, memory and learning against their targets."""

import os
import platform
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from worldloom.universe import load
from worldloom.universe.diagnostics import listed
from worldloom_studio.cli.console import JsonOption, err, out, print_json, progress_bar

if TYPE_CHECKING:
    from worldloom_studio.bench.figures import Figure

_VERDICTS = {True: Text("met", "green"), False: Text("MISSED", "bold red"), None: Text()}


def bench(
    name: Annotated[str | None, typer.Argument(help="One benchmark. By default, all but the long ones.")] = None,
    pack: Annotated[
        str | None, typer.Option("--pack", metavar="PACK", help="Measure on this universe, in place of the starter.")
    ] = None,
    long: Annotated[bool, typer.Option("--long", help="Include those that take over ten minutes.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run the benchmarks, each beside its baseline and its target."""
    from worldloom_studio.bench import BENCHMARKS, usual

    if name is not None and name not in BENCHMARKS:
        raise typer.BadParameter(f"there is no such benchmark; there are {listed(BENCHMARKS)}", param_hint="NAME")
    chosen = [name] if name else usual(long=long, on_pack=pack is not None)
    pack = pack or "village"
    universe, report, results = load(pack), err if as_json else out, {}
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    report.print(f"{universe.name} on {machine}")
    for number, key in enumerate(chosen):
        with progress_bar(transient=True) as bar:
            bar.add_task(key, total=len(chosen), completed=number, note=BENCHMARKS[key].summary)
            figures = BENCHMARKS[key].run(pack)
        report.print(f"\n{key}: {BENCHMARKS[key].summary}", style="bold")
        report.print(_table(figures))
        results[key] = [asdict(figure) | {"met": figure.met} for figure in figures]
    if as_json:
        print_json({"pack": universe.name, "machine": machine, "benchmarks": results})


def _table(figures: "list[Figure]") -> Table:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(min_width=34)
    table.add_column(justify="right", min_width=9)
    for figure in figures:
        bounds = {"at least": figure.at_least, "at most": figure.at_most}
        target = "".join(f"{words} {_number(bound)}" for words, bound in bounds.items() if bound is not None)
        table.add_row(figure.name, _number(figure.value), figure.unit, target, _VERDICTS[figure.met])
    return table


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
