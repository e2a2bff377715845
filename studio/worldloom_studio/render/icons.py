"""Choose the Material Design icon for a name, and find its character in qtawesome's font.

The font is read without importing qtawesome, which would take a tenth of the studio's start, and whose own icons only
the GUI thread may touch.
"""

import json
import re
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtGui import QFont

from worldloom_studio.render.fonts import GREYSCALE_ANTIALIASING, register_font

FALLBACK_ICON = "map-marker"

_KEYWORDS_BY_ICON = {
    "bed": "bed sleep nap rest bunk bedroom",
    "bed-king": "luxurybed hotel inn suite",
    "shower-head": "shower wash",
    "bathtub": "bath bathroom spa",
    "toilet": "restroom lavatory wc",
    "pot-steam": "homemeal stove cook cooking soup",
    "silverware-fork-knife": "kitchen meal food eat restaurant diner canteen dinner lunch",
    "hamburger": "fastfood burger snack takeaway",
    "bread-slice": "bakery bread",
    "food-apple": "apple fruit orchard berry berries",
    "coffee": "cafe tea",
    "water": "well fountain drink spring river lake pond",
    "glass-mug-variant": "bar pub tavern",
    "briefcase": "job work office",
    "hammer-wrench": "labor labour workshop forge craft repair",
    "pickaxe": "mine quarry",
    "sprout": "farm garden field crop",
    "dumbbell": "gym exercise fitness workout",
    "tree": "park forest wood woods",
    "gamepad-variant": "recreation game games play arcade fun",
    "television-classic": "tv",
    "movie-open": "cinema theatre",
    "head-heart": "therapist therapy counsellor counselor",
    "stethoscope": "doctor",
    "hospital-box": "clinic medic healer infirmary",
    "hospital-building": "hospital",
    "pill": "pharmacy medicine",
    "cart": "market shop grocery supermarket",
    "book-open-variant": "library study read",
    "school": "university college",
    "account-group": "friend friends social club party plaza",
    "home": "house shelter cabin",
    "campfire": "camp hearth",
    "battery-charging": "charger recharge",
    "meditation": "meditate temple shrine",
    "flag-checkered": "goal exit finish",
}
_METER_ICONS = ("lightning-bolt", "heart", "cash", "emoticon-happy", "sleep", "brain", "fire", "shield", "star")
_ICON_BY_KEYWORD = {word: icon for icon, words in _KEYWORDS_BY_ICON.items() for word in words.split()}


@lru_cache(maxsize=1024)
def guess_icon(name: str) -> str:
    """Return the icon that the whole name suggests, or else one of its words, trying the last word first."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    candidates = ["".join(words), *reversed(words)]
    suggested = [_ICON_BY_KEYWORD[word] for word in candidates if word in _ICON_BY_KEYWORD]
    exact_names = [word for word in candidates if glyph(word)]
    return [*suggested, *exact_names, FALLBACK_ICON][0]


def find_icons(query: str) -> list[str]:
    """Return the icons whose name or keywords contain every word of `query`.

    Icons that suit a town come first, and are all that an empty query finds.
    """
    words, town_icons = query.lower().split(), [*_KEYWORDS_BY_ICON, *_METER_ICONS]
    names = [
        *town_icons,
        *sorted(_code_points().keys() - {*town_icons} if words else (), key=lambda name: (len(name), name)),
    ]
    found = [name for name in names if all(word in f"{name} {_KEYWORDS_BY_ICON.get(name, '')}" for word in words)]
    return sorted(found, key=lambda name: name != "-".join(words))


def glyph(icon: str) -> str | None:
    """Return the character that draws `icon`, or None if Material Design has no icon of that name."""
    code = _code_points().get(icon)
    return chr(int(code, 16)) if code else None


def icon_font(pixel_size: int) -> QFont:
    font = QFont(_family())
    font.setPixelSize(pixel_size)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(GREYSCALE_ANTIALIASING)
    return font


@cache
def _family() -> str:
    return register_font(_font_file(".ttf"))


@cache
def _code_points() -> dict[str, str]:
    return json.loads(_font_file(".json").read_bytes())


def _font_file(suffix: str) -> Path:
    package = find_spec("qtawesome")
    assert package
    assert package.origin
    return next(Path(package.origin).parent.glob(f"fonts/materialdesignicons6*{suffix}"))
