"""`worldloom sweep`: many runs, over a grid, at random or as a population."""

import math
import sys
from contextlib import closing, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.table import Table

from worldloom.learners import IMITATION_LEARNER
from worldloom_studio.cli.console import JsonOption, SetOption, err, load_pack, out, print_json, progress_bar

if TYPE_CHECKING:
    from worldloom.sweeps import Sweep

_INTERRUPTED_EXIT_CODE = 130


def sweep(
    pack: Annotated[str | None, typer.Argument(metavar="PACK", help="A folder, a bundled universe or a run.")] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE.KEY=A,B", help="Values to try: a list, or a range such as 1e-4..1e-2:log."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Runs of each setting. By default 1.")] = None,
    folder: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="A new folder. By default, one in ./sweeps.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Train each run for this many steps.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Train each run for this long.")] = None,
    random: Annotated[int | None, typer.Option(min=1, help="Draw this many settings, in place of the grid.")] = None,
    population: Annotated[int | None, typer.Option(min=2, help="Train this many runs as a population.")] = None,
    rounds: Annotated[int | None, typer.Option(min=2, max=1000, help="Rounds of a population. By default 5.")] = None,
    score: Annotated[
        Literal["return", "survival", "success"] | None,
        typer.Option(help="What ranks the runs. By default return."),
    ] = None,
    scored_episodes: Annotated[
        int | None, typer.Option(min=1, max=1_000_000, help="Episodes in a score. By default 100.")
    ] = None,
    algo: Annotated[str | None, typer.Option(help="The learner. By default the pack decides.")] = None,
    teacher: Annotated[bool | None, typer.Option("--teacher", help="Imitate the planner first.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The first seed, which also draws the settings.")] = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda", "mps"] | None,
        typer.Option(help="The device of every run. By default the CPU, unless the pack names a device."),
    ] = None,
    overrides: SetOption = None,
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help="Continue a sweep, or show its results.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Runs at once. By default one a core, and at most four a GPU.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on a Ray cluster; local starts one here.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train many runs, with values that vary. Ctrl-C stops, and --resume continues."""
    options = {
        "vary": vary or None,
        "seeds": seeds,
        "first_seed": seed,
        "samples": random or population,
        "rounds": population and (rounds or 5),
        "algo": algo,
        "teacher": teacher,
        "device": device,
        "steps": steps,
        "seconds": seconds,
        "score": score,
        "scored_episodes": scored_episodes,
    }
    options = {key: value for key, value in options.items() if value is not None}
    for is_wrong, message in (
        (not (pack or resume), "give a PACK to start a sweep, or --resume DIR"),
        (resume and (pack or folder or overrides or options), "--resume takes only --workers, --ray and --json"),
        (steps and seconds, "give only one of --steps and --seconds"),
        (seconds is not None and not 0 < seconds < math.inf, "--seconds must be a time above 0"),
        (random and population, "give only one of --random and --population"),
        (rounds and not population, "--rounds needs --population"),
    ):
        if is_wrong:
            raise typer.BadParameter(message)

    from worldloom.runs.retraining import is_learner_setting, pack_to_train
    from worldloom.runs.run import reserved_run_path
    from worldloom.sweeps import Sweep, SweepSpec

    if resume:
        opened = Sweep.open(resume)
    else:
        chosen, overrides = algo or (IMITATION_LEARNER if teacher else None), overrides or []
        fixed = [override for override in overrides if chosen and is_learner_setting(override)]
        written = [override for override in overrides if override not in fixed]
        universe = load_pack(pack_to_train(pack or "", chosen, [*overrides, *(vary or ())]), written)
        spec = SweepSpec.model_validate(options | {"fixed": fixed})
        with nullcontext(folder) if folder else reserved_run_path("sweeps", universe) as path:
            opened = Sweep.create(path, universe, spec, for_cluster=bool(ray), overrides=written)
        named = universe.training.training.device
        if not device and named in ("cuda", "mps") and opened.spec.device == "cpu":
            err.print(f"The pack names the device {named}, but the runs train on the CPU.")
            err.print(f"`worldloom check --device {named}` tests that device.", style="dim")
    is_interrupted = not _run_with_progress(opened, ray, workers)
    _print_results(opened := Sweep.open(opened.path), as_json=as_json)
    if is_interrupted or any(sweep_run.error for sweep_run in opened.runs):
        raise typer.Exit(_INTERRUPTED_EXIT_CODE if is_interrupted else 1)


def _run_with_progress(opened: "Sweep", ray: str | None, workers: int | None) -> bool:
    """Run the sweep under a progress bar, and return False on Ctrl-C. `opened.path` follows a folder that moves."""
    from worldloom.sweeps import run_sweep
    from worldloom_studio.models.sweeps.formatting import event_lines, sweep_summary

    err.print(f"{sweep_summary(opened)}, in {opened.path}")
    printed = set(event_lines(opened))
    try:
        with (
            redirect_stdout(sys.stderr),  # Ray prints there of the workers that it loses.
            progress_bar(transient=True) as bar,
            closing(run_sweep(opened.path, ray=ray, workers=workers)) as states,
        ):
            task = bar.add_task("Sweeping", total=1)
            for state in states:
                opened.path = state.path
                bar.update(task, completed=state.fraction_done())
                for line in event_lines(state):
                    if line not in printed:
                        printed.add(line)
                        err.print(line)
    except KeyboardInterrupt:
        return False
    return True


def _print_results(opened: "Sweep", *, as_json: bool) -> None:
    from worldloom.sweeps import setting_results
    from worldloom_studio.models.sweeps.formatting import column_headings, row_cells

    console = err if as_json else out
    table = Table(box=None, header_style="dim")
    for heading in column_headings(opened):
        table.add_column(heading, overflow="fold")
    for row in setting_results(opened):
        table.add_row(*row_cells(opened, row))
    console.print(table, soft_wrap=False)
    if opened.is_finished:
        console.print(f"Saved in {opened.path}, with results.csv and curves.csv")
        console.print("`worldloom DIR` shows the curves, and each folder in DIR/runs is an ordinary run.", style="dim")
    else:
        console.print(f"Stopped. `worldloom sweep --resume {opened.path}` continues.")
    if as_json:
        print_json(_sweep_json(opened))


def _sweep_json(opened: "Sweep") -> dict[str, Any]:
    from worldloom.sweeps import setting_results

    addresses = [axis.address for axis in opened.spec.axes]
    settings = [
        {
            "setting": row.setting,
            "values": dict(zip(addresses, row.values, strict=True)),
            "mean": row.stats and row.stats.mean,
            "margin": row.stats and row.stats.margin,
            "members": [
                {"run": str(opened.folder_of(sweep_run)), "score": sweep_run.score}
                | sweep_run.model_dump(include={"seed", "scores", "error", "retries", "copied"})
                for sweep_run in row.runs
            ],
        }
        for row in setting_results(opened)
    ]
    return {
        "sweep": str(opened.path),
        "finished": opened.is_finished,
        "runs": [str(opened.folder_of(sweep_run)) for sweep_run in opened.runs if opened.open_run(sweep_run)],
        "score": opened.spec.score,
        "device": opened.spec.device,
        "settings": settings,
    }
