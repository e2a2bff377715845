import numpy as np
import pytest
import yaml

from worldloom import WorldloomError
from worldloom.kinds.town.editing import refactor
from worldloom.kinds.town.editing.mentions import find_mentions, names_declared
from worldloom.universe import at_stage, bundled_names, check, editing, load, read_pack

AWKWARD = "né w <b>"
STAGES = ("training", "curriculum", "stages")


def tables(universe):
    """All that the kernel reads, in every stage: where these are equal, so is play."""
    stages = [at_stage(universe, number) for number in range(1, len(universe.stages) + 1)]
    return [[np.asarray(table).tolist() for table in stage.rules] for stage in stages]


def lines(source):
    return {file: content.count(b"\n") - content.count(b"\ncurrency:") for file, content in source.files.items()}


def most_mentioned(town, kind):
    return max(
        names_declared(town.pack, kind),
        key=lambda n: len([*find_mentions(town.source, town.pack, kind, n)]),
        default=None,
    )


def assert_plays_the_same_when_renamed(town, kinds):
    wanted = {(kind, name) for kind in kinds for name in (most_mentioned(town, kind), "money")}
    renamed = town.source
    for kind, name in wanted:
        if name in names_declared(town.pack, kind):
            renamed = refactor.rename(renamed, kind, name, AWKWARD + name)
    assert tables(load(renamed)) == tables(town), town.name
    assert lines(renamed) == lines(town.source)


def assert_compiles_after_deletions(town, kinds):
    for kind in kinds:
        if (name := most_mentioned(town, kind)) and (kind != "meter" or len(town.meters) > 1):
            assert name not in names_declared(load(refactor.delete(town.source, kind, name)).pack, kind)


@pytest.mark.parametrize("pack", bundled_names())
def test_a_bundled_pack_plays_the_same_when_renamed_and_compiles_after_a_deletion(pack):
    if (town := load(pack)).kind == "town":
        assert_plays_the_same_when_renamed(town, refactor.DECLARATION_PATHS)
        assert_compiles_after_deletions(town, refactor.DECLARATION_PATHS)


def test_so_do_townlets_packs(townlet):
    reports = [check(file.parent) for file in sorted((townlet / "configs").rglob("bars.yaml"))]
    towns = [report.universe for report in reports if report.universe]
    assert len(towns) > 10
    for town in towns:
        assert_plays_the_same_when_renamed(town, ["meter", "affordance"])
    assert_compiles_after_deletions(towns[0], ["meter", "affordance", "action"])


def test_the_currency_keeps_its_part_under_another_name_until_it_is_deleted():
    village = read_pack("village")

    gold = refactor.rename(village, "meter", "money", "gold")
    coins = refactor.rename(gold, "meter", "gold", "coins")

    assert tables(load(coins)) == tables(load(village))
    assert refactor.rename(coins, "meter", "coins", "money").files == village.files
    assert load(refactor.delete(coins, "meter", "coins")).pack.bars.currency is None
    assert refactor.rename_warning(coins, "meter", "food", "money") is None


