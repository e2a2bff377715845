"""Paint one frame of a film: its title, each take with its overlays, and the caption."""

import math
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from worldloom.analysis.episodes import Moment
from worldloom_studio.models.film.settings import FilmSettings
from worldloom_studio.models.film.takes import Film, Take
from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.render.canvas import RIGHT, CachedLayer, Canvas, FontCache, clamp, inset
from worldloom_studio.render.film.layout import TakeContents, TakeLayout, grid_cells, lay_out_take
from worldloom_studio.render.film.overlays import LINE_SPACING, action_bars, paint_bars, paint_lines, wrap_text
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.gauges import GaugePainter, status_parts
from worldloom_studio.render.network.activations import ActivationPainter
from worldloom_studio.render.video import frame_at
from worldloom_studio.render.world_painter import GuardedPainter

_MAX_AREA = 1000 * 562
"""The largest page, in layout units. A larger video has the same layout, at a higher resolution."""
_MIN_AREA, _AREA_PER_OVERLAY = 70_000, 56_000
"""The area that a take needs. A smaller video has the same layout, scaled down."""
_GAP = 14


class FilmPainter:
    """Paints a film's frames. The layout depends only on the settings, so a preview at any scale matches the video.

    It keeps caches, so give each view and thread its own.
    """

    def __init__(self, film: Film, settings: FilmSettings, previous: "FilmPainter | None" = None) -> None:
        """The network painters of `previous`, which are slow to create, are reused for the same takes."""
        self.film, self.settings, self._fonts = film, settings, FontCache()
        networks = {painter.take: painter.network for painter in previous._takes} if previous else {}
        self._takes: list[_TakePainter] = [
            _TakePainter(take, caption, settings, networks.get(take))
            for take, caption in zip(film.takes, film.captions, strict=True)
        ]
        area, contents = math.prod(settings.effective_size), self._takes[0].min_area * len(film.takes)
        self._page_size = QSizeF(*settings.effective_size) * math.sqrt(max(min(area, _MAX_AREA), contents) / area)
        self._is_laid_out = False

    def paint(self, painter: QPainter, rect: QRectF, step: float) -> None:
        """Paint the film at `step`, which may be fractional. `rect` must have the video's aspect ratio."""
        canvas, step = Canvas(painter, self.settings.theme, self._fonts), clamp(step, self.film.first, self.film.last)
        if not self._is_laid_out:
            self._lay_out()
        with canvas.saved_state():
            painter.fillRect(rect, QColor(canvas.theme.panel))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(rect.topLeft())
            painter.scale(rect.width() / self._page_size.width(), rect.width() / self._page_size.width())
            self._paint_heading(canvas, step)
            for take in self._takes:
                take.paint(canvas, step)
            self._caption.paint(canvas, canvas.theme.text)

    def raise_error(self) -> None:
        """Raise the error of a plug-in's painter, if one has failed."""
        for take in self._takes:
            take.world_painter.raise_error()

    def _lay_out(self) -> None:
        """Lay out the takes, then put the heading just above them and the caption just below."""
        side = min(self._page_size.width(), self._page_size.height())
        available = inset(QRectF(0, 0, self._page_size.width(), self._page_size.height()), clamp(0.045 * side, 8, 26))
        self._title_size = round(clamp(0.042 * side, 15, 22))
        text = self.settings.caption or ("" if self.film.is_montage else self.film.captions[0])
        size = round(clamp(0.03 * side, 13, 16))
        lines = wrap_text(self._fonts, text, size, available.width(), 3) if "caption" in self.settings.overlays else []
        heading, caption = 1.3 * self._title_size + 8, len(lines) * LINE_SPACING * size
        body = available.adjusted(0, heading + _GAP, 0, -caption - _GAP if lines else 0)
        if self.film.is_montage:
            rects = grid_cells(body, len(self._takes), 2 * _GAP, partial(self._takes[0].quality, self._fonts))
            note_height = max(take.note_height(self._fonts, rects[0].width()) for take in self._takes)
            for take, rect in zip(self._takes, rects, strict=True):
                take.lay_out_in_montage(self._fonts, rect, note_height)
        else:
            self._takes[0].lay_out(body)
        used = QRectF()
        for take in self._takes:
            used |= take.bounds
        width = max(used.width(), min(available.width(), 360))
        self._heading = QRectF(available.center().x() - width / 2, used.top() - _GAP - heading, width, heading)
        self._caption = _TextBlock(QRectF(available.x(), used.bottom() + _GAP, available.width(), caption), lines, size)
        self._is_laid_out = True

    def _paint_heading(self, canvas: Canvas, step: float) -> None:
        film, theme, line = self.film, canvas.theme, self._heading.adjusted(0, 0, 0, -8)
        scene = max(self._takes, key=lambda painter: painter.take.last).moment(math.ceil(step)).scene
        status = join_dotted(*status_parts(scene)[: 1 if scene.hour is None else 2])
        widest = canvas.fonts.text_width(f"Step {scene.lifespan:,} of {scene.lifespan:,} · 00:00", 13)
        canvas.text(line.adjusted(0, 0, -widest - 8, 0), film.title, self._title_size, theme.text, bold=True)
        canvas.text(line, status, 13, theme.muted, RIGHT)
        length = scene.lifespan if scene.has_time_limit else max(film.last, 1)
        canvas.progress_bar(QRectF(line.x(), self._heading.bottom() - 3, line.width(), 3), step / length, theme.accent)


