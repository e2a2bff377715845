"""The dock layout of one perspective, whose panels the user can move, resize and reset."""

from itertools import pairwise

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QMouseEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow

from worldloom_studio.models.workspace.preferences import DockLayout
from worldloom_studio.ui.shell.perspectives import Perspective
from worldloom_studio.ui.widgets.view_factory import ViewFactory

_SEPARATOR_STYLE = """
QMainWindow::separator { background: transparent; width: 8px; height: 8px; }
QMainWindow::separator:hover { background: rgba(128, 138, 160, 25%); }
"""
"""One style for every theme, because changing it would restyle all the panels at once."""


class DockArea(QMainWindow):
    """A nested QMainWindow that holds one perspective's panels as docks."""

    def __init__(self, perspective: Perspective, make_view: ViewFactory) -> None:
        super().__init__()
        self.perspective = perspective
        self._is_default_layout = False
        self._pending_layout: DockLayout | None = None
        self.setStyleSheet(_SEPARATOR_STYLE)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(QMainWindow.DockOption.AllowNestedDocks)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._columns = [[make_view(panel_class) for panel_class in column.heights] for column in perspective.columns]
        self._footer = [make_view(panel_class) for panel_class in perspective.footer]
        self.panels = [panel for panels in (*self._columns, self._footer) for panel in panels]
        self.reset_layout()
        for panel in self.panels:
            panel.topLevelChanged.connect(self._mark_customised)

    @property
    def custom_layout(self) -> DockLayout | None:
        """The layout as the user has arranged it, or None while it is the default."""
        if self._is_default_layout:
            return None
        return self._pending_layout or DockLayout(panels=self._panel_names(), state=bytes(self.saveState().data()))

    def restore_layout(self, layout: DockLayout | None) -> None:
        """Restore a saved layout when next shown. Doing so now would squeeze it into the size of a hidden page."""
        if layout and layout.panels == self._panel_names():
            self._pending_layout, self._is_default_layout = layout, False

    def showEvent(self, event: QShowEvent) -> None:
        layout, self._pending_layout = self._pending_layout, None
        if layout and not self.restoreState(layout.state):
            self.reset_layout()

    def reset_layout(self) -> None:
        for panel in self.panels:
            side = (
                Qt.DockWidgetArea.BottomDockWidgetArea if panel in self._footer else Qt.DockWidgetArea.TopDockWidgetArea
            )
            self.addDockWidget(side, panel, Qt.Orientation.Horizontal)
        for column in self._columns:
            for above, below in pairwise(column):
                self.splitDockWidget(above, below, Qt.Orientation.Vertical)
        self._is_default_layout, self._pending_layout = True, None
        self._apply_default_sizes()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self._is_separator_press(event):
            self._mark_customised()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_default_layout:
            self._apply_default_sizes()

    def _panel_names(self) -> tuple[str, ...]:
        return tuple(panel.objectName() for panel in self.panels)

    def _is_separator_press(self, event: QMouseEvent) -> bool:
        is_on_panel = any(panel.geometry().contains(event.position().toPoint()) for panel in self.panels)
        return event.type() == QEvent.Type.MouseButtonPress and not is_on_panel

    def _mark_customised(self) -> None:
        """Keep the user's sizes from now on, rather than the perspective's percentages, when the window is resized."""
        self._is_default_layout = False

    def _apply_default_sizes(self) -> None:
        specs, footer = self.perspective.columns, self.perspective.footer
        widths = [self.width() * percent // 100 for percent in (*(spec.width for spec in specs), *footer.values())]
        self.resizeDocks([*(column[0] for column in self._columns), *self._footer], widths, Qt.Orientation.Horizontal)
        percents = [percent for spec in specs for percent in spec.heights.values()]
        percents += [100 - sum(specs[0].heights.values())] * len(footer)
        heights = [self.height() * percent // 100 for percent in percents]
        self.resizeDocks(self.panels, heights, Qt.Orientation.Vertical)
