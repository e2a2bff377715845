"""The dock layout of one perspective, whose panels the user can move, resize and reset."""

from itertools import pairwise

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QMouseEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow

from worldloom_studio.commands import Commands
from worldloom_studio.models.memory import Layout
from worldloom_studio.perspectives import Perspective

_SEPARATORS = """
QMainWindow::separator { background: transparent; width: 8px; height: 8px; }
QMainWindow::separator:hover { background: rgba(128, 138, 160, 25%); }
"""
"""One style for every theme, because changing it would restyle all the panels at once."""


class DockArea(QMainWindow):
    """A nested QMainWindow that holds one perspective's panels as docks."""

    def __init__(self, perspective: Perspective, commands: Commands) -> None:
        super().__init__()
        self.perspective = perspective
        self._is_as_designed = False
        self._unapplied: Layout | None = None
        self.setStyleSheet(_SEPARATORS)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(QMainWindow.DockOption.AllowNestedDocks)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._columns = [[kind(commands) for kind in column.heights] for column in perspective.columns]
        self._footer = [kind(commands) for kind in perspective.footer]
        self.panels = [panel for panels in (*self._columns, self._footer) for panel in panels]
        self.reset()
        for panel in self.panels:
            panel.topLevelChanged.connect(self._leave_to_user)

    @property
    def arrangement(self) -> Layout | None:
        """The layout as the user has arranged it, or None while it is the default."""
        if self._is_as_designed:
            return None
        return self._unapplied or Layout(panels=self._names(), state=bytes(self.saveState().data()))

    def arrange(self, layout: Layout | None) -> None:
        """Restore a saved layout when next shown. Doing so now would squeeze it into the size of a hidden page."""
        if layout and layout.panels == self._names():
            self._unapplied, self._is_as_designed = layout, False

    def showEvent(self, event: QShowEvent) -> None:
        layout, self._unapplied = self._unapplied, None
        if layout and not self.restoreState(layout.state):
            self.reset()

    def reset(self) -> None:
        for panel in self.panels:
            side = (
                Qt.DockWidgetArea.BottomDockWidgetArea if panel in self._footer else Qt.DockWidgetArea.TopDockWidgetArea
            )
            self.addDockWidget(side, panel, Qt.Orientation.Horizontal)
        for column in self._columns:
            for above, below in pairwise(column):
                self.splitDockWidget(above, below, Qt.Orientation.Vertical)
        self._is_as_designed, self._unapplied = True, None
        self._share_out()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self._grabs_separator(event):
            self._leave_to_user()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_as_designed:
            self._share_out()

    def _names(self) -> tuple[str, ...]:
        return tuple(panel.objectName() for panel in self.panels)

    def _grabs_separator(self, event: QMouseEvent) -> bool:
        is_on_panel = any(panel.geometry().contains(event.position().toPoint()) for panel in self.panels)
        return event.type() == QEvent.Type.MouseButtonPress and not is_on_panel

    def _leave_to_user(self) -> None:
        """Keep the user's sizes from now on, rather than the perspective's percentages, when the window is resized."""
        self._is_as_designed = False

    def _share_out(self) -> None:
        designs, footer = self.perspective.columns, self.perspective.footer
        widths = [self.width() * share // 100 for share in (*(design.width for design in designs), *footer.values())]
        self.resizeDocks([*(column[0] for column in self._columns), *self._footer], widths, Qt.Orientation.Horizontal)
        shares = [share for design in designs for share in design.heights.values()]
        shares += [100 - sum(designs[0].heights.values())] * len(footer)
        heights = [self.height() * share // 100 for share in shares]
        self.resizeDocks(self.panels, heights, Qt.Orientation.Vertical)
