"""The settings of a video export, and the limits of each format."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, get_args

from worldloom.errors import WorldloomError
from worldloom_studio.models.camera import OrbitCamera
from worldloom_studio.theme import DARK, Theme

__all__ = ["FORMATS", "OVERLAYS", "FilmSettings"]

FilmFormat = Literal["mp4", "webm", "gif", "png"]
FilmOverlay = Literal["meters", "actions", "network", "caption"]
Size = tuple[int, int]

FORMATS: tuple[FilmFormat, ...] = get_args(FilmFormat)
OVERLAYS: tuple[FilmOverlay, ...] = get_args(FilmOverlay)
VIDEO_SUFFIXES: dict[str, FilmFormat] = {".mp4": "mp4", ".webm": "webm", ".gif": "gif"}
MIN_SIDE, MAX_SIDE = 64, 4096
HOLD_SECONDS = 1.5
"""How long the last scene is held."""

_MIN_SPEED, _MAX_SPEED = 0.1, 10_000
_MAX_FPS = 240
_GIF_RATES = (1, 2, 2.5, 4, 5, 10, 12.5, 20, 25, 50)
"""The frame rates of a GIF, which counts time in hundredths of a second. Browsers slow down a frame of only one."""


@dataclass(frozen=True, kw_only=True)
class FilmSettings:
    """The format, size, speed and look of a video. Raises WorldloomError for a value that no format could take."""

    format: FilmFormat = "mp4"
    """The file format; `png` is a folder of numbered frames."""
    size: Size = (1280, 720)
    fps: float | None = None
    """Frames a second; by default 30, or 25 in a GIF."""
    speed: float | None = None
    """Steps a second; by default the world's own pace."""
    overlays: Collection[FilmOverlay] = frozenset({"meters", "caption"})
    caption: str = ""
    """Text shown in place of the sentence on how the episode ended."""
    theme: Theme = DARK
    outlook: OrbitCamera = OrbitCamera()
    """The camera, which only a ragdoll uses."""

    def __post_init__(self) -> None:
        check_size(self.size)
        if self.format not in FORMATS:
            raise WorldloomError(f'The format "{self.format}" is none of {", ".join(FORMATS)}.')
        if unknown := sorted(set(self.overlays) - set(OVERLAYS)):
            raise WorldloomError(f'The overlay "{unknown[0]}" is none of {", ".join(OVERLAYS)}.')
        if self.speed is not None and not _MIN_SPEED <= self.speed <= _MAX_SPEED:
            raise WorldloomError(
                f"The speed must be from {_MIN_SPEED} to {_MAX_SPEED:,} steps a second, not {self.speed:g}."
            )
        if self.fps is not None and not 1 <= self.fps <= _MAX_FPS:
            raise WorldloomError(f"The rate must be from 1 to {_MAX_FPS} frames a second, not {self.fps:g}.")

    @property
    def effective_size(self) -> Size:
        return even_size(self.size) if self.format in ("mp4", "webm") else self.size

    @property
    def effective_fps(self) -> float:
        wanted = self.fps or 30
        return min(_GIF_RATES, key=lambda rate: abs(rate - wanted)) if self.format == "gif" else wanted

    @property
    def suffix(self) -> str:
        return "" if self.format == "png" else f".{self.format}"

    @property
    def notices(self) -> list[str]:
        """A sentence for each choice that the format cannot hold as it is."""
        notices = []
        if self.effective_size != self.size:
            notices.append("A video's sides must be even, so this one is {}x{}.".format(*self.effective_size))
        if self.fps and self.effective_fps != self.fps:
            notices.append(
                f"A GIF times its frames in hundredths of a second, so this one has {self.effective_fps:g} a second, "
                f"not {self.fps:g}."
            )
        return notices

    def for_file(self, path: Path) -> Self:
        """Return these settings in the format that the file's suffix names."""
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            raise WorldloomError(
                f"Cannot tell what kind of video {path} is: end its name with one of {', '.join(VIDEO_SUFFIXES)}."
            )
        return replace(self, format=VIDEO_SUFFIXES[path.suffix.lower()])

    def frame_count(self, steps: int, pace: float) -> int:
        return math.ceil((steps / (self.speed or pace) + HOLD_SECONDS) * self.effective_fps)


def check_size(size: Size) -> None:
    if not all(MIN_SIDE <= side <= MAX_SIDE for side in size):
        raise WorldloomError(
            f"Cannot draw at {size[0]}x{size[1]}: each side must be from {MIN_SIDE} to {MAX_SIDE} pixels."
        )


def even_size(size: Size) -> Size:
    """Round each side up to an even number, since H.264 and VP9 store colour for pairs of pixels."""
    return size[0] + size[0] % 2, size[1] + size[1] % 2


def parse_size(text: str) -> Size:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if match is None:
        raise WorldloomError("Give a width and a height, such as 1280x720.")
    return int(match[1]), int(match[2])
