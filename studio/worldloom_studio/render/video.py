"""Export an episode's scenes as a video, interpolating between steps."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from PySide6.QtGui import QImage

from worldloom.errors import WorldloomError
from worldloom.worlds.scene import Scene
from worldloom_studio.models.camera import OrbitCamera
from worldloom_studio.models.film import settings as film_settings
from worldloom_studio.models.film.settings import FilmSettings
from worldloom_studio.render.frame import TRAIL_STEPS, Frame
from worldloom_studio.render.offscreen import render_image
from worldloom_studio.render.renderer import Renderer
from worldloom_studio.render.video_encoder import encode_video
from worldloom_studio.theme import DARK, Theme

__all__ = ["VIDEO_SUFFIXES", "export_video"]

VIDEO_SUFFIXES = tuple(film_settings.VIDEO_SUFFIXES)

_PALETTE_SAMPLES = 16


def export_video(
    scenes: Sequence[Scene],
    path: str | Path,
    size: tuple[int, int] = (1280, 720),
    steps_per_second: float | None = None,
    title: str = "",
    theme: Theme = DARK,
    outlook: OrbitCamera = OrbitCamera(),
) -> Generator[float, None, None]:
    """Write the video, yielding the fraction that is done after each frame, and 1 once the file is in place.

    Without `steps_per_second` it plays at the world's own pace. It may run on any thread. Closing it early leaves no
    new file, and an older one at `path` as it was.
    """
    settings, renderer = FilmSettings(size=size, speed=steps_per_second).for_file(Path(path)), Renderer(theme)
    if not scenes:
        raise WorldloomError("There is nothing to export: the episode has no scenes.")

    def draw(step: float) -> QImage:
        return render_image(renderer, frame_at(scenes, step, title, outlook), settings.effective_size)

    yield from write_video(draw, len(scenes) - 1, scenes[0].pace, Path(path), settings)


def write_video(
    draw: Callable[[float], QImage], steps: int, pace: float, path: Path, settings: FilmSettings
) -> Generator[float, None, None]:
    """Encode the images that `draw` makes for times from 0 to `steps`, one at a time, yielding the fraction done."""
    count, speed = settings.frame_count(steps, pace), settings.speed or pace
    draw = lru_cache(maxsize=1)(draw)  # The last scene is held for many frames.
    images = (draw(min(index * speed / settings.effective_fps, steps)) for index in range(count))
    palette_samples = (draw(steps * index / (_PALETTE_SAMPLES - 1)) for index in range(_PALETTE_SAMPLES))
    with closing(encode_video(images, path, settings, palette_samples)) as encoding:
        for written in encoding:
            yield written / (count + 1)
    yield 1.0


def frame_at(scenes: Sequence[Scene], step: float, title: str = "", camera: OrbitCamera = OrbitCamera()) -> Frame:
    """Return the frame at `step`, which counts scenes from 0 and may fall between two."""
    index = math.ceil(step)
    trail = [scenes[earlier].position for earlier in range(max(0, index - TRAIL_STEPS), index)]
    previous = scenes[index - 1] if index else None
    return Frame(scenes[index], previous, 1 - (index - step), trail, title=title, extras=(camera,))
