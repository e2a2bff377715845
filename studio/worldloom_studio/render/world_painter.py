"""The base class of the painters of worlds, and how a scene's painter is found and kept from failing the window."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor

from worldloom.errors import WorldloomError
from worldloom_studio.plugin_guard import PluginGuard
from worldloom_studio.render.canvas import Canvas, inset
from worldloom_studio.render.frame import Frame


class WorldPainter:
    """Paints one kind of world, for every view and for video. Each view and thread makes its own."""

    has_caption: ClassVar[bool] = False
    """Whether it paints its own caption, in which case the status and gauges never go beside it."""

    def aspect_ratio(self, frame: Frame) -> float:
        """Return the preferred ratio of width to height."""
        return 1.0

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        """Paint `frame.scene` inside `rect`, which may be as small as a thumbnail."""
        raise NotImplementedError

    def action_at(self, point: QPointF) -> int | None:
        """Return the action that a click at this point of the last painting takes, if any."""
        return None

    def next_action(self, action: int | None, direction: tuple[int, int], legal: Sequence[int]) -> int:
        """Return the action to which an arrow key leads from `action`. By default that is the next legal one."""
        return legal[(legal.index(action) + sum(direction)) % len(legal)] if action in legal else legal[0]


class GuardedPainter(WorldPainter):
    """The painter that the class of `Scene.stage` names. Once a plug-in's has failed, this paints the error."""

    def __init__(self, stage_type: type) -> None:
        self.inner, self.error = WorldPainter(), ""
        self._name: str = getattr(stage_type, "painter", "")
        if not self._name:
            self.error = f'{stage_type.__name__} names no painter. Give its class a `painter = "module:Class"`.'
        else:
            with self._guard():
                if not isinstance(painter := resolve_name(self._name)(), WorldPainter):
                    raise TypeError("it must be a subclass of WorldPainter")
                self.inner = painter

    def aspect_ratio(self, frame: Frame) -> float:
        with self._guard():
            return max(0.01, self.inner.aspect_ratio(frame))
        return 1.0

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        if not self.error:
            with self._guard(), canvas.saved_state():
                self.inner.paint(canvas, rect, frame)
        if self.error:
            canvas.rounded_rect(rect, canvas.theme.raised, 8)
            canvas.painter.setFont(canvas.fonts.font(13, False))
            canvas.painter.setPen(QColor(canvas.theme.danger))
            canvas.painter.drawText(
                inset(rect, 12), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.error
            )

    def action_at(self, point: QPointF) -> int | None:
        with self._guard():
            return self.inner.action_at(point)
        return None

    def next_action(self, action: int | None, direction: tuple[int, int], legal: Sequence[int]) -> int:
        with self._guard():
            return self.inner.next_action(action, direction, legal)
        return super().next_action(action, direction, legal)

    def raise_error(self) -> None:
        """Raise the painter's error, for callers whose result is a file or an array, where nobody would read it."""
        if self.error:
            raise WorldloomError(self.error)

    def _guard(self) -> PluginGuard:
        return PluginGuard(self._name, self._set_error)

    def _set_error(self, error: str) -> None:
        self.error = self.error or error
