import random

import pytest

from towns import BUNDLED_TOWNS
from worldloom.errors import WorldloomError
from worldloom.universe import check, read_pack
from worldloom_studio.models.design.reward.summaries import INTRINSIC_STRATEGIES
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.reward import modifiers, summaries, terms
from worldloom_studio.models.workspace.document import Document


def bounds(document, name="low_energy"):
    return [(each.min, each.max) for _, each in modifiers.sorted_ranges(document.draft.pack.reward.modifiers[name])]


def try_every_kind(document):
    def codes():
        report = check(document.source)
        assert report.universe, report.diagnostics
        assert len(summaries.term_titles(report.universe)) == len(report.universe.reward_terms)
        return {(problem.code, problem.message) for problem in report.diagnostics}

    before = codes()
    for kind in terms.SHAPING_TERMS:
        if not terms.missing_requirement(document.draft.pack, kind):
            terms.add_term(document, kind)
    modifiers.add_modifier(document)
    terms.set_formula(document, "polynomial")
    assert codes() <= before


@pytest.mark.parametrize("name", BUNDLED_TOWNS)
def test_every_term_starts_valid_in_every_bundled_town(name):
    try_every_kind(Document(read_pack(name)))


def test_every_term_starts_valid_in_a_pack_of_townlets(townlet):
    try_every_kind(Document(read_pack(townlet / "configs" / "L3_temporal_mechanics")))


def test_the_menus_offer_every_type_of_the_schema():
    schema = summaries.Reward.model_json_schema()
    assert set(terms.FORMULAS) == set(schema["$defs"]["Extrinsic"]["properties"]["type"]["enum"])
    assert set(INTRINSIC_STRATEGIES) == set(schema["$defs"]["Intrinsic"]["properties"]["strategy"]["enum"])
    assert set(terms.SHAPING_TERMS) == set(schema["properties"]["shaping"]["items"]["discriminator"]["mapping"])


def test_each_formula_keeps_the_meters_and_leaves_no_ignored_key():
    document, sentences = Document(read_pack("village")), {}
    for kind in terms.FORMULAS:
        terms.set_formula(document, kind)
        assert not check(document.source).diagnostics
        sentences[kind] = summaries.extrinsic_summary(document.draft.pack.reward.extrinsic).description

    assert sentences["aggregation"] == "Each step alive pays the lowest of energy, food and health."
    assert sentences["multiplicative"] == "Each step alive pays energy × food × health."
    assert sentences["weighted_sum"] == "Each step alive pays 0.333 × energy + 0.333 × food + 0.333 × health."
    assert len(document.history.done) == len(terms.FORMULAS)


def test_a_term_that_could_never_pay_is_refused(write_pack):
    with pytest.raises(WorldloomError, match="Keep level needs two meters"):
        terms.add_term(Document(read_pack(write_pack())), "balance_bonus")


def test_ranges_that_are_written_out_of_order_are_counted_from_the_lowest(write_pack):
    ranges = [{"min": 0.5, "max": 1, "multiplier": 1}, {"min": 0, "max": 0.5, "multiplier": 0}]
    reward = {"modifiers": {"low_energy": {"bar": "energy", "ranges": ranges}}}
    document = Document(read_pack(write_pack(drive_as_code={"drive_as_code": reward})))

    modifiers.move_boundary(document, "low_energy", 0, 5)
    assert bounds(document) == [(0, 0.99), (0.99, 1)]
    modifiers.split_range(document, "low_energy", 0, 0.2)
    modifiers.remove_range(document, "low_energy", 2)
    assert bounds(document) == [(0, 0.2), (0.2, 1)]


def test_ranges_tile_after_any_edits():
    document, chance = Document(read_pack("village")), random.Random(0)
    modifiers.add_modifier(document, "energy")
    for _ in range(60):
        ranges = bounds(document)
        number = chance.randrange(len(ranges))
        if number + 1 < len(ranges) and chance.random() < 0.6:
            modifiers.move_boundary(document, "low_energy", number, chance.uniform(-0.2, 1.2))
        elif len(ranges) > 2 and chance.random() < 0.4:
            modifiers.remove_range(document, "low_energy", number)
        elif ranges[number][1] - ranges[number][0] > 0.03:
            modifiers.split_range(document, "low_energy", number)
        lows, highs = zip(*bounds(document), strict=True)
        assert (*lows, 1) == (0, *highs)


def test_a_stage_goes_on_overriding_the_same_term_when_terms_are_moved_and_removed():
    document, address = Document(read_pack("village")), "drive_as_code.drive_as_code.shaping.{}.weight".format
    for kind in ("completion_bonus", "efficiency_bonus", "crisis_avoidance"):
        terms.add_term(document, kind)
    document.put(("training", "curriculum", "stages"), [{"name": "easy", "overrides": {address(1): 2}}])

    def addresses():
        assert check(document.source).universe
        return list(document.draft.pack.training.curriculum.stages[0].overrides)

    terms.move_term(document, 1, 2)
    assert addresses() == [address(2)]
    terms.remove_term(document, 0)
    assert addresses() == [address(1)]
    terms.remove_term(document, 1)
    assert addresses() == []


def test_a_savings_term_is_about_the_currency_under_any_name():
    document = Document(read_pack("village"))
    entries.rename(document, (*entries.METERS, 3), "gold")
    entries.add_meter(document)
    terms.add_term(document, "economic_efficiency")

    assert document.draft.pack.reward.shaping[0].money_bar == "gold"
