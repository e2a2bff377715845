"""`worldloom export`: film one episode of a run's policy."""

import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from worldloom_studio.cli.console import CheckpointOption, checkpoint_choice, err, out, progress_bar


def export(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    video: Annotated[Path, typer.Option(metavar="FILE", help="Where to write: an .mp4, .webm or .gif file.")],
    size: Annotated[str, typer.Option(metavar="WxH", help="Width and height in pixels.")] = "1280x720",
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Chooses the layout.")] = 0,
    speed: Annotated[float, typer.Option(metavar="STEPS_PER_SECOND", help="How fast the episode plays.")] = 8,
    checkpoint: CheckpointOption = "newest",
) -> None:
    """Play one episode with a run's policy and save it as a video. Needs no display."""
    from worldloom.runs import Run
    from worldloom_studio.render.video import check_video, even_size, export_video

    wanted, choice = _parse_size(size), checkpoint_choice(checkpoint)
    check_video(video, wanted, speed)
    run = Run.open(folder)
    universe, steps = run.universe(), run.checkpoint(choice).steps
    width, height = even_size(wanted)
    if (width, height) != wanted:
        err.print(f"A video's sides must be even, so this one is {width}x{height}.")

    with progress_bar() as bar:
        task = bar.add_task("Playing", total=None)
        import torch

        from worldloom.training import load_policy, play

        torch.set_num_threads(1)  # One observation at a time gains nothing from more.
        scenes = list(play(universe, load_policy(run, steps), seed))
        bar.reset(task, description="Drawing", total=1)
        with closing(export_video(scenes, video, wanted, speed, title=universe.name)) as progress:
            for done in progress:
                bar.update(task, completed=done)
    out.print(f"Wrote {video}: {scenes[-1].step:,} steps, {scenes[-1].ending}.")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)
    if match is None:
        raise typer.BadParameter("give a width and a height, such as 1280x720", param_hint="'--size'")
    return int(match[1]), int(match[2])
