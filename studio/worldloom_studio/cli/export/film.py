"""The video options of `worldloom export`, and the code that parses them and writes the videos."""

import math
from collections.abc import Collection, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from worldloom.errors import WorldloomError
from worldloom_studio.cli.console import err, out, parse_checkpoint_choice, progress_bar
from worldloom_studio.models.camera import DISTANCE_RANGE, ELEVATION_RANGE, VISUAL_AIDS, OrbitCamera
from worldloom_studio.models.film.settings import OVERLAYS, FilmFormat, FilmOverlay, FilmSettings, parse_size
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.theme import DARK, LIGHT

if TYPE_CHECKING:
    from worldloom.runs import CheckpointChoice, RecordedEpisode, Run
    from worldloom_studio.models.film.takes import Film, FilmGenerator


def _option(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Video", **details)


Video = Annotated[Path | None, _option(metavar="FILE", help="Film an episode: .mp4, .webm or .gif.")]
Frames = Annotated[Path | None, _option(metavar="DIR", help="Film it as PNG files, in a new or empty folder.")]
Batch = Annotated[Path | None, _option(metavar="DIR", help="Film each recording that passes the filters.")]
BatchFormat = Annotated[FilmFormat, _option("--format", help="The format of a batch's videos.")]
Recording = Annotated[int | None, _option(min=0, metavar="N", help="Film this recording, and not a new episode.")]
Montage = Annotated[bool, _option("--montage", help="Early, middle and late checkpoints, side by side.")]
Checkpoints = Annotated[str | None, _option(metavar="A,B,C", help="A montage of these: steps, best or newest.")]
Size = Annotated[str, _option(metavar="WxH", help="Width and height in pixels.")]
Seed = Annotated[int, _option(min=0, max=2**63 - 1, metavar="K", help="Chooses the layout.")]
Speed = Annotated[float | None, _option(metavar="N", help="Steps a second. By default the world's pace: 8 in a town.")]
Fps = Annotated[float | None, _option(metavar="N", help="Frames a second. By default 30, or 25 in a GIF.")]
Overlays = Annotated[str, _option(metavar="A,B", help=f"all, none, or some of {', '.join(OVERLAYS)}.")]
Show = Annotated[str, _option(metavar="A,B", help=f"On a ragdoll: all, none, or some of {', '.join(VISUAL_AIDS)}.")]
Camera = Annotated[str | None, _option(metavar="B,E,D", help="On a ragdoll: bearing and elevation in °, and distance.")]
Caption = Annotated[
    str, _option(metavar="TEXT", help="Text to show in place of the sentence on how the episode ended.")
]
ThemeName = Annotated[Literal["dark", "light"], _option(help="The colours.")]
First = Annotated[int | None, _option("--from", min=0, metavar="STEP", help="Begin at this step.")]
Last = Annotated[int | None, _option("--to", min=0, metavar="STEP", help="End at this step.")]

_APPEARANCE_OPTIONS = ("size", "speed", "fps", "overlays", "show", "camera", "caption", "theme")
_SINGLE_FILM_OPTIONS = ("recording", "montage", "checkpoints", "seed", "checkpoint", "first", "last")
_BATCH_OPTIONS = ("kind", "reason", "least_return", "most_return", "ending", "order", "limit")


def check_usage(context: typer.Context) -> None:
    """Refuse every option that would have no effect."""
    given = context.params

    def refuse(names: tuple[str, ...], reason: str) -> None:
        for option in context.command.params:
            source = context.get_parameter_source(option.name or "")
            if option.name in names and source and source.name != "DEFAULT":
                raise typer.BadParameter(reason, param_hint=f"'{option.opts[0]}'")

    if not given["batch"]:
        refuse(_BATCH_OPTIONS, "it is for a batch, so give --batch too")
        if (
            not (given["video"] or given["frames"])
            or given["recording"] is not None
            or given["montage"]
            or given["checkpoints"]
        ):
            refuse(("stage",), "it is for a new episode or a batch, so give --video or --batch")
    if not (given["video"] or given["frames"]):
        if given["batch"]:
            refuse(_SINGLE_FILM_OPTIONS, "it is for one video, and --batch films whole recordings")
        else:
            has_policy = any(given.get(name) for name in ("onnx", "safetensors", "c"))
            unused = tuple(
                name for name in _APPEARANCE_OPTIONS + _SINGLE_FILM_OPTIONS if name != "checkpoint" or not has_policy
            )
            refuse(unused, "it is for a video, so give --video too")
    if given["recording"] is not None:
        unused = ("seed", "checkpoint", "montage", "checkpoints")
        refuse(unused, "it is for a new episode, and --recording films one that is over")
    if given["montage"] or given["checkpoints"]:
        refuse(("checkpoint",), "name those of a montage with --checkpoints")
    if None not in (given["first"], given["last"]) and given["first"] > given["last"]:
        raise typer.BadParameter("it comes before --from", param_hint="'--to'")


def parse_settings(
    kind: FilmFormat, size: str, fps: float | None, speed: float | None, overlays: str, caption: str, theme: str
) -> FilmSettings:
    try:
        pixels = parse_size(size)
    except WorldloomError as error:
        raise typer.BadParameter(str(error), param_hint="'--size'") from None
    chosen = cast(
        set[FilmOverlay], _parse_name_list(OVERLAYS, overlays, "--overlays") | ({"caption"} if caption else set())
    )
    colors = LIGHT if theme == "light" else DARK
    return FilmSettings(format=kind, size=pixels, fps=fps, speed=speed, overlays=chosen, caption=caption, theme=colors)


def parse_camera(show: str, camera: str | None) -> OrbitCamera:
    orbit = OrbitCamera(aids=frozenset(_parse_name_list(VISUAL_AIDS, show, "--show")))
    if camera is None:
        return orbit
    try:
        bearing, elevation, distance = map(float, camera.split(","))
    except ValueError:
        bearing = elevation = distance = math.nan
    if not (
        abs(bearing) <= 360
        and ELEVATION_RANGE[0] <= elevation <= ELEVATION_RANGE[1]
        and DISTANCE_RANGE[0] <= distance <= DISTANCE_RANGE[1]
    ):
        ranges = "an elevation from {:g} to {:g} and a distance from {:g} to {:g}".format(
            *ELEVATION_RANGE, *DISTANCE_RANGE
        )
        raise typer.BadParameter(f"give a bearing, {ranges}, such as 90,10,5", param_hint="'--camera'")
    return replace(orbit, bearing=bearing, elevation=elevation, distance=distance)


def _parse_name_list(known: Collection[str], text: str, option: str) -> set[str]:
    names = {name.strip().lower() for name in text.split(",")} - {"", "none"}
    if unknown := sorted(names - {"all", *known}):
        raise typer.BadParameter(f'"{unknown[0]}" is none of {", ".join(known)}', param_hint=f"'{option}'")
    return set(known) if "all" in names else names


def output_files(video: Path | None, frames: Path | None, settings: FilmSettings) -> dict[Path, FilmSettings]:
    """Return the settings for each path that --video and --frames ask for."""
    if video and frames and video.resolve() == frames.resolve():
        raise typer.BadParameter("it is the same as --video", param_hint="'--frames'")
    files = {video: settings.for_file(video)} if video else {}
    return files | ({frames: replace(settings, format="png")} if frames else {})


def check_output_files(files: dict[Path, FilmSettings]) -> None:
    from worldloom_studio.render.video_encoder import check_output_path

    for path, settings in files.items():
        check_output_path(path, settings.format)


def montage_choices(montage: bool, checkpoints: str | None) -> "list[CheckpointChoice] | None":
    """Return a montage's checkpoints: an empty list for the default ones, and None if no montage is wanted."""
    if checkpoints:
        return [parse_checkpoint_choice(part.strip()) for part in checkpoints.split(",")]
    return [] if montage else None


def film_task(
    run: "Run",
    recording: int | None,
    choice: "CheckpointChoice",
    montage_checkpoints: "list[CheckpointChoice] | None",
    seed: int,
    stage: int | None,
    last: int | None,
) -> "FilmGenerator":
    """Return the task that plays the episodes to film: a recording, a montage, or a new episode of one checkpoint."""
    from worldloom.analysis.sources import from_checkpoint
    from worldloom_studio.models.film import takes

    if recording is not None:
        return takes.shoot_recording(run, recording, last)
    if montage_checkpoints is not None:
        return takes.montage(run, montage_checkpoints, seed, last)
    return takes.shoot(run.manifest.pack, partial(from_checkpoint, run, choice, seed, stage), last)


def write_films(work: "FilmGenerator", files: dict[Path, FilmSettings], first: int | None, last: int | None) -> None:
    from worldloom_studio.render.film import export_film

    for settings in files.values():
        _warn(settings.notices)
    film = _trimmed(_run_with_progress("Playing", work), first, last)
    _warn(film.notices)
    for path, settings in files.items():
        _run_with_progress("Drawing", export_film(film, path, settings))
        if film.is_montage:
            lines = (f"  {take.label}: {caption}" for take, caption in zip(film.takes, film.captions, strict=True))
            out.print(f"Wrote {path}.", *lines, sep="\n")
        else:
            ending = film.takes[0].episode.moments[film.last - film.takes[0].first].scene.ending
            steps = pluralise(film.last - film.first, "step")
            out.print(f"Wrote {path}: {steps}, {ending or f'up to step {film.last:,}'}.")


def write_batch(run: "Run", chosen: "list[RecordedEpisode]", folder: Path, settings: FilmSettings) -> None:
    from worldloom.ownership import make_export_folder
    from worldloom_studio.render.film import export_recordings

    if not chosen:
        raise WorldloomError(f"no recording of {run.name} passes the filters: it has {len(run.recordings())} in all")
    make_export_folder(folder)
    failed = []

    def report(number: int, outcome: Path | WorldloomError) -> None:
        if isinstance(outcome, Path):
            out.print(f"Wrote {outcome}.")
        else:
            failed.append(number)
            _warn([f"Recording {number} is left out: {outcome}"])

    _warn(settings.notices)
    numbers = [episode.record.number for episode in chosen]
    _run_with_progress(
        f"Filming {pluralise(len(numbers), 'recording')}", export_recordings(run, numbers, folder, settings, report)
    )
    if failed:
        raise WorldloomError(f"{len(failed)} of {pluralise(len(numbers), 'recording')} could not be played")


def _trimmed(film: "Film", first: int | None, last: int | None) -> "Film":
    if first is not None and first > film.last:
        raise WorldloomError(f"there is no step {first:,} to begin at: the episode ends at step {film.last:,}")
    if last is not None and last < film.first:
        raise WorldloomError(f"there is no step {last:,} to end at: the recording begins at step {film.first:,}")
    if film.first > (first or 0):
        _warn([f"Of so long an episode only the end is kept, so the film begins at step {film.first:,}."])
    return film.trimmed(first, last)


def _run_with_progress(description: str, work: Generator[Any, None, Any]) -> Any:
    """Run a generator under a progress bar, and return its result."""
    import torch

    torch.set_num_threads(1)  # One observation at a time gains nothing from more.
    with progress_bar() as bar, closing(work):
        task = bar.add_task(description, total=None)
        try:
            while True:
                if progress := next(work):
                    bar.update(task, total=1, completed=progress)
        except StopIteration as end:
            bar.update(task, total=1, completed=1)
            return end.value


def _warn(notices: Iterable[str]) -> None:
    for notice in notices:
        err.print(notice, style="yellow")
