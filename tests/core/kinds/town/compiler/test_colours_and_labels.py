"""The colours and labels that a compiled town gives its meters, affordances and actions."""

import pytest

from worldloom.universe import load


def test_an_affordance_takes_the_colour_of_the_meter_it_raises_most_or_a_spare_one(write_pack):
    gains = [{"meter": "energy", "amount": 0.1}, {"meter": "mood", "amount": 0.2}]
    affordances = [
        {"name": "Cafe", "effect_pipeline": {"on_start": gains}},
        {"name": "Park", "color": "#123456", "effect_pipeline": {"on_start": gains}},
        {"name": "Door"},
        {"name": "Flag"},
    ]
    bars = {"bars": [{"name": "energy"}, {"name": "mood"}]}
    town = load(write_pack(bars=bars, affordances={"affordances": affordances}))
    energy, mood = (meter.color for meter in town.meters)
    cafe, park, door, flag = (affordance.color for affordance in town.affordances)
    assert (cafe, park) == (mood, "#123456")
    assert len({energy, mood, door, flag}) == 4


FLOORS = {"type": "grid", "grid": {"width": 3, "height": 3, "depth": 2}}
LINE = {"type": "continuous", "continuous": {"bounds": [[0, 5]], "movement_delta": 1, "interaction_radius": 1}}
HYPERCUBE = {"type": "gridnd", "gridnd": {"dimension_sizes": [2, 2, 2, 2]}}


@pytest.mark.parametrize(
    ("substrate", "labels", "expected"),
    [
        (FLOORS, {"preset": "cardinal"}, "NORTH SOUTH WEST EAST ASCEND DESCEND INTERACT WAIT"),
        (LINE, {"action_labels": {"preset": "6dof"}}, "SWAY_LEFT SWAY_RIGHT INTERACT WAIT"),
        (LINE, {"custom": {1: "Onward", 4: "Use"}}, "LEFT Onward Use WAIT"),
        (HYPERCUBE, {"custom": {1: "Ana"}}, "D0_NEG Ana D1_NEG D1_POS D2_NEG D2_POS D3_NEG D3_POS INTERACT WAIT"),
    ],
)
def test_labels_follow_the_actions(write_pack, substrate, labels, expected):
    pack = write_pack(substrate=substrate, action_labels=labels, affordances={"affordances": []})
    assert load(pack).action_labels == tuple(expected.split())
