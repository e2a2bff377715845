"""A benchmark of video export: whether a video is written faster than it plays."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from worldloom.analysis.sources import from_checkpoint
from worldloom.universe import load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import scratch_trainer, train_for
from worldloom_studio.models.film.settings import OVERLAYS, FilmSettings
from worldloom_studio.models.film.takes import Film, completed, montage, shoot
from worldloom_studio.render.film import export_film

_TRAINING_SECONDS = 8
_FILM_SECONDS = 8.5


def speed(pack: str) -> Figures:
    """Time several exports by the wall clock, since ffmpeg works beside the painter in a process of its own."""
    with scratch_trainer(load(pack), None, 1) as trainer:
        train_for(trainer, _TRAINING_SECONDS)
        trainer.save()
        film = completed(shoot(pack, partial(from_checkpoint, trainer.run)))
        side_by_side = completed(montage(trainer.run))
    full = FilmSettings(overlays=OVERLAYS)
    yield Figure("720p MP4, all overlays", _export(film, full)[0], "× real time", at_least=1)
    yield Figure("720p WebM, all overlays", _export(film, replace(full, format="webm"))[0], "× real time", at_least=1)
    yield Figure("720p MP4 montage", _export(side_by_side, FilmSettings())[0], "× real time", at_least=1)
    pace, megabytes = _export(film, replace(full, format="gif", size=(800, 450)))
    yield Figure("800x450 GIF, all overlays", pace, "× real time")
    yield Figure("ten seconds of that GIF", 10 * megabytes, "MB", at_most=5)


def _export(film: Film, settings: FilmSettings) -> tuple[float, float]:
    """Return the seconds of video written per second of work, and the megabytes per second of video."""
    film = film.trimmed(None, film.first + round(_FILM_SECONDS * film.pace))
    seconds = settings.frame_count(film.last - film.first, film.pace) / settings.real_fps
    with tempfile.TemporaryDirectory() as folder:
        path, began = Path(folder, f"film{settings.suffix}"), time.perf_counter()
        list(export_film(film, path, settings))
        return seconds / (time.perf_counter() - began), path.stat().st_size / 1e6 / seconds
