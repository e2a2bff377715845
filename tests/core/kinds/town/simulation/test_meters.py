"""How meters fall, drain each other, kill, and show as cues."""

import pytest

from worldloom.worlds import open_world

from .scripted_episode import grid, place


@pytest.mark.parametrize(
    ("action", "loss"), [("WAIT", 1), ("RIGHT", 1 + 2), ("LEFT", 1 + 2), ("INTERACT", 1 + 4), ("HOP", 1)]
)
def test_each_kind_of_action_pays_its_own_cost_even_when_it_achieves_nothing(live, action, loss):
    energy = {"base_depletion": 1 / 16, "base_move_depletion": 2 / 16, "base_interaction_cost": 4 / 16}
    life = live(meters={"energy": energy}, space=grid(start=[0, 0]), actions=[{"name": "HOP", "delta": [1, 0]}])
    assert life.trace("energy", action) == [1 - loss / 16]


def test_difficulty_scales_depletion_but_not_modulations(live):
    modulation = {"source": "fit", "target": "health", "baseline_depletion": 0.125, "base_multiplier": 0.5, "range": 2}
    meters = {"fit": {"base_depletion": 0.5}, "health": 1}
    life = live(meters=meters, cascades={"modulations": [modulation]}, options={"difficulty": 0.5}).do("WAIT")
    assert life.meters == {"fit": 0.75, "health": 1 - 0.125 * (0.5 + 2 * 0.25)}


CHAIN = [
    {"source": "b", "target": "c", "threshold": 0.5, "strength": 0.5, "category": "late"},
    {"source": "a", "target": "b", "threshold": 0.5, "strength": 0.5, "category": "early"},
]


@pytest.mark.parametrize(
    ("keys", "b", "c"),
    [
        ({}, 0.25, 1),
        ({"execution_order": ["late", "early"]}, 0.25, 1),
        ({"execution_order": ["early", "late"]}, 0.25, 1 - 0.5 * 0.5),
        ({"execution_order": ["late"]}, 0.5, 1),
        ({"execution_order": ["early", "late"], "math_type": "multiplier"}, 0.5 - 0.25 * 0.5, 1 - 0.5 * 0.25 * 1),
    ],
)
def test_cascades_fire_in_the_order_given_and_each_sees_the_last(live, keys, b, c):
    life = live(meters={"a": 0.25, "b": 0.5, "c": 1}, cascades={"cascades": CHAIN} | keys)
    assert life.do("WAIT").meters == {"a": 0.25, "b": b, "c": c}


def test_within_a_category_cascades_go_by_the_index_of_their_target(live):
    cascades = {"cascades": [cascade | {"category": "all"} for cascade in CHAIN], "execution_order": ["all"]}
    assert live(meters={"a": 0.25, "b": 0.5, "c": 1}, cascades=cascades).trace("c", "WAIT") == [0.75]


@pytest.mark.parametrize(
    ("operator", "last_step"), [("<=", 2), ("<", 3), ("==", 2), (">=", 1), (">", 1)], ids=["le", "lt", "eq", "ge", "gt"]
)
def test_death_comes_on_the_first_step_that_ends_with_its_condition_true(live, operator, last_step):
    life = live(
        meters={"food": {"base_depletion": 0.25}}, deaths=[{"meter": "food", "operator": operator, "value": 0.5}]
    )
    assert [life.do("WAIT").terminated for _ in range(4)] == [step >= last_step for step in (1, 2, 3, 4)]
    assert life.allowed == []


def test_an_empty_meter_neither_kills_nor_masks_unless_a_condition_says_so(live):
    life = live(meters={"energy": 0, "health": 0}).do("WAIT")
    assert (life.terminated, life.allowed) == (False, ["WAIT"])


def test_a_meter_that_is_refilled_within_the_step_does_not_kill(live):
    meters = {"energy": {"initial": 0.25, "base_interaction_cost": 0.5}}
    life = live(place("Bed", on_start={"energy": 0.125}), meters=meters, deaths=[{"meter": "energy"}]).do("INTERACT")
    assert (life.meters["energy"], life.terminated) == (0.125, False)


def test_arithmetic_is_32_bit(live):
    """In 64 bits, 0.3 - 0.1 - 0.1 falls short of 0.1."""
    inn = place("Inn", costs={"money": 0.1}, on_start={"joy": 0.25})
    assert live(inn, meters={"money": 0.3, "joy": 0}).trace("joy", *["INTERACT"] * 4) == [0.25, 0.5, 0.75, 0.75]


def low(meter):
    return {"meter": meter, "operator": "<", "threshold": 0.5}


CUES = {
    "simple_cues": [{"cue_id": "tired", "name": "Yawning", "condition": low("rest")}],
    "compound_cues": [
        {"cue_id": "spent", "logic": "all_of", "conditions": [low("rest"), low("food")]},
        {"cue_id": "off", "logic": "any_of", "conditions": [low("rest"), low("food")]},
    ],
    "visual_cues": {"food": [{"range": [0, 0.5], "label": "thin"}, {"range": [0.5, 1], "label": "plump"}]},
}


@pytest.mark.parametrize(
    ("rest", "food", "observed", "shown"),
    [
        (1, 1, [0, 0, 0], ("plump",)),
        (0, 0.5, [1, 0, 1], ("Yawning", "off", "plump")),
        (0, 0, [1, 1, 1], ("spent", "Yawning", "off", "thin")),
    ],
)
def test_cues_are_observed_in_file_order_and_shown_most_specific_first(live, rest, food, observed, shown):
    life = live(meters={"rest": rest, "food": food}, cues=CUES, observe=["cues"])
    assert life.sees("cues") == observed
    assert open_world(life.universe).scene().stage.cues == shown