@pytest.fixture
def tangle(write_pack, tmp_path):
    """A pack that spells its names in every way that there is."""
    (tmp_path / "global_actions.yaml").write_text("""custom_actions:
  - name: NAP
    costs: {food: 0.1, rest: 0.1}
    reads: [food, stock, rest]
    writes:
      - {variable_id: food, expression: "min(food + 'food' * 0.1, 1)  # food"}
      - {variable_id: "stock[1]", expression: "stock[0] + rest"}
""")
    stage = {
        "bars.bars.food.initial": 0.5,
        "bars.bars.2.initial": 0.25,
        "bars.terminal_conditions.1.value": 0.125,
        "affordances.affordances.Inn.effect_pipeline.per_tick": [
            {"meter": "food", "amount": 0.5},
            {"meter": "rest", "amount": 0.5},
        ],
        "global_actions.custom_actions.NAP.costs.food": 0.25,
        "drive_as_code.drive_as_code.modifiers.hungry.ranges.0.multiplier": 3,
        "substrate.grid.map": "..I\nB..\n",
    }
    training = {
        "environment": {"interaction": "per_affordance"},
        "training": {"enabled_actions": ["UP", "WAIT", "USE_Inn", "USE_Bed", "NAP"]},
        "curriculum": {"stages": [{"overrides": stage}]},
    }
    folder = write_pack(
        bars="""bars:
  - {name: &hunger food, index: 0}  # first
  - {name: "rest", index: 2}
  - {name: mood, index: 1}
terminal_conditions: [{meter: *hunger}, {meter: rest}]
""",
        affordances="""affordances:
  - name: Inn
    id: "7"
    effect_pipeline: {per_tick: [{meter: food, amount: 0.1}]}
    capabilities: [{type: multi_tick}]
  - name: Bed
    capabilities: [{type: prerequisite, required_affordances: ["7"]}]
""",
        substrate="type: grid\ngrid:\n  map: |\n    I..\n    ..B\n  legend: {I: Inn, B: Bed}\n",
        cascades="""cascades:
  - {source: food, target: rest, threshold: 0.5, strength: 0.1, category: first}
  - {source: mood, target: rest, threshold: 0.5, strength: 0.1, category: second}
execution_order: [first, second]
""",
        drive_as_code="""drive_as_code:
  modifiers:
    hungry: {bar: food, ranges: [{min: 0, max: 1, multiplier: 2}]}
  extrinsic: {apply_modifiers: [hungry], variable_bonuses: [{variable: food, weight: 1}]}
  shaping: [{type: balance_bonus, weight: 1, bars: [food, rest], max_imbalance: 0.5}]
""",
        variables_reference="variables: [{id: stock, type: vecNf, dims: 2}, {id: food}]\n"
        "exposed_observations: [food, stock, {source_variable: rest}]\n",
        cues="visual_cues:\n  food: [{range: [0, 1], label: fed}]\n",
        training=yaml.safe_dump(training, sort_keys=False),
    )
    return read_pack(folder)


NAMES = [("meter", "food"), ("affordance", "Inn"), ("modifier", "hungry"), ("action", "NAP"), ("variable", "stock")]


@pytest.mark.parametrize(("kind", "name"), NAMES)
def test_every_spelling_of_a_name_is_renamed_and_can_be_renamed_back(tangle, kind, name):
    assert tables(load(refactor.rename(tangle, kind, name, AWKWARD))) == tables(load(tangle))

    there = refactor.rename(tangle, kind, name, "other")
    back = refactor.rename(there, kind, "other", name)

    assert load(there).hash != load(tangle).hash
    assert back.files["bars.yaml"] == tangle.files["bars.yaml"]
    assert back.files["training.yaml"] == tangle.files["training.yaml"]


def test_an_anchor_and_the_comment_in_an_expression_survive(tangle):
    renamed = refactor.rename(tangle, "meter", "food", "min")

    assert renamed.files["bars.yaml"] == tangle.files["bars.yaml"].replace(b"food", b"min")
    assert b'"min(min + min * 0.1, 1)  # food"' in renamed.files["global_actions.yaml"]
    assert b"min(fuel + fuel" in refactor.rename(renamed, "meter", "min", "fuel").files["global_actions.yaml"]


def test_an_address_that_cannot_hold_the_name_takes_the_index(tangle):
    renamed = refactor.rename(tangle, "affordance", "Inn", "St. Inn")

    assert "affordances.affordances.0.effect_pipeline.per_tick" in editing.raw_value(renamed, (*STAGES, 0, "overrides"))
    with pytest.raises(WorldloomError, match="address cannot hold"):
        refactor.rename(tangle, "modifier", "hungry", "very.hungry")


def test_an_inherited_file_becomes_the_packs_own_only_if_it_changes(tangle):
    assert refactor.rename(tangle, "meter", "mood", "joy").inherited == {"global_actions.yaml"}
    assert not refactor.rename(tangle, "meter", "food", "fuel").inherited
    assert not refactor.delete(tangle, "action", "NAP").inherited


@pytest.mark.parametrize(
    ("kind", "old", "new", "reason"),
    [
        ("meter", "food", " rest ", "another meter"),
        ("meter", "food", "stock", "a variable"),
        ("meter", "food", "hour", "standard variable"),
        ("meter", "food", " ", "cannot be empty"),
        ("meter", "fod", "fuel", 'did you mean "food"'),
        ("affordance", "Bed", "7", "as its id"),
        ("action", "NAP", "WAIT", "built in"),
    ],
)
def test_a_name_that_cannot_be_given_is_refused(tangle, kind, old, new, reason):
    with pytest.raises(WorldloomError, match=reason):
        refactor.rename(tangle, kind, old, new)


