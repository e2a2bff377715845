"""Write a film, or one for each of many recordings."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.worlds.scene import GymStage
from worldloom_studio.models.film.settings import FilmSettings
from worldloom_studio.models.film.takes import Film, shoot_recording
from worldloom_studio.models.folders import free_path, safe_stem
from worldloom_studio.render.encoder import check_target
from worldloom_studio.render.film.painter import FilmPainter
from worldloom_studio.render.offscreen import ensure_application
from worldloom_studio.render.video import write_video

T = TypeVar("T")


def export_film(film: Film, path: str | Path, settings: FilmSettings) -> Generator[float, None, None]:
    """Yields the share that is done. It may run on any thread, and closing it early leaves nothing new at `path`."""
    _require_pictures(film)
    ensure_application()
    page = FilmPainter(film, settings)

    def draw(steps_in: float) -> QImage:
        image = QImage(*settings.real_size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            page.paint(painter, QRectF(image.rect()), film.first + steps_in)
        return image

    yield from write_video(draw, film.last - film.first, film.pace, Path(path), settings)


def _require_pictures(film: Film) -> None:
    """Bars stand in for an environment that has no picture, but not for a picture that went wrong."""
    for stage in (moment.scene.stage for take in film.takes for moment in take.episode.moments):
        if isinstance(stage, GymStage) and stage.failure:
            raise WorldloomError(f"no film was written. {stage.failure}")


def export_recordings(
    run: Run,
    numbers: Sequence[int],
    folder: str | Path,
    settings: FilmSettings,
    report: Callable[[int, Path | WorldloomError], object],
) -> Generator[float, None, None]:
    """Film each under a name that is free. `report` hears of its file, or of why the recording cannot be played.

    Those that are finished stay if the rest are cancelled.
    """
    for index, number in enumerate(numbers):
        path = free_path(Path(folder), f"{safe_stem(run.name) or 'run'}-recording-{number}", settings.suffix)
        check_target(path, settings.format)
        try:
            film = yield from at_share(index / len(numbers), shoot_recording(run, number))
        except WorldloomError as error:
            report(number, error)
            continue
        with closing(export_film(film, path, settings)) as progress:
            for done in progress:
                if done == 1:
                    report(number, path)
                yield (index + done) / len(numbers)


def at_share(share: float, work: Generator[None, None, T]) -> Generator[float, None, T]:
    """Do work that has no measure of its own."""
    try:
        while True:
            next(work)
            yield share
    except StopIteration as end:
        return end.value