@dataclass(frozen=True)
class _TextBlock:
    rect: QRectF
    lines: list[str]
    size: int

    def paint(self, canvas: Canvas, color: str) -> None:
        paint_lines(canvas, self.rect, self.lines, self.size, color)


class _TakePainter:
    """Paints one episode of a film, with its overlays."""

    _LABEL_HEIGHT, _NOTE_SIZE, _NOTE_LINES = 28, 13, 4

    layout: TakeLayout
    bounds: QRectF

    def __init__(self, take: Take, caption: str, settings: FilmSettings, network: ActivationPainter | None) -> None:
        self.take, self._scenes, self._camera = take, take.episode.scenes, settings.outlook
        scene, policy, overlays = self._scenes[0], take.episode.policy, settings.overlays
        self.world_painter = GuardedPainter(type(scene.stage))
        self._meters = GaugePainter() if "meters" in overlays and scene.gauges else None
        self._actions = GaugePainter() if "actions" in overlays else None
        self.network = network or ActivationPainter(policy, take.episode.moments) if "network" in overlays else None
        self._network_layer = CachedLayer()
        self._ending = caption if "caption" in overlays and not settings.caption else ""
        self._note: _TextBlock | None = None
        actions = len(take.episode.universe.action_labels)
        lists = [rows for rows, shown in ((len(scene.gauges), self._meters), (actions, self._actions)) if shown]
        self._contents = TakeContents(
            self.world_painter.aspect_ratio(Frame(scene)), tuple(lists), self.network is not None
        )

    @property
    def min_area(self) -> float:
        """The area that the take needs for its text to fit."""
        return _MIN_AREA + _AREA_PER_OVERLAY * (len(self._contents.list_rows) + 1.5 * self._contents.has_network)

    def quality(self, fonts: FontCache, cell: QRectF) -> float:
        """Return a score for how well the take would fill this cell of a montage."""
        available = cell.adjusted(0, self._LABEL_HEIGHT, 0, -self.note_height(fonts, cell.width()))
        return (
            lay_out_take(available, self._contents).quality(self._contents)
            if min(available.width(), available.height()) > 1
            else 0
        )

    def moment(self, step: int) -> Moment:
        return self.take.episode.moments[min(step, self.take.last) - self.take.first]

    def note_height(self, fonts: FontCache, width: float) -> float:
        lines = wrap_text(fonts, self._ending, self._NOTE_SIZE, width, self._NOTE_LINES)
        return len(lines) * LINE_SPACING * self._NOTE_SIZE + 10 if lines else 0

    def lay_out(self, available: QRectF) -> None:
        self.layout = lay_out_take(available, self._contents)
        self.bounds = self.layout.bounds

    def lay_out_in_montage(self, fonts: FontCache, available: QRectF, note_height: float) -> None:
        self.lay_out(available.adjusted(0, self._LABEL_HEIGHT, 0, -note_height))
        lines = wrap_text(fonts, self._ending, self._NOTE_SIZE, available.width(), self._NOTE_LINES)
        self._note = _TextBlock(
            QRectF(available.x(), self.bounds.bottom() + 10, available.width(), note_height), lines, self._NOTE_SIZE
        )
        self.bounds = self.bounds.adjusted(0, -self._LABEL_HEIGHT, 0, note_height)

    def paint(self, canvas: Canvas, step: float) -> None:
        take, theme, list_layouts = self.take, canvas.theme, iter(self.layout.lists)
        frame = frame_at(self._scenes, clamp(step, take.first, take.last) - take.first, camera=self._camera)
        moment = self.moment(math.floor(step))  # Its choice is the move that is under way.
        if self._actions and (search := moment.thought.tree_report):
            frame = replace(frame, visits=search.root_visit_counts())
        self.world_painter.paint(canvas, self.layout.world, frame)
        if self._meters:
            paint_bars(canvas, next(list_layouts), "Meters", frame, self._meters)
        if self._actions:
            title, bars = action_bars(
                moment, self.take.episode.policy, theme, (list_layout := next(list_layouts)).capacity
            )
            paint_bars(canvas, list_layout, title, Frame(replace(moment.scene, gauges=bars)), self._actions)
        if (network := self.network) and (rect := self.layout.network):
            self._network_layer.paint(canvas, rect, moment, lambda layer: network.paint(layer, rect, moment))
        if self._note:
            label = QRectF(self.bounds.x(), self.bounds.y(), self.bounds.width(), self._LABEL_HEIGHT - 8)
            canvas.text(label, take.label, 15, theme.text, bold=True)
            self._note.paint(canvas, theme.text if step >= take.last else theme.muted)
