"""The bundled typefaces, which make text look the same on every machine and in every video.

Each function needs a running `QGuiApplication`, and may be called from any thread.
"""

from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from PySide6.QtGui import QFont, QFontDatabase

__all__ = ["load_fonts", "mono_font", "ui_font"]

GREYSCALE_ANTIALIASING = QFont.StyleStrategy.NoSubpixelAntialias
"""Turns off subpixel antialiasing, which would leave coloured fringes in a video."""


def register_font(file: Traversable) -> str:
    """Make a font file known to Qt, and return its family."""
    return QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFontFromData(file.read_bytes()))[0]


@cache
def load_fonts() -> None:
    """Make "Inter" and "JetBrains Mono" available by name, as a style sheet needs them."""
    for name in ("Inter-Regular.otf", "Inter-SemiBold.otf", "JetBrainsMono-Regular.ttf"):
        register_font(files("worldloom_resources") / "fonts" / name)


def ui_font(pixel_size: int, bold: bool = False) -> QFont:
    font = _font("Inter", pixel_size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def mono_font(pixel_size: int) -> QFont:
    font = _font("JetBrains Mono", pixel_size)
    font.setFeature(QFont.Tag("calt"), 0)  # Its ligatures would show a pack's `<=` as one sign.
    return font


def _font(family: str, pixel_size: int) -> QFont:
    load_fonts()
    font = QFont(family)
    font.setPixelSize(pixel_size)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font
