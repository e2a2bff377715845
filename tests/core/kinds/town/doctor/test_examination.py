from collections import deque

import numpy as np
import pytest
from hypothesis import given

from towns import drawn, place, town
from worldloom import WorldloomError
from worldloom.kinds.town.doctor import context, examination
from worldloom.kinds.town.doctor.balance import balance
from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval
from worldloom.kinds.town.doctor.examination import examine
from worldloom.kinds.town.doctor.numbers import number_at, numbers_in
from worldloom.universe import bundled_names, check, editing, load, read_pack
from worldloom.universe.overrides import apply_override

from ..simulation.random_packs import SEEDED, examples, random_pack

LANE = town(place("Well", water=0.25), meters={"water": 0.0625}, space=drawn("W...@", W="Well"))


def test_an_estimate_has_the_usual_interval_within_its_bounds():
    # The deviation is 2, so the error is 2 / sqrt(4) = 1.
    assert ConfidenceInterval.of([1, 5, 5, 5]) == ConfidenceInterval(4, pytest.approx(2.04), pytest.approx(5.96))
    assert ConfidenceInterval.of([1, 5, 5, 5], maximum=5).high == 5


def test_a_quick_answer_comes_first_and_progress_only_rises():
    steps = list(examine(LANE))
    quick = next(each for each in steps if each.scores)

    assert list(quick.scores) == ["random", "best_constant", "planner"]
    assert quick.progress <= 0.1
    assert (np.diff([each.progress for each in steps]) >= 0).all()
    assert [each.is_final for each in steps].count(True) == 1
    assert {who: score.survival.mean for who, score in steps[-1].scores.items() if who != "random"} == {
        "best_constant": 16,
        "planner": 100,
        "reward_planner": 100,
    }


def test_an_episode_to_watch_plays_again_as_it_was_scored():
    for score in deque(examine(load("first_steps")), 1)[0].scores.values():
        scenes = list(score.example.scenes())
        assert [scene.ending is None for scene in scenes] == [True] * len(score.example.actions) + [False]


def test_of_a_very_long_life_the_beginning_is_played(monkeypatch):
    monkeypatch.setattr(examination, "MAX_STEPS", 40)
    diagnosis = deque(examine(LANE), 1)[0]

    assert diagnosis.scores["planner"].survival.mean == 40
    assert diagnosis.notes == ("The lifespan is 100 steps, and only the first 40 are played.",)


def test_outliving_the_beginning_of_a_very_long_life_is_not_called_trivial(monkeypatch):
    monkeypatch.setattr(examination, "MAX_STEPS", 10)
    diagnosis = deque(examine(LANE), 1)[0]

    assert diagnosis.scores["random"].success_rate == 1
    assert "trivial" not in [finding.code for finding in diagnosis.findings]


def test_unseen_things_that_were_not_tried_are_named(monkeypatch):
    monkeypatch.setattr(context, "_MAX_PROBE_STEPS", 0)
    meters = {f"need{number}": 0.0625 for number in range(10)}
    blind = town(place("Well", need0=0.25), meters=meters, space=drawn("W...@", W="Well"), observe=["position"])

    assert "not tried: need8" in deque(examine(blind), 1)[0].notes[0]


def test_only_towns_are_examined():
    with pytest.raises(WorldloomError, match="examines towns"):
        examine(load("gym:CartPole-v1"))


@examples(6)
@given(random=SEEDED)
def test_any_town_can_be_examined(random):
    if universe := check(random_pack(random), ["training.curriculum.max_steps_per_episode=12"]).universe:
        diagnosis = deque(examine(universe), 1)[0]
        assert diagnosis.is_final
        assert all(list(each.example.scenes())[-1].ending and each.evidence for each in diagnosis.findings)


def test_balance_finds_where_the_well_stops_being_enough():
    number = number_at(LANE.source, "bars.bars.water.base_depletion")
    points = deque(balance(LANE.source, number, [0, 0.125, 0.25, -1]), 1)[0]

    assert [point.scores["planner"].survival.mean for point in points[:3]] == [100, 100, 4]
    assert [point.scores["best_constant"].survival.mean for point in points[:3]] == [100, 8, 4]
    assert (points[3].scores, bool(points[3].problem)) == ({}, True)


def test_a_number_is_spread_within_its_bounds_and_keeps_its_present_value():
    initial, lifespan = (
        number_at(LANE.source, key) for key in ("bars.bars.0.initial", "training.curriculum.max_steps_per_episode")
    )

    assert (initial.address, initial.default_range()) == ("bars.bars.water.initial", (0, 1))
    assert lifespan.sample_values(*lifespan.default_range(), 3) == [1, 100, 150, 300]
    with pytest.raises(WorldloomError, match="not a number that bears on"):
        number_at(LANE.source, "bars.bars.water.name")


@pytest.mark.parametrize("pack", bundled_names())
def test_the_address_of_every_number_sets_that_number(pack):
    source = read_pack(pack)
    for number in numbers_in(source)[::3]:
        assert apply_override(source, f"{number.address}=7").files == editing.put(source, number.path, 7).files
