"""Paint one frame of a film: its title, each take with its overlays, and the caption."""

import math
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from worldloom.analysis.episodes import Moment
from worldloom_studio.models.film.settings import FilmSettings
from worldloom_studio.models.film.takes import Film, Take
from worldloom_studio.models.wording import dotted
from worldloom_studio.render.canvas import RIGHT, Canvas, Layer, Typesetter, clamp, inset
from worldloom_studio.render.film.layout import Needs, Plan, arrange, cells
from worldloom_studio.render.film.overlays import LINE, action_bars, paint_bars, paint_lines, wrap
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.lit_network import LitNetworkPainter
from worldloom_studio.render.readouts import GaugePainter, status_parts
from worldloom_studio.render.renderer import STAGE_PAINTERS
from worldloom_studio.render.video import frame_at

_MOST_AREA = 1000 * 562
"""The largest page, in layout units. A larger video has the same layout, at a higher resolution."""
_LEAST_AREA, _AREA_OF_OVERLAY = 70_000, 56_000
"""The area that a take needs. A smaller video has the same layout, scaled down."""
_GAP = 14


class FilmPainter:
    """Paints a film's frames. The layout depends only on the settings, so a preview at any scale matches the video.

    It keeps caches, so give each view and thread its own.
    """

    def __init__(self, film: Film, settings: FilmSettings, earlier: "FilmPainter | None" = None) -> None:
        """The network painters of `previous`, which are slow to create, are reused for the same takes."""
        self.film, self.settings, self._type = film, settings, Typesetter()
        known = {painter.take: painter.network for painter in earlier._takes} if earlier else {}
        self._takes: list[_TakePainter] = [
            _TakePainter(take, caption, settings, known.get(take))
            for take, caption in zip(film.takes, film.captions, strict=True)
        ]
        area, contents = math.prod(settings.real_size), self._takes[0].area * len(film.takes)
        self._page = QSizeF(*settings.real_size) * math.sqrt(max(min(area, _MOST_AREA), contents) / area)
        self._is_laid_out = False

    def paint(self, painter: QPainter, rect: QRectF, step: float) -> None:
        """Paint the film at `step`, which may be fractional. `rect` must have the video's aspect ratio."""
        canvas, step = Canvas(painter, self.settings.theme, self._type), clamp(step, self.film.first, self.film.last)
        if not self._is_laid_out:
            self._lay_out()
        with canvas.saved():
            painter.fillRect(rect, QColor(canvas.theme.panel))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(rect.topLeft())
            painter.scale(rect.width() / self._page.width(), rect.width() / self._page.width())
            self._paint_heading(canvas, step)
            for take in self._takes:
                take.paint(canvas, step)
            self._caption.paint(canvas, canvas.theme.text)

    def _lay_out(self) -> None:
        """Lay out the takes, then put the heading just above them and the caption just below."""
        side = min(self._page.width(), self._page.height())
        room = inset(QRectF(0, 0, self._page.width(), self._page.height()), clamp(0.045 * side, 8, 26))
        self._title_size = round(clamp(0.042 * side, 15, 22))
        text = self.settings.caption or ("" if self.film.is_montage else self.film.captions[0])
        size = round(clamp(0.03 * side, 13, 16))
        lines = wrap(self._type, text, size, room.width(), 3) if "caption" in self.settings.overlays else []
        heading, caption = 1.3 * self._title_size + 8, len(lines) * LINE * size
        body = room.adjusted(0, heading + _GAP, 0, -caption - _GAP if lines else 0)
        if self.film.is_montage:
            places = cells(body, len(self._takes), 2 * _GAP, partial(self._takes[0].worth, self._type))
            notes = max(take.note_height(self._type, places[0].width()) for take in self._takes)
            for take, place in zip(self._takes, places, strict=True):
                take.lay_out_in_montage(self._type, place, notes)
        else:
            self._takes[0].lay_out(body)
        used = QRectF()
        for take in self._takes:
            used |= take.bounds
        width = max(used.width(), min(room.width(), 360))
        self._heading = QRectF(room.center().x() - width / 2, used.top() - _GAP - heading, width, heading)
        self._caption = _Text(QRectF(room.x(), used.bottom() + _GAP, room.width(), caption), lines, size)
        self._is_laid_out = True

    def _paint_heading(self, canvas: Canvas, step: float) -> None:
        film, theme, line = self.film, canvas.theme, self._heading.adjusted(0, 0, 0, -8)
        scene = max(self._takes, key=lambda painter: painter.take.last).moment(math.ceil(step)).scene
        status = dotted(*status_parts(scene)[: 1 if scene.hour is None else 2])
        widest = canvas.type.width(f"Step {scene.lifespan:,} of {scene.lifespan:,} · 00:00", 13)
        canvas.text(line.adjusted(0, 0, -widest - 8, 0), film.title, self._title_size, theme.text, bold=True)
        canvas.text(line, status, 13, theme.muted, RIGHT)
        length = scene.lifespan if scene.has_time_limit else max(film.last, 1)
        canvas.bar(QRectF(line.x(), self._heading.bottom() - 3, line.width(), 3), step / length, theme.accent)


