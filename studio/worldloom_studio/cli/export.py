"""`worldloom export`: a run's metrics as CSV or event files, and one of its episodes as a video."""

import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from worldloom_studio.cli.console import CheckpointOption, checkpoint_choice, err, out, progress_bar

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from worldloom.runs import CheckpointChoice, Run
    from worldloom.worlds import Scene

_VIDEO_OPTIONS = ("recording", "size", "seed", "speed", "checkpoint")
_PLAY_OPTIONS = ("seed", "checkpoint")


def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every point of every metric.")] = None,
    tensorboard: Annotated[Path | None, typer.Option(metavar="DIR", help="Write them as event files.")] = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="Film an episode: .mp4, .webm or .gif.")] = None,
    recording: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Film this recording, instead of playing a new episode.")
    ] = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="Width and height in pixels.")] = "1280x720",
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Chooses the layout.")] = 0,
    speed: Annotated[
        float | None, typer.Option(metavar="STEPS_PER_SECOND", help="By default the world's own pace: 8 for a town.")
    ] = None,
    checkpoint: CheckpointOption = "newest",
) -> None:
    """Export a run's metrics, or a video of one episode. Needs no display."""
    from worldloom.runs import Run, write_csv, write_tensorboard

    if not (csv or tensorboard or video):
        raise typer.BadParameter("say what to write, with --video, --csv or --tensorboard")
    if not video:
        _refuse(context, _VIDEO_OPTIONS, "it is for a video, so give --video too")
    if recording is not None:
        _refuse(context, _PLAY_OPTIONS, "it is for a new episode, and --recording films one that is over")
    wanted, choice = _parse_size(size), checkpoint_choice(checkpoint)
    run = Run.open(folder)
    if csv:
        out.print(f"Wrote {csv}: {write_csv(run, csv):,} points.")
    if tensorboard:
        write_tensorboard(run, tensorboard)
        out.print(f"Wrote an event file in {tensorboard}.")
    if video:
        _film(run, lambda: _scenes(run, recording, choice, seed), video, wanted, speed)


def _film(
    run: "Run", episode: "Callable[[], Iterable[Scene]]", video: Path, size: tuple[int, int], speed: float | None
) -> None:
    from worldloom_studio.render.video import check_video, even_size, export_video

    check_video(video, size, speed)
    width, height = even_size(size)
    if (width, height) != size:
        err.print(f"A video's sides must be even, so this one is {width}x{height}.")
    with progress_bar() as bar:
        task = bar.add_task("Playing", total=None)
        scenes = list(episode())
        bar.reset(task, description="Drawing", total=1)
        with closing(export_video(scenes, video, size, speed, title=run.manifest.pack)) as progress:
            for done in progress:
                bar.update(task, completed=done)
    out.print(f"Wrote {video}: {scenes[-1].step:,} steps, {scenes[-1].ending}.")


def _scenes(run: "Run", recording: int | None, choice: "CheckpointChoice", seed: int) -> "Iterable[Scene]":
    import torch

    from worldloom.training import load_policy, play
    from worldloom.training.replays import replay

    if recording is not None:
        return replay(run, recording)
    torch.set_num_threads(1)  # One observation at a time gains nothing from more.
    checkpoint = run.checkpoint(choice)
    return play(run.universe(checkpoint.standing.pack_version), load_policy(run, checkpoint.steps), seed)


def _refuse(context: typer.Context, options: tuple[str, ...], reason: str) -> None:
    for name in options:
        if (source := context.get_parameter_source(name)) and source.name != "DEFAULT":
            raise typer.BadParameter(reason, param_hint=f"'--{name}'")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)
    if match is None:
        raise typer.BadParameter("give a width and a height, such as 1280x720", param_hint="'--size'")
    return int(match[1]), int(match[2])
