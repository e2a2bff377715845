"""`worldloom eval`: score a run's policy."""

from pathlib import Path
from typing import Annotated

import typer

from worldloom_studio.cli.console import CheckpointOption, JsonOption, checkpoint_choice, out, print_json, progress_bar


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    episodes: Annotated[int, typer.Option(min=1, help="How many to play.")] = 100,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Chooses the layouts.")] = 0,
    checkpoint: CheckpointOption = "newest",
    as_json: JsonOption = False,
) -> None:
    """Score a run: its best actions, on fresh layouts."""
    from worldloom.runs import Run

    choice = checkpoint_choice(checkpoint)
    run = Run.open(folder)
    universe, steps = run.universe(), run.checkpoint(choice).steps
    with progress_bar() as bar:
        task = bar.add_task("Playing", total=episodes)
        import torch

        from worldloom import training

        torch.set_num_threads(1)  # More only slow a small network down, badly so beside a training.
        policy = training.load_policy(run, steps)
        result = training.evaluate(universe, policy, episodes, seed, lambda done: bar.update(task, completed=done))

    endings = {ending.label: share for ending, share in zip(universe.endings, result.endings, strict=True)}
    if as_json:
        scores = {name: getattr(result, name) for name in ("episodes", "mean_length", "mean_return", "success_rate")}
        print_json(scores | {"endings": endings, "lifespan": universe.lifespan, "checkpoint": steps, "seed": seed})
        return
    out.print(f"{run.name} at step {steps:,}, over {result.episodes:,} episodes")
    out.print(f"  survival  {result.mean_length:,.1f} of {universe.lifespan:,} steps")
    out.print(f"  return    {result.mean_return:,.5g}")
    out.print("  endings   " + ", ".join(f"{label} {share:.0%}" for label, share in endings.items() if share))