@dataclass(frozen=True)
class _Text:
    rect: QRectF
    lines: list[str]
    size: int

    def paint(self, canvas: Canvas, color: str) -> None:
        paint_lines(canvas, self.rect, self.lines, self.size, color)


class _TakePainter:
    """Paints one episode of a film, with its overlays."""

    _LABEL, _NOTE_SIZE, _NOTE_LINES = 28, 13, 4

    plan: Plan
    bounds: QRectF

    def __init__(self, take: Take, caption: str, settings: FilmSettings, network: LitNetworkPainter | None) -> None:
        self.take, self._scenes, self._outlook = take, take.episode.scenes, settings.outlook
        scene, policy, wanted = self._scenes[0], take.episode.policy, settings.overlays
        self._stage = STAGE_PAINTERS[type(scene.stage)]()
        self._meters = GaugePainter() if "meters" in wanted and scene.gauges else None
        self._actions = GaugePainter() if "actions" in wanted else None
        self.network = network or LitNetworkPainter(policy, take.episode.moments) if "network" in wanted else None
        self._lit = Layer()
        self._ending = caption if "caption" in wanted and not settings.caption else ""
        self._note: _Text | None = None
        actions = len(take.episode.universe.action_labels)
        lists = [rows for rows, shown in ((len(scene.gauges), self._meters), (actions, self._actions)) if shown]
        self._needs = Needs(self._stage.aspect(Frame(scene)), tuple(lists), self.network is not None)

    @property
    def area(self) -> float:
        """The area that the take needs for its text to fit."""
        return _LEAST_AREA + _AREA_OF_OVERLAY * (len(self._needs.lists) + 1.5 * self._needs.network)

    def worth(self, typesetter: Typesetter, cell: QRectF) -> float:
        """Return a score for how well the take would fill this cell of a montage."""
        room = cell.adjusted(0, self._LABEL, 0, -self.note_height(typesetter, cell.width()))
        return arrange(room, self._needs).worth(self._needs) if min(room.width(), room.height()) > 1 else 0

    def moment(self, step: int) -> Moment:
        return self.take.episode.moments[min(step, self.take.last) - self.take.first]

    def note_height(self, typesetter: Typesetter, width: float) -> float:
        lines = wrap(typesetter, self._ending, self._NOTE_SIZE, width, self._NOTE_LINES)
        return len(lines) * LINE * self._NOTE_SIZE + 10 if lines else 0

    def lay_out(self, room: QRectF) -> None:
        self.plan = arrange(room, self._needs)
        self.bounds = self.plan.bounds

    def lay_out_in_montage(self, typesetter: Typesetter, room: QRectF, notes: float) -> None:
        self.lay_out(room.adjusted(0, self._LABEL, 0, -notes))
        lines = wrap(typesetter, self._ending, self._NOTE_SIZE, room.width(), self._NOTE_LINES)
        self._note = _Text(QRectF(room.x(), self.bounds.bottom() + 10, room.width(), notes), lines, self._NOTE_SIZE)
        self.bounds = self.bounds.adjusted(0, -self._LABEL, 0, notes)

    def paint(self, canvas: Canvas, step: float) -> None:
        take, theme, places = self.take, canvas.theme, iter(self.plan.lists)
        frame = frame_at(self._scenes, clamp(step, take.first, take.last) - take.first, outlook=self._outlook)
        moment = self.moment(math.floor(step))  # Its choice is the move that is under way.
        if self._actions and (search := moment.thought.deliberation):
            frame = replace(frame, visits=search.visits())
        self._stage.paint(canvas, self.plan.stage, frame)
        if self._meters:
            paint_bars(canvas, next(places), "Meters", frame, self._meters)
        if self._actions:
            title, bars = action_bars(moment, self.take.episode.policy, theme, (place := next(places)).capacity)
            paint_bars(canvas, place, title, Frame(replace(moment.scene, gauges=bars)), self._actions)
        if (network := self.network) and (rect := self.plan.network):
            self._lit.paint(canvas, rect, moment, lambda layer: network.paint(layer, rect, moment))
        if self._note:
            label = QRectF(self.bounds.x(), self.bounds.y(), self.bounds.width(), self._LABEL - 8)
            canvas.text(label, take.label, 15, theme.text, bold=True)
            self._note.paint(canvas, theme.text if step >= take.last else theme.muted)
