"""`worldloom export`: a run's metrics as CSV or event files, its episodes as videos, and its policy."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from worldloom_studio.cli import recording_options
from worldloom_studio.cli.console import CheckpointOption, out, parse_checkpoint_choice
from worldloom_studio.cli.export import film
from worldloom_studio.cli.export.policy import COption, OnnxOption, SafetensorsOption, policy_files, write_policy


def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every point of every metric.")] = None,
    tensorboard: Annotated[Path | None, typer.Option(metavar="DIR", help="Write them as event files.")] = None,
    video: film.Video = None,
    frames: film.Frames = None,
    batch: film.Batch = None,
    kind: film.BatchFormat = "mp4",
    recording: film.Recording = None,
    montage: film.Montage = False,
    checkpoints: film.Checkpoints = None,
    seed: film.Seed = 0,
    first: film.First = None,
    last: film.Last = None,
    size: film.Size = "1280x720",
    fps: film.Fps = None,
    speed: film.Speed = None,
    overlays: film.Overlays = "meters,caption",
    show: film.Show = "target,brain",
    camera: film.Camera = None,
    caption: film.Caption = "",
    theme: film.ThemeName = "dark",
    stage: recording_options.StageOption = None,
    reason: recording_options.ReasonOption = None,
    least_return: recording_options.MinReturnOption = None,
    most_return: recording_options.MaxReturnOption = None,
    ending: recording_options.EndingOption = None,
    order: recording_options.OrderOption = "oldest",
    limit: recording_options.LimitOption = None,
    checkpoint: CheckpointOption = "newest",
    onnx: OnnxOption = None,
    safetensors: SafetensorsOption = None,
    c: COption = None,
) -> None:
    """Export a run's metrics, its policy or a video. Needs no display."""
    from worldloom.runs import Run, write_csv, write_tensorboard

    policies = policy_files(onnx=onnx, safetensors=safetensors, c=c)
    if not (csv or tensorboard or video or frames or batch or policies):
        raise typer.BadParameter("say what to write, with --video, --csv, --tensorboard, --onnx, --safetensors or --c")
    film.check_usage(context)
    settings = film.parse_settings(kind, size, fps, speed, overlays, caption, theme)
    settings = replace(settings, outlook=film.parse_camera(show, camera))
    films = film.output_files(video, frames, settings)
    choice, montage_checkpoints = parse_checkpoint_choice(checkpoint), film.montage_choices(montage, checkpoints)
    recording_filter = recording_options.recording_filter(stage, reason, least_return, most_return, ending)
    run = Run.open(folder)
    if films:
        film.check_output_files(films)
    if policies:
        write_policy(run, choice, policies)
    if csv:
        out.print(f"Wrote {csv}: {write_csv(run, csv):,} points.")
    if tensorboard:
        write_tensorboard(run, tensorboard)
        out.print(f"Wrote an event file in {tensorboard}.")
    if films:
        film.write_films(
            film.film_task(run, recording, choice, montage_checkpoints, seed, stage, last), films, first, last
        )
    if batch:
        film.write_batch(run, recording_filter.select(run.recordings(), order)[:limit], batch, settings)
