"""`worldloom doctor`: whether a town can be survived, and whether its reward is sound."""

import math
from collections import deque
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, Universe
from worldloom_studio.cli import doctor_report
from worldloom_studio.cli.console import (
    JsonOption,
    PackArgument,
    SetOption,
    err,
    load_pack,
    open_editable_pack,
    progress_bar,
)

if TYPE_CHECKING:
    from worldloom.kinds.town.doctor.diagnosis import Diagnosis

_FILMED_STEPS = 300
_LOADING_MESSAGE = "Loading the planner, which is compiled on first use"


def doctor(
    pack: PackArgument,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The same seed gives the same answer.")] = 0,
    overrides: SetOption = None,
    quick: Annotated[bool, typer.Option("--quick", help="Give only the first scores, and no findings.")] = False,
    videos: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Film each episode that it cites.")] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Add the fields that hidden-state findings offer.")] = False,
    balance: Annotated[str | None, typer.Option(metavar="FILE.KEY", help="Vary this number instead.")] = None,
    span: Annotated[
        str | None,
        typer.Option("--range", metavar="LOW:HIGH", help="The range over which --balance varies the number."),
    ] = None,
    points: Annotated[
        int | None, typer.Option(min=2, max=100, help="How many values --balance tries. By default 9.")
    ] = None,
    numbers: Annotated[bool, typer.Option("--numbers", help="List what --balance can vary.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Play a town without training, and say what is wrong with it."""
    if balance is None and (span or points):
        raise typer.BadParameter("--range and --points go with --balance")
    if sum([balance is not None, numbers, quick or fix or videos is not None]) > 1:
        raise typer.BadParameter("--balance and --numbers go with neither each other nor --quick, --fix or --videos")
    if fix and (quick or overrides):
        raise typer.BadParameter("--fix needs a whole examination of the pack as it is saved: no --quick or --set")
    bounds, universe = _parse_range(span) if span else None, load_pack(pack, overrides)
    if not universe.has_planner:
        raise WorldloomError(f"the doctor examines towns, and {universe.name} is {universe.source.kind.noun}")
    if numbers:
        doctor_report.print_numbers(universe.source, as_json)
    elif balance is not None:
        _balance(universe.source, balance, bounds, points or 9, seed, as_json)
    else:
        _examine(pack, universe, seed, as_json, quick=quick, fix=fix, videos=videos)


def _parse_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise typer.BadParameter(f'"{text}" is not two rising numbers, such as 0:0.02', param_hint="'--range'")
    return low, high


def _examine(
    pack: str, universe: Universe, seed: int, as_json: bool, *, quick: bool, fix: bool, videos: Path | None
) -> None:
    from worldloom.kinds.town.editing.observability import add_observed_fields

    document = open_editable_pack(pack) if fix else None
    if videos:
        from worldloom.ownership import make_export_folder

        make_export_folder(videos)
    diagnosis = _diagnose(universe, seed, quick=quick)
    fields = [field for finding in diagnosis.findings if finding.remedy for field in finding.remedy.fields]
    if document and fields:
        document.apply_edit(
            "observe more", lambda _: add_observed_fields(diagnosis.town, fields), ("variables_reference",)
        )
        document.save()
    doctor_report.print_diagnosis(diagnosis, _export_videos(diagnosis, videos) if videos else {}, as_json)
    if fix:
        err.print(f"The agent now observes {', '.join(fields)}." if fields else "There was no field to add.")
    elif fields:
        err.print(f"--fix adds {', '.join(fields)} to the observation.")


def _diagnose(universe: Universe, seed: int, *, quick: bool) -> "Diagnosis":
    with progress_bar(transient=True) as bar:
        task = bar.add_task(_LOADING_MESSAGE, total=1)
        from worldloom.kinds.town.doctor.examination import examine

        for diagnosis in examine(universe, seed):
            if diagnosis.scores:
                bar.update(
                    task,
                    description=diagnosis.status,
                    completed=diagnosis.progress,
                    note=doctor_report.survival_summary(diagnosis),
                )
                if quick:
                    break
    return diagnosis


def _export_videos(diagnosis: "Diagnosis", folder: Path) -> dict[object, Path]:
    """Write a video of each planner's and each finding's example episode, and return the files by score or finding.

    Only the end of a long episode is filmed.
    """
    from worldloom_studio.render.video import export_video

    scores = {score: f"{player}.mp4" for player, score in diagnosis.scores.items() if player.endswith("planner")}
    findings = {finding: f"{number}-{finding.code}.mp4" for number, finding in enumerate(diagnosis.findings, 1)}
    files: dict[object, Path] = {}
    with progress_bar(transient=True) as bar:
        for subject, name in (scores | findings).items():
            task, example, files[subject] = bar.add_task(name, total=1), subject.example, folder / name
            with closing(
                export_video(list(deque(example.scenes(), _FILMED_STEPS + 1)), folder / name, title=example.caption)
            ) as work:
                for progress in work:
                    bar.update(task, completed=progress)
            bar.remove_task(task)
    return files


def _balance(
    source: PackSource, address: str, bounds: tuple[float, float] | None, count: int, seed: int, as_json: bool
) -> None:
    from worldloom.kinds.town.doctor.numbers import number_at

    number = number_at(source, address.strip())
    values = number.sample_values(*bounds or number.default_range(), count)
    with progress_bar(transient=True) as bar:
        task = bar.add_task(number.address, total=len(values))
        from worldloom.kinds.town.doctor.balance import balance

        for points in balance(source, number, values, seed):
            bar.update(task, completed=len(points))
    doctor_report.print_balance(number, points, as_json)
