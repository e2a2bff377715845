"""The dark and light themes: the colours of the window, its plots and its videos, as data that needs no Qt."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

__all__ = ["DARK", "LIGHT", "Theme"]


@dataclass(frozen=True, kw_only=True)
class Theme:
    """A named set of colours, each `#rrggbb`."""

    name: str
    window: str
    panel: str
    raised: str
    """The background of buttons, selected rows and the empty part of a bar."""
    cell: str
    wall: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warning: str
    danger: str
    series: tuple[str, ...]
    """The colours of curves, in order of use. The hues follow Okabe and Ito's colour-blind-safe palette."""


def _load_theme(name: str) -> Theme:
    colors = tomllib.loads((files("worldloom_resources") / "themes" / f"{name}.toml").read_text(encoding="utf-8"))
    return Theme(name=name, series=tuple(colors.pop("series")), **colors)


DARK = _load_theme("dark")
LIGHT = _load_theme("light")
