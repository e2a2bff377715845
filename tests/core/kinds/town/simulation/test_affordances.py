"""Using affordances, with the clock off and on, and each capability."""

import numpy as np
import pytest

from worldloom.worlds import open_world

from .scripted_episode import drawn, field, grid, place

USE = "INTERACT"
ONE_EACH = {"interaction": "per_affordance"}
HOME = {"space": grid(start=[0, 0]), "clock": True}


def bed(*capabilities, **keys):
    """Three ticks of 1/16, and 1/4 for finishing."""
    usual = {"ticks": 3, "per_tick": {"energy": 0.0625}, "on_completion": {"energy": 0.25}, "position": [0, 0]}
    return place("Bed", *capabilities, **usual | keys)


def sixteenths(values):
    return [16 * value for value in values]


@pytest.mark.parametrize(
    ("keys", "gain"),
    [
        ({"interaction_type": "dual"}, 3 * 1 + 4),
        ({"interaction_type": "multi_tick"}, 3 * 1 + 4),
        ({"interaction_type": "instant"}, 0),
        ({"interaction_type": "continuous"}, 0),
        ({"ticks": 0}, 0 * 1 + 4),
        ({"interaction_type": "dual", "on_start": {"energy": 0.125}}, 2),
    ],
)
def test_with_the_clock_off_a_use_is_one_step_at_any_hour(live, keys, gain):
    assert sixteenths(live(bed(operating_hours=[9, 17], **keys)).trace("energy", USE)) == [gain]


def test_with_the_clock_on_a_use_takes_its_ticks_and_then_begins_anew(live):
    life = live(bed(on_start={"energy": 0.125}), clock=True)
    assert sixteenths(life.trace("energy", *[USE] * 4)) == [2 + 1, 4, 5 + 4, 9 + 2 + 1]
    assert life.sees("interaction_progress") == pytest.approx([0.1])


@pytest.mark.parametrize(
    ("clock", "kind", "left"), [(False, "dual", 0.5), (True, "dual", 0.875), (True, "instant", 0.5)]
)
def test_the_clock_and_the_type_choose_the_list_of_costs(live, clock, kind, left):
    inn = place("Inn", interaction_type=kind, costs={"money": 0.5}, costs_per_tick={"money": 0.125})
    assert live(inn, meters={"money": 1}, clock=clock).trace("money", USE) == [left]


def test_only_money_must_be_in_hand_and_the_mask_does_not_look_at_it(live):
    inn = place("Inn", costs={"money": 0.25, "energy": 0.75}, on_start={"joy": 0.25})
    life = live(inn, meters={"money": 0.5, "energy": 0.5, "joy": 0})
    assert life.trace("joy", USE, USE, USE) == [0.25, 0.5, 0.5]
    assert USE in life.allowed


@pytest.mark.parametrize(("between", "left"), [({}, 0.25), ({"energy": 0}, 0.5)])
def test_a_cost_overdraws_a_meter_until_something_clips_it(live, between, left):
    places = (
        place("Mill", costs={"energy": 0.5}),
        place("Road", on_start=between),
        place("Inn", on_start={"energy": 0.5}),
    )
    assert live(*places, meters={"energy": 0.25}).trace("energy", USE) == [left]


@pytest.mark.parametrize(
    ("hours", "open_at"),
    [([9, 12], [9, 10, 11]), ([22, 26], [0, 1, 22, 23]), ([22, 2], [0, 1, 22, 23]), ([4, 28], list(range(24)))],
)
def test_opening_hours(live, hours, open_at):
    life, offered, served = (
        live(bed(ticks=1, operating_hours=hours, on_completion={}, per_tick={"energy": 0.01}), clock=True),
        [],
        [],
    )
    for hour in range(24):
        offered += [hour] * (USE in life.allowed)
        served += [hour] * (life.meters["energy"] < life.do(USE).meters["energy"])
    assert offered == served == open_at


@pytest.mark.parametrize(
    ("interruption", "progress"), [(["WAIT"], 2), (["HUM"], 2), (["UP"], 2), (["DOWN", "UP"], 1)], ids=str
)
def test_only_walking_away_loses_progress(live, interruption, progress):
    life = live(bed(), actions=[{"name": "HUM"}], **HOME).do(USE, *interruption, USE)
    assert life.sees("interaction_progress") == pytest.approx([progress / 10])


