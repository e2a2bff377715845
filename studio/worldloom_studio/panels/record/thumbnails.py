"""Thumbnails of recordings' last frames, painted in the background for the visible rows."""

from collections import OrderedDict
from collections.abc import Generator, Hashable, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode, Run
from worldloom.worlds.scene import Scene
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.job import Job
from worldloom_studio.render import TRAIL_STEPS, Frame, Renderer
from worldloom_studio.theme import Theme

SIDE = 60

_LAYOUT_SIDE = 140
"""The largest size at which the renderer gives the whole picture to the scene."""
_MOST_KEPT = 600

Thumbnail = QImage | str
"""An image, or a message that says why the recording cannot be played."""


@dataclass(frozen=True)
class Look:
    """What a thumbnail depends on besides its recording. A change empties the cache."""

    run: Run
    theme: Theme
    pixel_ratio: float


class _Easel:
    """A painter of thumbnails for one job at a time. It keeps the run's compiled packs between jobs."""

    def __init__(self, look: Look) -> None:
        from worldloom.training.replays import Shadow

        self.look, self._shadow, self._renderer = look, Shadow(look.run), Renderer(look.theme)

    def paint_all(self, episodes: Sequence[RecordedEpisode]) -> Generator[dict[Hashable, Thumbnail], None, None]:
        done: dict[Hashable, Thumbnail] = {}
        for episode in episodes:
            try:
                done[_key(episode)] = self._paint(self._last_frame(episode))
            except WorldloomError as error:
                done[_key(episode)] = str(error)
            yield dict(done)

    def _last_frame(self, episode: RecordedEpisode) -> Frame:
        def closing(count: int) -> list[Scene]:
            return [world.scene() for world in self._shadow.through(episode, len(episode.record.segments) - 1, count)]

        if not (scenes := closing(1)):
            raise WorldloomError(f"{episode.path} is damaged")
        trail = [earlier.position for earlier in closing(TRAIL_STEPS)[:-1]] if scenes[0].position else []
        return Frame(scenes[0].bare(), trail=trail)

    def _paint(self, frame: Frame) -> QImage:
        pixels = round(SIDE * self.look.pixel_ratio)
        image = QImage(pixels, pixels, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.scale(pixels / _LAYOUT_SIDE, pixels / _LAYOUT_SIDE)
            self._renderer.paint(painter, QRectF(0, 0, _LAYOUT_SIDE, _LAYOUT_SIDE), frame)
        return image


class Thumbnails:
    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self._kept = OrderedDict[Hashable, Thumbnail]()
        self._easel: _Easel | None = None
        self._job: Job[Mapping[Hashable, Thumbnail]] | None = None
        self._ordered: list[Hashable] = []

    def of(self, episode: RecordedEpisode) -> Thumbnail | None:
        """Return an episode's thumbnail, or None until it is painted."""
        return self._kept.get(_key(episode))

    def want(self, episodes: Sequence[RecordedEpisode], look: Look) -> bool:
        """Paint these episodes' thumbnails in the background, cancelling others. Return whether a new one is ready."""
        if not self._easel or self._easel.look != look:
            if self._job:
                self._job.cancel()
            self._easel, self._job, self._kept = _Easel(look), None, OrderedDict()
        has_news = self._collect()
        missing = [episode for episode in episodes if _key(episode) not in self._kept]
        keys = [_key(episode) for episode in missing]
        if self._job and not set(keys) & set(self._ordered):
            self._job.cancel()
        elif missing and not self._job:
            self._ordered, self._job = keys, self._errands.add(Job(self._easel.paint_all(missing)))
        return has_news

    def _collect(self) -> bool:
        if not (job := self._job):
            return False
        if job.done:
            self._job = None
        # Cache a failure, which the job manager reports, so that the same thumbnails are not retried for ever.
        failed = dict.fromkeys(self._ordered if job.error else (), "It could not be drawn")
        news = {key: made for key, made in {**failed, **(job.latest or {})}.items() if key not in self._kept}
        self._kept.update(news)
        while len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        return bool(news)


def _key(episode: RecordedEpisode) -> Hashable:
    """Return an episode's cache key. Its number is not enough, as numbers are reused after a deletion or a rewind."""
    return episode.path, episode.record.model_dump_json()
