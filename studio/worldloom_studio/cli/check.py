"""`worldloom check`: a report on whether training works here, to attach to a bug report."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from typing import Annotated, Literal

import typer
from rich.text import Text

from worldloom.errors import WorldloomError
from worldloom_studio.check import CHECK_TITLES, CheckResult
from worldloom_studio.cli.console import JsonOption, err, out, print_json, progress_bar

_STATUS_STYLES = {"passed": ("passed", "green"), "failed": ("FAILED", "bold red"), "skipped": ("skipped", "dim")}
_COMPILING_NOTE = "The first time on a machine, this compiles kernels."


def check(
    device: Annotated[
        Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="With auto, an NVIDIA GPU if there is one.")
    ] = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train each family of learner briefly, and report versions, results and speeds. It takes under five minutes."""
    from worldloom_studio.check.process import run_checks
    from worldloom_studio.models.about import report_lines

    console, started, installation, rows = err if as_json else out, time.monotonic(), [], []
    for line in report_lines():
        installation.append(line)
        console.print(line)
    chosen = _resolve_device(device)
    console.print(f"\nChecking the device {chosen}", style="bold")
    with closing(run_checks(chosen, list(CHECK_TITLES))) as results:
        for done, (name, title) in enumerate(CHECK_TITLES.items()):
            with progress_bar(transient=True) as bar:
                bar.add_task(title, total=len(CHECK_TITLES), completed=done, note=_COMPILING_NOTE)
                check_started, result = time.monotonic(), next(results)
            rows.append({"name": name, **asdict(result), "seconds": round(time.monotonic() - check_started, 1)})
            console.print(_result_line(title, result))
    counts = Counter(row["status"] for row in rows)
    summary = ", ".join(f"{counts[status]} {status}" for status in _STATUS_STYLES if counts[status])
    console.print(f"\n{summary}, in {time.monotonic() - started:.0f} s")
    if as_json:
        print_json({"installation": installation, "device": chosen, "passed": not counts["failed"], "checks": rows})
    if counts["failed"]:
        raise typer.Exit(1)


def _resolve_device(wanted: str) -> str:
    try:
        from worldloom.training import available_devices

        available = available_devices()
    except (ImportError, OSError, RuntimeError) as error:
        raise WorldloomError(f"the libraries for training cannot be loaded: {error}") from None
    if wanted == "auto":
        return "cuda" if "cuda" in available else "cpu"
    if wanted not in available:
        raise WorldloomError(
            f"PyTorch cannot use the device {wanted} on this machine, which has only {' and '.join(available)}\n"
            "hint: see that the GPU's driver is installed, and that this build of PyTorch is for that GPU"
        )
    return wanted


def _result_line(title: str, result: CheckResult) -> Text:
    word, style = _STATUS_STYLES[result.status]
    speed = f"{result.steps_per_second:,.0f} steps/s" if result.steps_per_second else ""
    return Text.assemble(f"{title:<17}", (f"{word:<8}", style), f"{speed:>18}  ", " ".join(result.detail.split()))