def test_leaving_early_gives_on_early_exit_and_finishing_does_not(live):
    life = live(bed(on_early_exit={"energy": -0.125}), meters={"energy": 0.25}, **HOME)
    assert sixteenths(life.trace("energy", USE, "DOWN", "UP", USE, USE, USE, "DOWN")) == [5, 3, 3, 4, 5, 10, 10]


def test_a_use_that_is_not_resumable_is_lost_by_any_pause(live):
    life = live(bed({"type": "multi_tick", "resumable": False}), **HOME)
    assert life.trace("interaction_progress", USE, USE, "WAIT", USE) == pytest.approx([0.1, 0.2, 0, 0.1])


def test_a_use_without_early_exit_takes_every_step_until_it_ends(live):
    life = live(bed({"type": "multi_tick", "early_exit_allowed": False}), **HOME).do(USE)
    assert life.allowed == [USE]
    assert sixteenths(life.trace("energy", "DOWN", "WAIT")) == [2, 7]
    assert (life.position, life.allowed) == ([0, 0], ["DOWN", "RIGHT", USE, "WAIT"])


@pytest.mark.parametrize("keys", [{"operating_hours": [0, 1]}, {"costs_per_tick": {"money": 0.5}}], ids=str)
def test_it_lets_the_agent_go_when_it_cannot_go_on(live, keys):
    life = live(
        bed({"type": "multi_tick", "early_exit_allowed": False}, **keys), meters={"energy": 0, "money": 0.75}, **HOME
    )
    assert life.do(USE, "DOWN").position == [0, 1]


def test_a_cooldown_closes_the_affordance_for_its_ticks(live):
    life = live(place("Well", {"type": "cooldown", "cooldown_ticks": 2}, on_start={"energy": 0.0625}))
    assert [USE in life.do(USE).allowed for _ in range(4)] == [False, False, True, False]
    assert life.meters["energy"] == 2 / 16
    assert USE in life.reset().allowed


@pytest.mark.parametrize(("scope", "uses"), [("agent", 1), ("global", 1), ("place", 2)])
def test_a_cooldown_rests_every_copy_unless_its_scope_is_the_place(live, scope, uses):
    well = place("Well", {"type": "cooldown", "cooldown_ticks": 9, "scope": scope}, on_start={"energy": 0.25})
    life = live(well, space=drawn("@ww", w="Well")).do("RIGHT", USE, "RIGHT", USE)
    assert life.meters["energy"] == uses * 0.25


GATE = {"meter": "energy", "min": 0.25, "max": 0.5}


@pytest.mark.parametrize("keys", [{"capabilities": [{"type": "meter_gated"} | GATE]}, {"availability": [GATE]}])
@pytest.mark.parametrize(("energy", "admitted"), [(0.25, False), (0.375, True), (0.625, True), (0.75, False)])
def test_a_gate_includes_its_bounds_and_is_tested_after_the_interaction_cost(live, keys, energy, admitted):
    meters = {"energy": {"initial": energy, "base_interaction_cost": 0.125}, "joy": 0}
    life = live(place("Gym", on_start={"joy": 1}, **keys), meters=meters)
    assert (USE in life.allowed) == admitted == life.do(USE).meters["joy"]


def test_a_gate_does_not_stop_a_use_that_has_begun(live):
    life = live(bed({"type": "meter_gated", "meter": "energy", "max": 0}), clock=True)
    assert sixteenths(life.trace("energy", *[USE] * 4)) == [1, 2, 7, 7]


def test_skill_scales_the_effects_but_not_the_costs(live):
    scaling = {"type": "skill_scaling", "skill": "craft", "base_multiplier": 1, "max_multiplier": 3}
    forge = place("Forge", scaling, on_start={"money": 0.25}, costs={"energy": 0.25})
    life = live(forge, meters={"craft": 0.25, "money": 0, "energy": 1}).do(USE)
    assert life.meters == {"craft": 0.25, "money": 0.25 * (1 + 2 * 0.25), "energy": 0.75}


