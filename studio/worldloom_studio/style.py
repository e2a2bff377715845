"""Dress the application in a theme."""

from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Protocol, runtime_checkable

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import Theme


@runtime_checkable
class Themed(Protocol):
    """A widget that holds colours which the style sheet cannot reach."""

    def restyle(self, theme: Theme) -> None: ...


def mixed(color: str, other: str, share: float) -> str:
    """`color`, moved `share` of the way to `other`."""
    channels = zip(bytes.fromhex(color[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


def apply_theme(window: QWidget, theme: Theme) -> None:
    QApplication.setPalette(_palette(theme))
    window.setStyleSheet(_style_sheet(theme))
    restyle_all(window, theme)


def restyle_all(parent: QWidget, theme: Theme) -> None:
    """Widgets that are made after the theme was applied need this."""
    for widget in parent.findChildren(QWidget):
        if isinstance(widget, Themed):
            widget.restyle(theme)


def prepare_application() -> None:
    """Use the one style that looks the same on every platform."""
    QApplication.setStyle("Fusion")
    QApplication.setFont(ui_font(13))
    QApplication.setWindowIcon(QIcon(str(files("worldloom_resources") / "icon.svg")))


def _style_sheet(theme: Theme) -> str:
    template = Template((files("worldloom_studio") / "style.qss").read_text(encoding="utf-8"))
    return template.substitute(
        asdict(theme),
        button=mixed(theme.raised, theme.text, 0.02),
        hover=mixed(theme.raised, theme.text, 0.09),
        faint=mixed(theme.muted, theme.panel, 0.45),
        accent_hover=mixed(theme.accent, theme.text, 0.18),
        tick=Path(str(files("worldloom_resources") / "tick.svg")).as_posix(),
        selection=mixed(theme.panel, theme.accent, 0.35),
    )


def _palette(theme: Theme) -> QPalette:
    """For Qt's own dialogs, and whatever else the style sheet leaves alone."""
    palette = QPalette(QColor(theme.raised), QColor(theme.panel))
    role = QPalette.ColorRole
    colors = {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.panel: (role.Base, role.AlternateBase, role.ToolTipBase),
        theme.accent: (role.Highlight, role.Link, role.Accent),
        theme.muted: (role.PlaceholderText,),
    }
    for color, roles in colors.items():
        for each in roles:
            palette.setColor(each, QColor(color))
    palette.setColor(role.HighlightedText, QColor(theme.on_accent))
    return palette
