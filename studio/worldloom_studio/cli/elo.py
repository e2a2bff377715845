"""`worldloom elo`: rate a board game's checkpoints."""

from pathlib import Path
from typing import Annotated

import typer

from worldloom_studio.cli.console import JsonOption, out, print_json, progress_bar


def elo(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run of a board game.")],
    games: Annotated[int, typer.Option(min=1, max=1024, help="Openings that each pair plays from both seats.")] = 16,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="Chooses the openings.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Let a run's checkpoints play one another, and rate them. Random play has an Elo of 0."""
    from worldloom.runs import Run

    run = Run.open(folder)
    run.checkpoint()
    with progress_bar(transient=True) as bar:
        task = bar.add_task("Playing", total=1)
        import torch

        from worldloom.analysis.elo import tournament

        torch.set_num_threads(1)
        for ratings in tournament(run, games, seed):
            bar.update(task, completed=ratings.progress)
    if as_json:
        rows = [{"steps": steps, "elo": rating} for steps, rating in ratings.elo.items()]
        print_json({"checkpoints": rows, "games": ratings.games})
        return
    out.print(f"{run.name}, over {ratings.games:,} games. Random play is 0.")
    for steps, rating in ratings.elo.items():
        out.print(f"  {steps:>12,} steps  {rating:z6,.0f}")
