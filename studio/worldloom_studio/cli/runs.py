"""`worldloom runs`: list, compare, rename, fork and delete runs."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.cells import cell_len

from worldloom.errors import WorldloomError
from worldloom_studio.cli import recording_options
from worldloom_studio.cli.console import CheckpointOption, JsonOption, err, out, parse_checkpoint_choice, print_json

if TYPE_CHECKING:
    from worldloom.runs import RecordedEpisode, Run
    from worldloom.universe.diff import Difference

app = typer.Typer(help="List, compare, rename, fork and delete runs and their recordings.", no_args_is_help=True)

RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
RunsArgument = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs' folders.")]

_SCORES = ("mean_length", "mean_return")
_SCORES_NOTE = (
    "Survival, and a return from training, are those of the last training episodes: with exploration, and at the "
    "stage shown. `worldloom eval RUN` scores the policy itself."
)


@app.command("list")
def list_folder(
    folder: Annotated[Path, typer.Argument(help="The folder that holds the runs.")] = Path("runs"),
    as_json: JsonOption = False,
) -> None:
    """List the runs in a folder, newest first."""
    records = [_run_json(run) for run in _runs_in(folder)]
    if as_json:
        print_json({"runs": records})
    elif records:
        columns = {"run": "name", "pack": "pack", "learner": "method", "seed": "seed", "steps": "steps"}
        columns |= {"stage": "stage", "survival": "mean_length", "return": "mean_return"}
        columns |= {"return from": "return_from", "state": "state"}
        _print_table(list(columns), ([run[key] for key in columns.values()] for run in records))
        out.print(_SCORES_NOTE, style="dim")
    else:
        out.print(f"There are no runs in {folder}. `worldloom train PACK` makes one.")


@app.command()
def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs, or folders of runs.")],
    as_json: JsonOption = False,
) -> None:
    """Compare final scores, as mean and standard deviation over seeds, and say how the runs differ."""
    from worldloom.runs.compare import group_by_seed, sample_stats
    from worldloom.runs.conditions import RunConditions
    from worldloom.universe.diff import diff_packs

    groups = group_by_seed({run.path: run for folder in folders for run in _runs_at(folder)}.values())
    first, base = groups[0][0].universe(), RunConditions.of(groups[0][0])
    reports, rows, notes = [], [], []
    for number, group in enumerate(groups, 1):
        records, changes = [_run_json(run) for run in group], diff_packs(first, group[0].universe())
        statistics = {key: sample_stats(run[key] for run in records) for key in ("steps", "stage", *_SCORES)}
        conditions = RunConditions.of(group[0])
        source = records[0]["return_from"]
        reports.append(
            {"runs": records}
            | {key: found and asdict(found) for key, found in statistics.items()}
            | {
                "differences": _differences_json(changes),
                "settings": _differences_json(base.changed_settings(conditions)),
            }
            | {"history": conditions.history, "return_from": source}
        )
        rows.append(
            [number, group[0].manifest.pack, group[0].manifest.method, len(group), *statistics.values(), source]
        )
        lines = [*changes, *base.describe_changes(conditions), *conditions.history]
        notes += ["", f"{number}: {', '.join(run.name for run in group)}", *(f"   {line}" for line in lines)]
    if as_json:
        print_json({"groups": reports})
        return
    _print_table(["group", "pack", "learner", "seeds", "steps", "stage", "survival", "return", "return from"], rows)
    out.print(_SCORES_NOTE, style="dim")
    out.print("\n".join(notes))


@app.command()
def rename(
    folder: RunArgument,
    name: Annotated[str, typer.Argument(help="The folder's new name.")],
    as_json: JsonOption = False,
) -> None:
    """Rename a run that is not being trained."""
    from worldloom import runs

    renamed = runs.rename(runs.Run.open(folder), name)
    _print_result(_run_json(renamed), f"The run is now {renamed.path}.", as_json=as_json)


@app.command()
def fork(
    folder: RunArgument,
    to: Annotated[Path | None, typer.Option("--out", metavar="RUN", help="By default, beside the run.")] = None,
    checkpoint: CheckpointOption = "newest",
    as_json: JsonOption = False,
) -> None:
    """Copy a run up to a checkpoint, to be continued with `train --resume`."""
    from worldloom import runs
    from worldloom.runs.run import reserved_run_path

    choice = parse_checkpoint_choice(checkpoint)
    run = runs.Run.open(folder)
    with nullcontext(to) if to else reserved_run_path(run.path.parent, f"{run.name}-fork") as path:
        forked = runs.fork(run, choice, path)
    last = forked.checkpoint()
    for notice in run.newest_intact("policy")[1] if choice == "newest" else []:
        err.print(notice, style="yellow")
    how = "exactly" if (is_exact := last.has_intact_training_state) else "from its weights"
    message = (
        f"{forked.path} holds {run.name} up to step {last.steps:,}. `worldloom train --resume` continues it {how}."
    )
    _print_result(_run_json(forked) | {"exact": is_exact}, message, as_json=as_json)


@app.command()
def delete(folders: RunsArgument, as_json: JsonOption = False) -> None:
    """Move runs that are not being trained to the system's trash."""
    from worldloom import runs

    chosen = {run.path: run for run in map(runs.Run.open, folders)}
    for run in chosen.values():
        runs.trash(run)
        (err if as_json else out).print(f"{run.name} is in the trash.")
    if as_json:
        print_json({"deleted": list(map(str, chosen))})


