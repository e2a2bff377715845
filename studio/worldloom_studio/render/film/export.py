"""Export a film to a video file, or one film for each of many recordings."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from worldloom.errors import WorldloomError
from worldloom.generators import with_constant_progress
from worldloom.runs import Run
from worldloom_studio.models.film.settings import FilmSettings
from worldloom_studio.models.film.takes import Film, shoot_recording
from worldloom_studio.models.workspace.folders import safe_stem, unique_path
from worldloom_studio.render.film.painter import FilmPainter
from worldloom_studio.render.offscreen import ensure_application
from worldloom_studio.render.video import write_video
from worldloom_studio.render.video_encoder import check_output_path


def export_film(film: Film, path: str | Path, settings: FilmSettings) -> Generator[float, None, None]:
    """Write the film, yielding the fraction that is done.

    It may run on any thread, and closing it early leaves nothing new at `path`.
    """
    _require_pictures(film)
    ensure_application()
    film_painter = FilmPainter(film, settings)

    def draw(elapsed_steps: float) -> QImage:
        image = QImage(*settings.effective_size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            film_painter.paint(painter, QRectF(image.rect()), film.first + elapsed_steps)
        film_painter.raise_error()
        return image

    yield from write_video(draw, film.last - film.first, film.pace, Path(path), settings)


def _require_pictures(film: Film) -> None:
    """Raise if an environment failed to render. Bars stand in only where it has no picture at all."""
    for scene in (moment.scene for take in film.takes for moment in take.episode.moments):
        if scene.render_error:
            raise WorldloomError(f"no film was written. {scene.render_error}")


def export_recordings(
    run: Run,
    numbers: Sequence[int],
    folder: str | Path,
    settings: FilmSettings,
    on_result: Callable[[int, Path | WorldloomError], object],
) -> Generator[float, None, None]:
    """Export each recording under an unused name, yielding the fraction that is done.

    `on_result` is called with each recording's number and its file, or the error that kept it from playing. Finished
    files stay if the rest are cancelled.
    """
    for index, number in enumerate(numbers):
        path = unique_path(Path(folder), f"{safe_stem(run.name) or 'run'}-recording-{number}", settings.suffix)
        check_output_path(path, settings.format)
        try:
            film = yield from with_constant_progress(index / len(numbers), shoot_recording(run, number))
        except WorldloomError as error:
            on_result(number, error)
            continue
        with closing(export_film(film, path, settings)) as progress:
            for fraction in progress:
                if fraction == 1:
                    on_result(number, path)
                yield (index + fraction) / len(numbers)
