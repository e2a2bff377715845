"""A benchmark of video export: whether a video is written faster than it plays."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from worldloom.analysis.sources import from_checkpoint
from worldloom.universe import load
from worldloom_studio.bench.scratch_runs import scratch_trainer, train_for
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements
from worldloom_studio.models.film.settings import OVERLAYS, FilmSettings
from worldloom_studio.models.film.takes import Film, completed, montage, shoot
from worldloom_studio.render.film import export_film

_TRAINING_SECONDS = 8
_FILM_SECONDS = 8.5


def speed(pack: str) -> Measurements:
    """Time several exports by the wall clock, since ffmpeg works beside the painter in a process of its own."""
    with scratch_trainer(load(pack), None, 1) as trainer:
        train_for(trainer, _TRAINING_SECONDS)
        trainer.save()
        film = completed(shoot(pack, partial(from_checkpoint, trainer.run)))
        side_by_side = completed(montage(trainer.run))
    all_overlays = FilmSettings(overlays=OVERLAYS)
    yield Measurement("720p MP4, all overlays", _time_export(film, all_overlays)[0], "× real time", at_least=1)
    yield Measurement(
        "720p WebM, all overlays",
        _time_export(film, replace(all_overlays, format="webm"))[0],
        "× real time",
        at_least=1,
    )
    yield Measurement("720p MP4 montage", _time_export(side_by_side, FilmSettings())[0], "× real time", at_least=1)
    speedup, megabytes = _time_export(film, replace(all_overlays, format="gif", size=(800, 450)))
    yield Measurement("800x450 GIF, all overlays", speedup, "× real time")
    yield Measurement("ten seconds of that GIF", 10 * megabytes, "MB", at_most=5)


def _time_export(film: Film, settings: FilmSettings) -> tuple[float, float]:
    """Return the seconds of video written per second of work, and the megabytes per second of video."""
    film = film.trimmed(None, film.first + round(_FILM_SECONDS * film.pace))
    seconds = settings.frame_count(film.last - film.first, film.pace) / settings.effective_fps
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, f"film{settings.suffix}"), time.perf_counter()
        list(export_film(film, path, settings))
        return seconds / (time.perf_counter() - start), path.stat().st_size / 1e6 / seconds
