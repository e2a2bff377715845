"""Turn an episode's scenes into a video with smooth motion."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from PySide6.QtGui import QImage

from worldloom.errors import WorldloomError
from worldloom.worlds.scene import Scene
from worldloom_studio.render.encoder import FORMATS, encode, format_of, workspace
from worldloom_studio.render.frame import TRAIL_STEPS, Frame
from worldloom_studio.render.offscreen import check_size, render_image
from worldloom_studio.render.renderer import Renderer
from worldloom_studio.theme import DARK, Theme

__all__ = ["VIDEO_SUFFIXES", "check_video", "even_size", "export_video"]

VIDEO_SUFFIXES = tuple(FORMATS)

_SLOWEST, _FASTEST = 0.1, 10_000
_HOLD_SECONDS = 1.5
_PALETTE_SAMPLES = 16


def even_size(size: tuple[int, int]) -> tuple[int, int]:
    """The size that a video really gets: colour is stored for pairs of pixels, so an odd side grows by one."""
    return size[0] + size[0] % 2, size[1] + size[1] % 2


def check_video(path: str | Path, size: tuple[int, int], steps_per_second: float | None) -> None:
    """Raise now whatever error these settings would meet in `export_video`."""
    format_of(Path(path))
    check_size(size)
    if steps_per_second is not None and not _SLOWEST <= steps_per_second <= _FASTEST:
        raise WorldloomError(
            f"The speed must be from {_SLOWEST} to {_FASTEST:,} steps a second, not {steps_per_second:g}."
        )
    with workspace(Path(path)):
        pass


def export_video(
    scenes: Sequence[Scene],
    path: str | Path,
    size: tuple[int, int] = (1280, 720),
    steps_per_second: float | None = None,
    title: str = "",
    theme: Theme = DARK,
) -> Generator[float, None, None]:
    """Write the video, yielding the share that is done after each frame, and 1 once the file is in place.

    Without `steps_per_second` it plays at the world's own pace.
    It may run on any thread. Closing it early leaves no new file, and an older one at `path` as it was.
    """
    check_video(path, size, steps_per_second)
    if not scenes:
        raise WorldloomError("There is nothing to export: the episode has no scenes.")
    path, size, renderer = Path(path), even_size(size), Renderer(theme)
    speed = steps_per_second or scenes[0].pace
    rate, last = format_of(path).frames_per_second, len(scenes) - 1
    count = math.ceil((last / speed + _HOLD_SECONDS) * rate)

    @lru_cache(maxsize=1)  # The last scene is held for many frames.
    def image_at(moment: float) -> QImage:
        return render_image(renderer, frame_at(scenes, moment, title), size)

    images = (image_at(min(index * speed / rate, last)) for index in range(count))
    samples = (image_at(last * index / (_PALETTE_SAMPLES - 1)) for index in range(_PALETTE_SAMPLES))
    with closing(encode(images, path, size, samples)) as encoding:
        for written in encoding:
            yield written / (count + 1)
    yield 1.0


def frame_at(scenes: Sequence[Scene], moment: float, title: str = "") -> Frame:
    """The picture at `moment`, which counts scenes from 0 and may fall between two."""
    index = math.ceil(moment)
    trail = [scenes[earlier].position for earlier in range(max(0, index - TRAIL_STEPS), index)]
    return Frame(scenes[index], scenes[index - 1] if index else None, 1 - (index - moment), trail, title=title)