def test_a_chancy_use_succeeds_as_often_as_it_says_and_always_charges(live):
    chance = {"type": "probabilistic", "success_probability": 0.3}
    dice = place("Dice", chance, on_completion={"won": 1}, on_failure={"lost": 1}, costs={"energy": 1})
    world = open_world(live(dice, meters={"won": 0, "lost": 0, "energy": 1}).universe, 10_000)
    world.step(np.zeros(10_000, np.int64))
    meters = world.describe()["meters"]
    assert meters["won"].mean() == pytest.approx(0.3, abs=0.015)  # three standard errors
    assert (meters["won"] + meters["lost"] == 1).all()
    assert not meters["energy"].any()


def test_a_prerequisite_must_have_been_completed_in_this_episode(live):
    job = place("Job", {"type": "prerequisite", "required_affordances": ["School"]})
    life = live(place("School", ticks=2), job, clock=True, environment=ONE_EACH)
    assert ["USE_Job" in life.do(action).allowed for action in ("USE_School", "USE_School", "WAIT")] == [
        False,
        True,
        True,
    ]
    assert "USE_Job" not in life.reset().allowed


def test_modes_add_to_a_use_that_is_completed_in_their_hours(live):
    modes = {"dawn": {"hours": [3, 5], "effects": {"energy": 0.25}}, "always": {"effects": {"energy": 0.0625}}}
    life = live(place("Cafe", ticks=2, modes=modes), clock=True)
    assert sixteenths(life.trace("energy", *[USE] * 6)) == [0, 1, 1, 1 + 1 + 4, 6, 7]


@pytest.mark.parametrize(
    ("interaction", "action", "gain"), [("all", USE, 1 + 2), ("nearest", USE, 2), ("per_affordance", "USE_Far", 1)]
)
def test_the_pack_chooses_what_is_used_when_several_are_in_reach(live, interaction, action, gain):
    places = [
        place(name, position=[x], on_start={"energy": amount / 16})
        for name, x, amount in [("Far", 4, 1), ("Near", 5.5, 2), ("Beyond", 6.5, 4)]
    ]
    life = live(*places, space=field((0, 10), start=[5]), environment={"interaction": interaction})
    assert sixteenths(life.trace("energy", action)) == [gain]


def test_overlapping_affordances_keep_resetting_each_others_progress(live):
    life = live(bed(), place("Inn", ticks=3), clock=True)
    assert sixteenths(life.trace("energy", *[USE] * 4)) == [1, 2, 3, 4]


def test_overlapping_copies_count_once(live):
    assert live(place("Well", copies=3, on_start={"energy": 0.25})).trace("energy", USE) == [0.25]


def test_with_the_clock_on_an_unknown_type_takes_one_tick(live):
    assert sixteenths(live(bed(interaction_type="continuous"), clock=True).trace("energy", USE)) == [1 + 4]


def test_with_the_clock_on_a_use_of_no_ticks_never_ends(live):
    life = live(bed(ticks=0), clock=True)
    assert sixteenths(life.trace("energy", *[USE] * 12)) == list(range(1, 13))
    assert life.observation in life.env.observation_space


@pytest.mark.parametrize("lengths", [(1, 2), (2, 1)])
def test_the_longer_of_two_cooldowns_counts(live, lengths):
    life = live(bed(*({"type": "cooldown", "cooldown_ticks": ticks} for ticks in lengths)))
    assert sixteenths(life.trace("energy", *[USE] * 4)) == [7, 7, 7, 14]


def test_a_gate_may_reach_past_a_full_meter(live):
    gated = bed({"type": "meter_gated", "meter": "energy", "min": 0.25, "max": 100})
    assert [USE in live(gated, meters={"energy": energy}).allowed for energy in (0, 1)] == [False, True]


@pytest.mark.parametrize(("money", "energy"), [(0.25, 0), (0.5, 0.125)])
def test_nearest_does_not_pass_over_what_the_agent_cannot_afford(live, money, energy):
    inn = place("Inn", position=[0], costs={"money": 0.5}, on_start={"energy": 0.125})
    settings = {"space": field((0, 5), start=[0]), "environment": {"interaction": "nearest"}}
    life = live(inn, bed(position=[1]), meters={"energy": 0, "money": money}, **settings)
    assert life.trace("energy", USE) == [energy]
