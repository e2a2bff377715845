"""`worldloom train`: start or continue a run."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from worldloom_studio.cli.console import JsonOption, SetOption, err, load_pack, out, print_json, progress_bar

if TYPE_CHECKING:
    from worldloom.training import Budget, Progress, Trainer
    from worldloom.universe import Universe

_SECONDS_BETWEEN_LOG_LINES = 10


def train(
    pack: Annotated[str | None, typer.Argument(metavar="PACK", help="A folder, a bundled universe or a run.")] = None,
    folder: Annotated[
        Path | None, typer.Option("--out", metavar="RUN", help="A new folder for the run. By default, one in ./runs.")
    ] = None,
    algo: Annotated[str | None, typer.Option(help="ppo or dqn. By default the pack decides.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Train for this long; with --resume, this much longer.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Train until the run has this many steps.")] = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="Train until the run has this many episodes.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed gives the same run. By default 0.")] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="CPU threads. By default 1.")] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda or mps. By default the pack decides.")] = None,
    overrides: SetOption = None,
    resume: Annotated[Path | None, typer.Option(metavar="RUN", help="Continue from a run's newest checkpoint.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Train an agent. Ctrl-C saves a checkpoint and stops."""
    if (pack is None) == (resume is None):
        raise typer.BadParameter("give a PACK to start a run, or --resume RUN to continue one")
    if resume and (folder or algo or overrides or seed is not None):
        raise typer.BadParameter(
            "a run keeps its folder and settings, so --resume takes no --out, --algo, --seed or --set"
        )
    if [seconds, steps, episodes].count(None) < 2:
        raise typer.BadParameter("give only one of --seconds, --steps and --episodes")
    if seconds is not None and not 0 < seconds < float("inf"):
        raise typer.BadParameter(f"{seconds:g} is not a time above 0", param_hint="'--seconds'")

    from worldloom.runs import Run, fresh_run_path

    changes = [*(overrides or []), *([f"training.training.device={device}"] if device else [])]
    universe = load_pack(str(Run.open(resume).path if resume else pack), changes)
    with err.status("Setting up. The first time on a machine, this compiles the world's kernel."):
        from worldloom.training import Budget, Trainer

        if resume:
            trainer = Trainer.resume(resume, threads)
        else:
            trainer = Trainer.start(universe, folder or fresh_run_path("runs", universe), algo, seed or 0, threads or 1)
    budget = Budget(seconds=seconds, steps=steps, episodes=episodes) or trainer.budget
    if seconds:
        budget = replace(budget, seconds=trainer.progress.seconds + seconds)

    _announce(trainer, budget, universe)
    completed = _train_with_progress(trainer, budget)

    progress, path = trainer.progress, trainer.run.path
    if as_json:
        endings = {ending.label: share for ending, share in zip(universe.endings, progress.endings, strict=True)}
        print_json(asdict(progress) | {"endings": endings, "run": str(path), "interrupted": not completed})
    report = err if as_json else out
    report.print(
        f"{'Trained' if completed else 'Stopped after'} {progress.seconds:,.1f} s: {_status(progress, universe)}"
    )
    report.print(f"Saved in {path}")
    report.print("`worldloom eval RUN` scores it, and `worldloom train --resume RUN` continues it.", style="dim")


def _announce(trainer: "Trainer", budget: "Budget", universe: "Universe") -> None:
    from worldloom.training import default_algorithm

    progress, manifest = trainer.progress, trainer.run.manifest
    learner, packs_learner = manifest.algorithm.upper(), default_algorithm(universe).upper()
    err.print(f"Training {manifest.pack} with {learner} on the {progress.device.upper()}, seed {manifest.seed}.")
    if learner != packs_learner:
        err.print(f"The pack is for {packs_learner}, so worlds, batch, network and optimiser are {learner}'s defaults.")
    if not budget:
        err.print("There is no budget, so training goes on until you press Ctrl-C.")
    elif trainer.has_spent(budget):
        err.print("The run has already used up its budget. To go on, give --seconds, or more --steps or --episodes.")


def _train_with_progress(trainer: "Trainer", budget: "Budget") -> bool:
    """A terminal shows a bar; a log file, which cannot, gets a line now and then."""
    from worldloom.training import train_until

    logged_at = trainer.progress.seconds
    with progress_bar() as bar:
        task = bar.add_task("Training", total=1 if budget else None)

        def show(progress: "Progress") -> None:
            nonlocal logged_at
            status = _status(progress, trainer.universe)
            bar.update(task, completed=budget.spent(progress), note=status)
            if not err.is_terminal and progress.seconds - logged_at >= _SECONDS_BETWEEN_LOG_LINES:
                err.print(f"{progress.seconds:,.0f} s: {status}")
                logged_at = progress.seconds

        return train_until(trainer, budget, show)


def _status(progress: "Progress", universe: "Universe") -> str:
    survival = (
        "" if progress.mean_length is None else f", survival {progress.mean_length:,.0f} of {universe.lifespan:,}"
    )
    return f"{progress.steps:,} steps at {progress.steps_per_second:,.0f}/s{survival}"
