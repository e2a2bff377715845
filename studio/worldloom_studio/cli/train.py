"""`worldloom train`: start or continue a run."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from worldloom.learners import IMITATION_LEARNER, learner_names
from worldloom.universe.relevance.overrides import refuse_ignored_overrides
from worldloom_studio.cli.console import JsonOption, SetOption, err, load_pack, out, print_json


def train(
    pack: Annotated[str | None, typer.Argument(metavar="PACK", help="A folder, a bundled universe or a run.")] = None,
    folder: Annotated[
        Path | None, typer.Option("--out", metavar="RUN", help="A new folder for the run. By default, one in ./runs.")
    ] = None,
    algo: Annotated[
        str | None, typer.Option(help=f"{', '.join(learner_names())}. By default the pack decides.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="Train for this long; with --resume, this much longer.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Train until the run has this many steps.")] = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="Train until the run has this many episodes.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed gives the same run. By default 0.")] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="CPU threads. By default 1.")] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda or mps. By default the pack decides.")] = None,
    overrides: SetOption = None,
    init_from: Annotated[Path | None, typer.Option(metavar="RUN", help="Start from another run's weights.")] = None,
    teacher: Annotated[bool, typer.Option("--teacher", help="Imitate the planner first, then reinforce.")] = False,
    demonstrations: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Imitate played episodes: a file, a folder or a run.")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Continue a run. A PACK or --set is applied to it as an edit.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Apply each saved change of PACK while training.")] = False,
    stage: Annotated[int | None, typer.Option(min=1, help="Go to this stage of the curriculum, from 1.")] = None,
    hold: Annotated[bool | None, typer.Option("--hold/--no-hold", help="Keep the stage from changing.")] = None,
    tensorboard: Annotated[bool, typer.Option("--tensorboard", help="Also write TensorBoard event files.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Train an agent. Ctrl-C saves a checkpoint and stops."""
    if pack is None and (resume is None or watch):
        raise typer.BadParameter("--watch needs a PACK" if resume else "give a PACK to start a run, or --resume RUN")
    if resume and (folder or algo or init_from or demonstrations or seed is not None):
        raise typer.BadParameter(
            "a run keeps its beginning, so --resume takes no --out, --algo, --seed, --init-from or --demonstrations"
        )
    if [seconds, steps, episodes].count(None) < 2:
        raise typer.BadParameter("give only one of --seconds, --steps and --episodes")
    if seconds is not None and not 0 < seconds < float("inf"):
        raise typer.BadParameter(f"{seconds:g} is not a time above 0", param_hint="'--seconds'")

    from worldloom.runs import Run
    from worldloom.runs.retraining import universe_to_train
    from worldloom.runs.run import reserved_run_path

    if resume and teacher and not Run.open(resume).manifest.teacher:
        raise typer.BadParameter("this run began without a teacher; `train RUN --teacher --init-from RUN` starts one")
    if resume:
        Run.open(resume).require_learner()
    reference = pack or str(Run.open(resume or "").path)
    chosen = (
        Run.open(resume).algorithm if resume else algo or (IMITATION_LEARNER if teacher or demonstrations else None)
    )
    universe = load_pack(reference, overrides)
    effective_universe = universe if resume else universe_to_train(universe, chosen, overrides or ())
    refuse_ignored_overrides(effective_universe, overrides or (), chosen, inherits_network=bool(init_from or resume))
    universe.stage(stage or 1)
    with err.status("Setting up. The first time on a machine, this compiles the kernels that it needs."):
        from worldloom.training import Budget, Trainer
        from worldloom.training.hyperparameters import OverriddenPack
        from worldloom_studio.cli.train_monitor import PackWatcher, TrainingMonitor

        if resume:
            trainer = Trainer.resume(resume, threads, device=device)
        else:
            with nullcontext(folder) if folder else reserved_run_path("runs", universe) as run_path:
                trainer = Trainer.start(
                    universe,
                    run_path,
                    algo,
                    seed or 0,
                    threads or 1,
                    device=device,
                    init_from=init_from,
                    overridden=OverriddenPack(reference, overrides) if overrides else None,
                    teacher=teacher,
                    demonstrations=demonstrations or (),
                )

    with trainer:
        if edit := trainer.apply(universe):
            err.print(f"Applied: {edit}")
        if stage:
            trainer.force_stage(stage)
        if hold is not None:
            trainer.hold_stage(hold)
        if tensorboard:
            trainer.mirror_to_tensorboard()
        until = seconds and trainer.progress.seconds + seconds
        budget = Budget(seconds=until, steps=steps, episodes=episodes) or trainer.budget
        monitor = TrainingMonitor(trainer, budget, PackWatcher(reference, overrides or []) if watch else None)
        completed = monitor.train()

    progress, path = trainer.progress, trainer.run.path
    if as_json:
        labels = [ending.label for ending in trainer.stage_universe.endings]
        extras = {"endings": dict(zip(labels, progress.endings, strict=True)), "stage": progress.curriculum.stage}
        print_json(asdict(progress) | extras | {"run": str(path), "interrupted": not completed})
    console = err if as_json else out
    console.print(
        f"{'Trained' if completed else 'Stopped after'} {progress.seconds:,.1f} s: {monitor.status(progress)}"
    )
    if progress.curriculum.holding_back:
        console.print(f"Before the next stage: {progress.curriculum.holding_back}")
    console.print(f"Saved in {path}")
    console.print("`worldloom eval RUN` scores it, and `worldloom train --resume RUN` continues it.", style="dim")
