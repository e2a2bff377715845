"""Thumbnails of recordings' last frames, painted in the background for the visible rows."""

from collections import OrderedDict
from collections.abc import Generator, Hashable, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode, Run
from worldloom.worlds.scene import Scene
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.render import TRAIL_STEPS, Frame, Renderer
from worldloom_studio.theme import Theme

THUMBNAIL_SIDE = 60

_LAYOUT_SIDE = 140
"""The largest size at which the renderer gives the whole picture to the scene."""
_MAX_CACHED = 600

Thumbnail = QImage | str
"""An image, or a message that says why the recording cannot be played."""


@dataclass(frozen=True)
class ThumbnailStyle:
    """What a thumbnail depends on besides its recording. A change empties the cache."""

    run: Run
    theme: Theme
    pixel_ratio: float


class _ThumbnailPainter:
    """A painter of thumbnails for one job at a time. It keeps the run's compiled packs between jobs."""

    def __init__(self, style: ThumbnailStyle) -> None:
        from worldloom.training.recording.playback import PlaybackWorld

        self.style, self._playback_world, self._renderer = style, PlaybackWorld(style.run), Renderer(style.theme)

    def paint_all(self, episodes: Sequence[RecordedEpisode]) -> Generator[dict[Hashable, Thumbnail], None, None]:
        done: dict[Hashable, Thumbnail] = {}
        for episode in episodes:
            try:
                done[_key(episode)] = self._paint(self._last_frame(episode))
            except WorldloomError as error:
                done[_key(episode)] = str(error)
            yield dict(done)

    def _last_frame(self, episode: RecordedEpisode) -> Frame:
        def last_scenes(count: int) -> list[Scene]:
            return [
                world.scene()
                for world in self._playback_world.play_segment(episode, len(episode.record.segments) - 1, count)
            ]

        if not (scenes := last_scenes(1)):
            raise WorldloomError(f"{episode.path} is damaged")
        trail = [earlier.position for earlier in last_scenes(TRAIL_STEPS)[:-1]] if scenes[0].position else []
        return Frame(scenes[0].bare(), trail=trail)

    def _paint(self, frame: Frame) -> QImage:
        pixels = round(THUMBNAIL_SIDE * self.style.pixel_ratio)
        image = QImage(pixels, pixels, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.scale(pixels / _LAYOUT_SIDE, pixels / _LAYOUT_SIDE)
            self._renderer.paint(painter, QRectF(0, 0, _LAYOUT_SIDE, _LAYOUT_SIDE), frame)
        return image


class ThumbnailCache:
    def __init__(self, jobs: JobManager) -> None:
        self._jobs = jobs
        self._cache = OrderedDict[Hashable, Thumbnail]()
        self._painter: _ThumbnailPainter | None = None
        self._job: Job[Mapping[Hashable, Thumbnail]] | None = None
        self._requested: list[Hashable] = []

    def get(self, episode: RecordedEpisode) -> Thumbnail | None:
        """Return an episode's thumbnail, or None until it is painted."""
        return self._cache.get(_key(episode))

    def request(self, episodes: Sequence[RecordedEpisode], style: ThumbnailStyle) -> bool:
        """Paint these episodes' thumbnails in the background, cancelling others. Return whether a new one is ready."""
        if not self._painter or self._painter.style != style:
            if self._job:
                self._job.cancel()
            self._painter, self._job, self._cache = _ThumbnailPainter(style), None, OrderedDict()
        has_new = self._collect()
        missing = [episode for episode in episodes if _key(episode) not in self._cache]
        keys = [_key(episode) for episode in missing]
        if self._job and not set(keys) & set(self._requested):
            self._job.cancel()
        elif missing and not self._job:
            self._requested, self._job = keys, self._jobs.add(Job(self._painter.paint_all(missing)))
        return has_new

    def _collect(self) -> bool:
        if not (job := self._job):
            return False
        if job.done:
            self._job = None
        # Cache a failure, which the job manager reports, so that the same thumbnails are not retried for ever.
        failed = dict.fromkeys(self._requested if job.error else (), "It could not be drawn")
        new = {key: thumbnail for key, thumbnail in {**failed, **(job.latest or {})}.items() if key not in self._cache}
        self._cache.update(new)
        while len(self._cache) > _MAX_CACHED:
            self._cache.popitem(last=False)
        return bool(new)


def _key(episode: RecordedEpisode) -> Hashable:
    """Return an episode's cache key. Its number is not enough, as numbers are reused after a deletion or a rewind."""
    return episode.path, episode.record.model_dump_json()
