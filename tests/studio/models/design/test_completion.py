import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldloom.kinds.town.kind import TOWN
from worldloom.universe import load
from worldloom_studio.models.design.completion import completions_at
from worldloom_studio.models.design.palette_search import PaletteItem, fuzzy_matches, named_entries
from worldloom_studio.models.design.text_diff import changes_between
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.workspace.document import Document


@pytest.fixture(scope="module")
def village():
    return load("village")


def completed(village, stem, text):
    """What is offered at the bar."""
    found = completions_at(
        TOWN.schemas[stem],
        text.replace("|", ""),
        text.index("|"),
        FormContext.of(Document(village.source)).completions(village),
    )
    return [completion.text for completion in found.completions]


@pytest.mark.parametrize(
    ("stem", "text", "first"),
    [
        ("bars", "term|", "terminal_conditions: "),
        ("bars", "bars:\n  - name: a\n    base|\n  - name: b\n", "base_depletion: "),
        ("bars", "bars:\n  - {name: 😴, ini|tail: 1}\n", "initial"),
        ("bars", "bars:\n  - na|", "name: "),
        ("cascades", "cascades:\n  - {source: mon|", "money"),
        ("affordances", "affordances:\n  - costs:\n      - meter: Hea|\n", "health"),
        ("global_actions", "custom_actions:\n  - effects: {ene|}\n", "energy: "),
        ("substrate", "type: asp|\n", "aspatial"),
        ("training", "environment:\n  enable_temporal_mechanics: t|\n", "true"),
    ],
)
def test_keys_choices_and_names_are_completed(village, stem, text, first):
    assert completed(village, stem, text)[0] == first


def test_a_key_that_is_there_already_is_not_offered(village):
    keys = completed(village, "bars", "bars:\n  - name: a\n    |\n    initial: 1\n")

    assert "base_depletion: " in keys
    assert not {"name: ", "initial: "} & set(keys)


@pytest.mark.parametrize("text", ["# term|", "bars:\n  - name: en|", "unknown:\n  a|"])
def test_nothing_is_offered_in_a_comment_a_new_name_or_an_unknown_place(village, text):
    assert completed(village, "bars", text) == []


@given(st.text("bars:- \n{}[],#&*'\"?!\t\0😴", max_size=30), st.integers(0, 30))
def test_any_text_can_be_asked_about(text, offset):
    found = completions_at(TOWN.schemas["bars"], text, offset := min(offset, len(text)), {})

    assert found.start <= offset <= found.end


@given(st.text("ab\n😴", max_size=20), st.text("ab\n😴", max_size=20))
def test_the_changes_between_two_texts_turn_one_into_the_other(old, new):
    for change in reversed(changes_between(old, new)):
        old = old[: change.start] + change.text + old[change.end :]

    assert old == new


def test_the_palette_puts_the_closest_name_first():
    choices = [
        PaletteItem(title, "", print) for title in ("Show a video export", "Stop", "Do not save", "Save as", "Save")
    ]

    assert [each.title for each in fuzzy_matches(choices, " SAVE")] == [choices[at].title for at in (4, 3, 2, 0)]


def test_entries_are_found_by_their_own_names_and_not_by_those_they_mention(village):
    entries = list(named_entries(village.pack))

    assert ("Bed", ("affordances", "affordances", 0)) in entries
    assert [path for name, path in entries if name == "energy"] == [("bars", "bars", 0)]
