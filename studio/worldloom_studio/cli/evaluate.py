"""`worldloom eval`: score a run's policy."""

from pathlib import Path
from typing import Annotated

import typer

from worldloom.universe import at_stage
from worldloom_studio.cli.console import (
    CheckpointOption,
    JsonOption,
    checkpoint_choice,
    err,
    load_pack,
    out,
    print_json,
    progress_bar,
)


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    episodes: Annotated[int, typer.Option(min=1, help="How many to play.")] = 100,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Chooses the layouts.")] = 0,
    checkpoint: CheckpointOption = "newest",
    pack: Annotated[str | None, typer.Option("--pack", metavar="PACK", help="Play in another universe.")] = None,
    stage: Annotated[int | None, typer.Option(min=1, help="Play this stage of the curriculum, from 1.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run: its best actions, on fresh layouts, at full difficulty."""
    from worldloom.runs import Run

    choice = checkpoint_choice(checkpoint)
    run = Run.open(folder)
    universe, steps = run.as_trained(load_pack(pack)) if pack else run.universe(), run.checkpoint(choice).steps
    lesson, difficulty = (at_stage(universe, stage), universe.stage(stage).difficulty) if stage else (universe, 1.0)
    notices = run.newest_good("policy")[1] if choice == "newest" else []
    with progress_bar() as bar:
        task = bar.add_task("Playing", total=episodes)
        import torch

        from worldloom import training
        from worldloom.agents.transfer import adapt

        torch.set_num_threads(1)  # More only slow a small network down, badly so beside a training.
        policy = training.load_policy(run, steps)
        policy, unmatched = adapt(policy, lesson) if pack else (policy, [])
        for notice in notices + unmatched:
            err.print(notice, style="yellow")
        result = training.evaluate(
            lesson, policy, episodes, seed, lambda done: bar.update(task, completed=done), difficulty=difficulty
        )

    endings = {ending.label: share for ending, share in zip(lesson.endings, result.endings, strict=True)}
    if as_json:
        scores = {name: getattr(result, name) for name in ("episodes", "mean_length", "mean_return", "success_rate")}
        setting = {"lifespan": lesson.lifespan, "checkpoint": steps, "seed": seed, "stage": stage}
        print_json(scores | {"endings": endings} | setting | {"unmatched": unmatched})
        return
    out.print(f"{run.name} at step {steps:,}, in {universe.name}, over {result.episodes:,} episodes")
    out.print(f"  survival  {result.mean_length:,.1f} of {lesson.lifespan:,} steps")
    out.print(f"  return    {result.mean_return:,.5g}")
    out.print("  endings   " + ", ".join(f"{label} {share:.0%}" for label, share in endings.items() if share))