def test_nothing_is_renamed_while_a_file_cannot_be_searched(tangle):
    with pytest.raises(WorldloomError, match=r"mend cues\.yaml"):
        refactor.rename(tangle.with_file("cues.yaml", b"visual_cues: [food"), "meter", "food", "fuel")


@pytest.mark.parametrize(("kind", "name"), [*NAMES, ("meter", "rest"), ("meter", "mood"), ("affordance", "Bed")])
def test_a_deletion_leaves_a_pack_that_compiles(tangle, kind, name):
    assert name not in names_declared(load(refactor.delete(tangle, kind, name)).pack, kind)


def test_a_deleted_meter_takes_along_only_what_cannot_stand_without_it(tangle):
    pack = load(refactor.delete(tangle, "meter", "food")).pack

    assert [(bar.name, bar.index) for bar in pack.bars.bars] == [("rest", 1), ("mood", 0)]
    assert pack.cascades.execution_order == ["second"]
    assert (pack.reward.modifiers, pack.reward.extrinsic.apply_modifiers, pack.reward.shaping) == ({}, [], [])
    assert pack.global_actions.custom_actions[0].costs == {"rest": 0.1}
    assert pack.training.curriculum.stages[0].overrides == {
        "bars.bars.1.initial": "0.25",
        "bars.terminal_conditions.0.value": "0.125",
        "affordances.affordances.Inn.effect_pipeline.per_tick": [{"meter": "rest", "amount": "0.5"}],
        "substrate.grid.map": "..I\nB..\n",
    }


def test_the_uses_of_an_affordance_are_what_its_deletion_touches(tangle):
    assert [(use.path, use.is_removed) for use in refactor.affected_entries(tangle, "affordance", "Inn")] == [
        (("affordances", "affordances", 1, "capabilities", 0), True),
        (("substrate", "grid", "map"), False),
        (("substrate", "grid", "legend", "I"), True),
        (("training", "training", "enabled_actions", 2), True),
        ((*STAGES, 0, "overrides", "affordances.affordances.Inn.effect_pipeline.per_tick"), True),
        ((*STAGES, 0, "overrides", "substrate.grid.map"), False),
    ]


def test_deleting_an_entry_with_no_name_keeps_the_overrides_on_the_others(tangle):
    overrides = editing.raw_value(
        refactor.delete_at(tangle, ("bars", "terminal_conditions", 0)), (*STAGES, 0, "overrides")
    )

    assert "bars.terminal_conditions.0.value" in overrides


@pytest.mark.parametrize(("home", "to"), [("bars", 2), ("terminal_conditions", 1)])
def test_the_overrides_follow_entries_that_are_moved(tangle, home, to):
    def staged(source):
        bars = at_stage(load(source), 1).pack.bars
        return {bar.name: bar.initial for bar in bars.bars}, {end.meter: end.value for end in bars.terminal_conditions}

    moved = refactor.move(tangle, ("bars", home, 0), to)

    assert editing.raw_value(moved, ("bars", home, to)) == editing.raw_value(tangle, ("bars", home, 0))
    assert staged(moved) == staged(tangle)


def test_the_address_of_a_cascade_follows_its_name(tangle):
    named = refactor.relabel(tangle, ("cascades", "cascades", 0, "name"), "hunger")
    staged = editing.put(named, (*STAGES, 0, "overrides", "cascades.cascades.hunger.strength"), 0.25)

    assert tables(load(refactor.relabel(staged, ("cascades", "cascades", 0, "name"), "want"))) == tables(load(staged))


def test_deleting_the_only_income_allows_an_unfeasible_universe_and_says_so():
    village = read_pack("village")

    assert refactor.affected_entries(village, "affordance", "Workshop")[-1].path[-1] == "allow_unfeasible_universe"
    assert "UAC-VAL-002" in [
        warning.code for warning in load(refactor.delete(village, "affordance", "Workshop")).warnings
    ]


def test_the_last_meter_stays():
    with pytest.raises(WorldloomError, match="only meter"):
        refactor.delete(read_pack("first_steps"), "meter", "water")