@app.command()
def recordings(
    folder: RunArgument,
    stage: recording_options.StageOption = None,
    reason: recording_options.ReasonOption = None,
    least_return: recording_options.MinReturnOption = None,
    most_return: recording_options.MaxReturnOption = None,
    ending: recording_options.EndingOption = None,
    order: recording_options.OrderOption = "oldest",
    limit: recording_options.LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the episodes that a run has kept."""
    from worldloom.runs import Run
    from worldloom.runs.recordings import list_recordings

    wanted, run = recording_options.recording_filter(stage, reason, least_return, most_return, ending), Run.open(folder)
    kept = list_recordings(run.path, _warn)
    chosen = [_recording_json(episode) for episode in wanted.select(kept, order)[:limit]]
    if as_json:
        print_json({"recordings": chosen})
    elif chosen:
        _print_table(list(chosen[0]), ((row | {"number": str(row["number"])}).values() for row in chosen))
    elif kept:
        out.print(f"No recording passes the filters. {run.name} has {len(kept):,}.")
    else:
        out.print(
            f"{run.name} has no recordings. `worldloom runs record` keeps an episode now, "
            "and `recording` in training.yaml says which ones training keeps."
        )


@app.command()
def record(
    folder: RunArgument,
    checkpoint: CheckpointOption = "newest",
    seed: Annotated[int, typer.Option(min=0, help="Chooses the layout.")] = 0,
    stage: Annotated[int | None, typer.Option(min=1, help="By default, the one the checkpoint had reached.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Let a checkpoint play an episode, and keep it as a recording. The run may be training."""
    from worldloom.runs import Run

    choice, run = parse_checkpoint_choice(checkpoint), Run.open(folder)
    chosen = run.checkpoint(choice)
    with err.status("Playing an episode"):
        from worldloom.analysis.episodes import Episode
        from worldloom.analysis.keeping import keep
        from worldloom.analysis.sources import from_checkpoint

        stage = stage or chosen.default_pack_and_stage.stage
        stream = from_checkpoint(run, chosen.steps, seed, stage)
        kept = keep(run, Episode.of(stream.policy, stream.moments).moments, stream.steps, stage)
    row = _recording_json(kept)
    outcome = f"{row['length']:,} steps, return {_format_cell(row['return'])}, {row['ending']}"
    _print_result(row, f"Kept as recording {row['number']}: {outcome}.", as_json=as_json)


@app.command("delete-recording")
def delete_recording(
    folder: RunArgument,
    numbers: Annotated[
        list[int], typer.Argument(metavar="NUMBER...", help="Their numbers, as `runs recordings` lists them.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Move recordings to the system's trash."""
    from worldloom.runs import Run

    run = Run.open(folder)
    chosen = {number: run.recording(number) for number in numbers}
    for number, episode in chosen.items():
        episode.trash()
        (err if as_json else out).print(f"Recording {number} is in the trash.")
    if as_json:
        print_json({"deleted": list(chosen)})


def _differences_json(changes: Iterable["Difference"]) -> list[dict[str, Any]]:
    return [{"path": change.path, "before": change.before, "after": change.after} for change in changes]


def _recording_json(episode: "RecordedEpisode") -> dict[str, Any]:
    row = {name: getattr(episode.record, name) for name in ("number", "steps", "stage", "reason", "length")}
    return row | {"return": episode.record.total_reward, "ending": episode.record.ending}


def _warn(error: WorldloomError) -> None:
    err.print(f"warning: {error}", style="yellow")


def _runs_in(folder: Path) -> list["Run"]:
    from worldloom.runs import list_runs

    return list_runs(folder, _warn)


def _runs_at(folder: Path) -> list["Run"]:
    """Return the runs in a folder, oldest first, or the folder itself if it is a run."""
    from worldloom.runs import Run

    return _runs_in(folder)[::-1] or [Run.open(folder)]


def _run_json(run: "Run") -> dict[str, Any]:
    """Return a run's row for tables and JSON, as of its newest good checkpoint."""
    manifest = run.manifest
    row: dict[str, Any] = {"name": run.name, "path": str(run.path), "created": manifest.created.isoformat()}
    row |= {"pack": manifest.pack, "algorithm": run.algorithm, "method": manifest.method}
    row |= {"teacher": manifest.teacher, "demonstrations": manifest.demonstrations}
    row |= {"return_from": "evaluation" if manifest.is_evaluated else "training"}
    counts: dict[str, Any] = dict.fromkeys(("steps", "episodes", "seconds", "stage", *_SCORES))
    state = "stopped"
    try:
        checkpoint = run.checkpoint()
        now = checkpoint.summary
        counts.update(steps=checkpoint.steps, episodes=now.episodes, seconds=now.seconds, stage=now.stage)
        counts.update(mean_length=now.survival, mean_return=now.score)
    except WorldloomError:
        state = "no checkpoint"
    return row | {"seed": run.seed, **counts, "state": "training" if run.is_training else state}


def _print_result(data: dict[str, Any], message: str, *, as_json: bool) -> None:
    if as_json:
        print_json(data)
    else:
        out.print(message)


def _print_table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print aligned columns. They are never cut to fit the terminal, so that names can be copied."""
    lines = [list(headings), *([_format_cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        out.print("  ".join(cells).rstrip(), style="bold" if line is lines[0] else None)


def _format_cell(value: object) -> str:
    from worldloom.runs.compare import SampleStats

    match value:
        case None:
            return "-"
        case SampleStats(mean, std):
            return f"{_format_cell(mean)} ± {_format_cell(std)}" if std else _format_cell(mean)
        case float() if abs(value) < 1000:
            return f"{value:.4g}"
        case int() | float():
            return f"{value:,.0f}"
    return str(value)
