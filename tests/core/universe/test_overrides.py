"""`--set file.key.path=value`."""

import codecs

import pytest

from worldloom import WorldloomError
from worldloom.universe import PackError, load

BARS = """\
# Needs.
bars:
  - name: energy  # the first
    initial: 0.5
  - {name: food}

terminal_conditions:
  - {meter: energy}
"""


@pytest.fixture
def pack(write_pack):
    return write_pack(bars=BARS)


@pytest.mark.parametrize(
    ("override", "before", "after"),
    [
        ("bars.bars.energy.initial=0.25", "0.5", "0.25"),
        ("bars.bars.0.initial = 1e-2", "0.5", "1e-2"),
        ("bars.bars.energy.initial=", "0.5", "null"),
        ("bars.bars.energy.color=#ff0000", "0.5\n", '0.5\n    color: "#ff0000"\n'),
        ("bars.bars.food.initial=0.1", "{name: food}", "{name: food, initial: 0.1}"),
        ("bars.bars.food.name='no'", "food", '"no"'),
        ("bars.bars.food.description=a, b: c=d", "food}", 'food, description: "a, b: c=d"}'),
        ("bars.terminal_conditions.energy.operator=>=", "{meter: energy}", '{meter: energy, operator: ">="}'),
    ],
)
def test_only_the_value_changes_in_the_text(pack, override, before, after):
    assert load(pack, [override]).source.files["bars.yaml"].decode() == BARS.replace(before, after)
    assert (pack / "bars.yaml").read_text() == BARS


def test_a_missing_file_and_its_keys_are_made_and_the_last_override_wins(pack):
    settings = ["brain.optimizer.learning_rate=1", "brain.optimizer.type=sgd", "brain.optimizer.learning_rate=3e-4"]
    optimizer = load(pack, settings).brain.optimizer
    assert (optimizer.type, optimizer.learning_rate) == ("sgd", 3e-4)


def test_lists_mappings_and_keys_of_the_user_s_own_can_be_set(pack):
    overrides = [
        "global_actions.custom_actions=[{name: NAP}]",
        "global_actions.custom_actions.NAP.effects.food=0.5",
        "affordances.affordances.Bed.position.1=2",
        "training.environment.enable_temporal_mechanics=on",
    ]
    parsed = load(pack, overrides).pack
    assert parsed.global_actions.custom_actions[0].effects == {"food": 0.5}
    assert parsed.affordances.affordances[0].position == (1, 2)
    assert parsed.clock is True


def test_the_file_keeps_its_encoding_and_line_ends(write_pack):
    def saved(text):
        return codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le")

    changed = load(write_pack(bars=saved(BARS)), ["bars.bars.energy.initial=1"])
    assert changed.source.files["bars.yaml"] == saved(BARS.replace("0.5", "1"))


@pytest.mark.parametrize(("meter", "initials"), [("energy", [0.25, 0.5]), ("food", [0.5, 0.25])])
def test_a_value_that_an_alias_shares_changes_in_one_place_only(write_pack, meter, initials):
    pack = write_pack(bars="bars:\n- &first {name: energy, initial: 0.5}\n- {<<: *first, name: food}\n")
    assert [bar.initial for bar in load(pack, [f"bars.bars.{meter}.initial=0.25"]).pack.bars.bars] == initials


@pytest.mark.parametrize(
    ("override", "told"),
    [
        ("bars.bars", "write file.key.path=value"),
        ("bars=1", "write file.key.path=value"),
        ("bar.bars=1", 'did you mean "bars"?'),
        ("bars.bars.enrgy.initial=1", 'did you mean "energy"?'),
        ("bars.bars.2.initial=1", "an index below 2"),
        ("training.enviroment.vision_range=1", 'did you mean "environment"?'),
        ("training.curriculum.max_steps_per_episod=1", 'did you mean "max_steps_per_episode"?'),
        ("cascades.cascades.0.strength=1", "set the whole list"),
        ("bars.bars.energy.initial.x=1", "initial is a single value"),
        ("brain.algorithm.x=1", "algorithm is a single value"),
        ("bars.bars=[a", "bracket"),
        ("bars.notes=\x01", "control character"),
        ("bars.notes=\udcff", "control character"),
    ],
)
def test_an_override_that_cannot_be_applied_says_why(pack, override, told):
    with pytest.raises(WorldloomError, match=r"^cannot set") as raised:
        load(pack, [override])
    assert told in str(raised.value)


def test_a_bad_value_is_shown_in_its_line(pack):
    with pytest.raises(PackError) as raised:
        load(pack, ["bars.bars.energy.initial=50"])
    (problem,) = raised.value.diagnostics
    assert (problem.line, problem.excerpt, problem.message) == (
        4,
        "    initial: 50",
        "initial must be at most 1, not 50",
    )


@pytest.mark.parametrize("bars", [b"\xff", "\tbars:", "- a list", "text"])
def test_a_broken_file_is_reported_as_if_nothing_were_set(write_pack, bars):
    with pytest.raises(PackError, match=r"bars\.yaml:1:1"):
        load(write_pack(bars=bars), ["bars.notes=1"])
