import pytest
from PySide6.QtGui import QFontInfo

from worldloom_studio.render import icons
from worldloom_studio.render.canvas import FontCache
from worldloom_studio.render.fonts import mono_font, ui_font
from worldloom_studio.render.icons import FALLBACK_ICON, glyph, guess_icon


def test_the_bundled_faces_are_the_ones_in_use(qapp):
    regular, bold, mono = (QFontInfo(font) for font in (ui_font(13), ui_font(13, bold=True), mono_font(13)))
    assert (regular.family(), bold.family(), mono.family()) == ("Inter", "Inter", "JetBrains Mono")
    assert bold.weight() > regular.weight()


def test_long_text_is_elided_to_one_line_and_markup_stays_text(qapp):
    line, width = FontCache().elide("<b>Küche</b>\n" + "寝室" * 5000, 13, False, 140)
    assert line.startswith("<b>Küche</b> ")
    assert line.endswith("…")
    assert width <= 140


def test_each_of_townlets_affordances_gets_an_icon_of_its_own():
    names = "Bed LuxuryBed Shower HomeMeal FastFood Job Labor Gym Bar Park Recreation Therapist Doctor Hospital"
    assert len({guess_icon(name) for name in names.split()} - {FALLBACK_ICON}) == 14


@pytest.mark.parametrize(
    ("name", "icon"),
    [
        ("garden_bed_2", "bed"),
        ("FAST FOOD", "hamburger"),
        ("OldPiano", "piano"),
        ("Barn", "barn"),
        ("寝室", FALLBACK_ICON),
    ],
)
def test_an_icon_is_guessed_from_whole_words(name, icon):
    assert guess_icon(name) == icon


def test_every_guess_is_in_the_icon_font():
    assert [icon for icon in [FALLBACK_ICON, *icons._KEYWORDS_BY_ICON] if glyph(icon) is None] == []
