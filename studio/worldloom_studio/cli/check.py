"""`worldloom check`: a report on whether training works here, to attach to a bug report."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from typing import Annotated, Literal

import typer
from rich.text import Text

from worldloom.errors import WorldloomError
from worldloom_studio.check import TITLES, CheckResult
from worldloom_studio.cli.console import JsonOption, err, out, print_json, progress_bar

_STATUSES = {"passed": ("passed", "green"), "failed": ("FAILED", "bold red"), "skipped": ("skipped", "dim")}
_WAITING = "The first time on a machine, this compiles kernels."


def check(
    device: Annotated[
        Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="With auto, an NVIDIA GPU if there is one.")
    ] = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train each family of learner briefly, and report versions, results and speeds. It takes under five minutes."""
    from worldloom_studio.check.process import run_checks
    from worldloom_studio.models.about import report_lines

    report, began, installation, rows = err if as_json else out, time.monotonic(), [], []
    for line in report_lines():
        installation.append(line)
        report.print(line)
    chosen = _present_device(device)
    report.print(f"\nChecking the device {chosen}", style="bold")
    with closing(run_checks(chosen, list(TITLES))) as results:
        for done, (name, title) in enumerate(TITLES.items()):
            with progress_bar(transient=True) as bar:
                bar.add_task(title, total=len(TITLES), completed=done, note=_WAITING)
                asked, result = time.monotonic(), next(results)
            rows.append({"name": name, **asdict(result), "seconds": round(time.monotonic() - asked, 1)})
            report.print(_line(title, result))
    counts = Counter(row["status"] for row in rows)
    summary = ", ".join(f"{counts[status]} {status}" for status in _STATUSES if counts[status])
    report.print(f"\n{summary}, in {time.monotonic() - began:.0f} s")
    if as_json:
        print_json({"installation": installation, "device": chosen, "passed": not counts["failed"], "checks": rows})
    if counts["failed"]:
        raise typer.Exit(1)


def _present_device(wanted: str) -> str:
    try:
        from worldloom.training import available_devices

        present = available_devices()
    except (ImportError, OSError, RuntimeError) as error:
        raise WorldloomError(f"the libraries for training cannot be loaded: {error}") from None
    if wanted == "auto":
        return "cuda" if "cuda" in present else "cpu"
    if wanted not in present:
        raise WorldloomError(
            f"PyTorch cannot use the device {wanted} on this machine, which has only {' and '.join(present)}\n"
            "hint: see that the GPU's driver is installed, and that this build of PyTorch is for that GPU"
        )
    return wanted


def _line(title: str, result: CheckResult) -> Text:
    word, style = _STATUSES[result.status]
    speed = f"{result.steps_per_second:,.0f} steps/s" if result.steps_per_second else ""
    return Text.assemble(f"{title:<17}", (f"{word:<8}", style), f"{speed:>18}  ", " ".join(result.detail.split()))
