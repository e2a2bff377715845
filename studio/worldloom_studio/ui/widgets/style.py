"""Apply a theme to the widgets, through the style sheet, the palette and each widget's `restyle`."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from worldloom_studio.render.canvas import mix
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import Theme

_DEFERRED_MILLISECONDS = 25


def mix_hex(color: str, other: str, fraction: float) -> str:
    """Return the `#rrggbb` colour that lies `fraction` of the way from `color` to `other`."""
    return mix(color, other, fraction).name()


class ThemeManager(QObject):
    """Applies a theme to the visible widgets now and to hidden ones later, since all at once would stall the window."""

    def __init__(self, window: QWidget, widgets: Callable[[], Iterable[QWidget]]) -> None:
        """`widgets` returns those that cover the central widget. The window's other children are found here."""
        super().__init__(window)
        self._window, self._widgets = window, widgets
        self.theme: Theme | None = None
        self._deferred_timer = QTimer(self, interval=_DEFERRED_MILLISECONDS, singleShot=True)
        self._deferred_timer.timeout.connect(self._apply_to_next)

    def set_theme(self, theme: Theme) -> None:
        if theme is not self.theme:
            self.theme = theme
            QApplication.setPalette(palette := _palette(theme))
            palette.setColor(QPalette.ColorRole.Window, QColor(theme.window))
            self._window.setPalette(palette)
            self._deferred_timer.start()
        for widget in self._stale_widgets():
            if widget.isVisibleTo(self._window):
                self.apply_to(widget)

    def apply_to(self, widget: QWidget) -> None:
        if self.theme and widget.property("theme") != self.theme.name:
            apply_theme(widget, self.theme)

    def _stale_widgets(self) -> list[QWidget]:
        children = self._window.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        widgets = list(self._widgets())
        widgets += [child for child in children if not child.isAncestorOf(widgets[0])]
        return [widget for widget in widgets if self.theme and widget.property("theme") != self.theme.name]

    def _apply_to_next(self) -> None:
        if stale := self._stale_widgets():
            self.apply_to(stale[0])
            self._deferred_timer.start()


def apply_theme(widget: QWidget, theme: Theme) -> None:
    widget.setProperty("theme", theme.name)
    widget.setStyleSheet(_style_sheet(theme))
    restyle_all(widget, theme)


def restyle_all(parent: QWidget, theme: Theme) -> None:
    """Call `restyle(theme)` on `parent` and on each descendant that has such a method.

    A widget defines `restyle` if it paints colours that the style sheet cannot reach. Call this for widgets that are
    created after the theme was applied.
    """
    for widget in (parent, *parent.findChildren(QWidget)):
        if restyle := getattr(widget, "restyle", None):
            restyle(theme)


def prepare_application() -> None:
    """Set the application's font and icon, and the Fusion style, which looks the same on every platform.

    Only the first call does so, since setting a style polishes every existing widget again.
    """
    if not QApplication.windowIcon().isNull():
        return
    QApplication.setStyle("Fusion")
    QApplication.setFont(ui_font(13))
    QApplication.setWindowIcon(QIcon(str(files("worldloom_resources") / "icon.svg")))


@cache
def _style_sheet(theme: Theme) -> str:
    template = Template((files("worldloom_studio") / "style.qss").read_text(encoding="utf-8"))
    return template.substitute(
        asdict(theme),
        button=mix_hex(theme.raised, theme.text, 0.02),
        hover=mix_hex(theme.raised, theme.text, 0.09),
        faint=mix_hex(theme.muted, theme.panel, 0.45),
        accent_hover=mix_hex(theme.accent, theme.text, 0.18),
        tick=Path(str(files("worldloom_resources") / "tick.svg")).as_posix(),
        selection=mix_hex(theme.panel, theme.accent, 0.35),
    )


def _palette(theme: Theme) -> QPalette:
    """Return the QPalette for Qt's own dialogs, and for whatever else the style sheet does not cover."""
    palette = QPalette(QColor(theme.raised), QColor(theme.panel))
    role = QPalette.ColorRole
    colors = {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.panel: (role.Base, role.AlternateBase, role.ToolTipBase),
        theme.accent: (role.Highlight, role.Link, role.Accent),
        theme.muted: (role.PlaceholderText,),
    }
    for color, roles in colors.items():
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    palette.setColor(role.HighlightedText, QColor(theme.on_accent))
    return palette
