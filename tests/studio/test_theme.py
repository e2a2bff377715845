import re
from dataclasses import asdict

import pytest

from worldloom_studio.theme import DARK, LIGHT

pytestmark = pytest.mark.parametrize("theme", [DARK, LIGHT], ids=lambda theme: theme.name)


def contrast(a, b):
    """The contrast ratio of WCAG 2."""

    def luminance(color):
        channels = [byte / 255 for byte in bytes.fromhex(color[1:])]
        red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    darker, lighter = sorted([luminance(a), luminance(b)])
    return (lighter + 0.05) / (darker + 0.05)


def test_every_colour_is_six_hex_digits(theme):
    colors = [value for key, value in asdict(theme).items() if key not in ("name", "series")]
    assert all(re.fullmatch("#[0-9a-f]{6}", color) for color in [*colors, *theme.series])


def test_text_is_readable_on_every_surface(theme):
    for surface in (theme.window, theme.panel, theme.raised, theme.cell):
        assert contrast(theme.text, surface) >= 7
        assert contrast(theme.muted, surface) >= 4.5
    for signal in (theme.accent, theme.good, theme.warning, theme.danger):
        assert contrast(signal, theme.panel) >= 4.5
        assert contrast(theme.on_accent, signal) >= 4.5


def test_curves_stand_out_from_the_panel(theme):
    assert min(contrast(color, theme.panel) for color in theme.series) >= 2.9
