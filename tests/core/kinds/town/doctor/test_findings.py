"""Each flaw has a town that shows it, and a repaired twin that comes out clean."""

from collections import deque

import pytest

from towns import drawn, gives, place, town
from worldloom.kinds.town.doctor.examination import examine
from worldloom.universe import load

WELL, THIRST = place("Well", water=0.5), {"water": 0.06}
LANE = drawn("W...@", W="Well")
WATER = {"type": "multiplicative", "bars": ["water"]}


def diagnose(universe):
    return deque(examine(universe), 1)[0]


def dry(flawed):
    return town(place("Well", water=0.03 if flawed else 0.5), meters=THIRST, space=LANE)


def penniless(flawed):
    well, job = place("Well", {"money": 0.2}, water=0.5), place("Job", money=0.002 if flawed else 0.2)
    return town(well, job, meters=THIRST | {"money": {"initial": 0.4}}, space=drawn("W@J", W="Well", J="Job"))


def mild(flawed):
    return town(WELL, meters={"water": 0.009 if flawed else 0.06}, space=LANE, reward={"extrinsic": WATER})


def restful(flawed):
    sip = {"name": "SIP", "effects": {"water": 0.06 if flawed else 0.01}}
    return town(WELL, meters=THIRST, space=LANE, actions=[sip], reward={"extrinsic": WATER})


def costly_to_live(flawed):
    return town(WELL, meters=THIRST, space=LANE, reward={"extrinsic": {"base_reward": -1 if flawed else 1}})


def bell(flawed):
    bonus = {"type": "completion_bonus", "affordance": "Bell", "weight": 3 if flawed else 0.1}
    return town(
        WELL, place("Bell"), meters=THIRST, space=drawn("WB..@", W="Well", B="Bell"), reward={"shaping": [bonus]}
    )


def two_needs(second, meters=None, picture="W.@.F", **keys):
    """Only joy, which the Fair gives, is paid."""
    reward = {"extrinsic": {"bar_bonuses": [{"bar": "joy", "scale": 1}]}}
    meters = THIRST | {"joy": 0.03} | (meters or {})
    return town(WELL, second, meters=meters, space=drawn(picture, W="Well", F="Fair"), **{"reward": reward} | keys)


def walled(flawed):
    return two_needs(place("Fair", joy=0.5), picture="W.@#F" if flawed else "W.@.F")


def dear(flawed):
    return two_needs(place("Fair", {"money": 0.6 if flawed else 0.1}, joy=0.5), {"money": {"initial": 0.5}})


def late(flawed):
    fair = place("Fair", joy=0.5, operating_hours=[22, 24] if flawed else [8, 24])
    seen = ["meters", "position", "hour"]
    return two_needs(fair, lifespan=20, enable_temporal_mechanics=True, observe=seen)


def brief(flawed):
    fair = place(
        "Fair",
        effect_pipeline={"on_completion": gives(joy=0.8)},
        duration_ticks=4,
        operating_hours=[10, 12 if flawed else 20],
        capabilities=[{"type": "multi_tick", "resumable": False}],
    )
    seen = ["meters", "position", "hour", "interaction_progress"]
    return two_needs(fair, enable_temporal_mechanics=True, observe=seen)


def gated(flawed):
    fair = place("Fair", joy=0.5, availability=[{"meter": "rank", "min": 0.8 if flawed else 0.4}])
    return two_needs(fair, {"rank": {"initial": 0.5}})


def pointless(flawed):
    return two_needs(place("Fair", joy=0.5), **{"reward": None} if flawed else {})


def brackish(flawed):
    well = place("Well", water=0.6, capabilities=[{"type": "cooldown", "cooldown_ticks": 8}])
    tap, space = place("Tap", water=-0.1 if flawed else 0.05), drawn("TW..@", W="Well", T="Tap")
    return town(well, tap, meters=THIRST, space=space, reward={"extrinsic": WATER})


def never_sad(flawed):
    cascade = {"source": "mood", "target": "water", "threshold": 0.3, "strength": 0.01}
    return town(WELL, meters=THIRST | {"mood": 0.001 if flawed else 0.009}, space=LANE, cascades=[cascade])


def never_rich(flawed):
    term = {"type": "efficiency_bonus", "bar": "gold", "threshold": 0.9 if flawed else 0.4, "weight": 0.1}
    return town(WELL, meters=THIRST | {"gold": {"initial": 0.5}}, space=LANE, reward={"shaping": [term]})


def pair(observe, space=None, **keys):
    space = space or drawn("W.@.O", W="Well", O="Oven")
    meters = {"water": 0.04, "food": 0.04}
    return town(WELL, place("Oven", food=0.5), meters=meters, lethal=[*meters], space=space, observe=observe, **keys)


def numb(flawed):
    return pair(["water", "position", *["food"] * (not flawed)])


def shuffled(flawed):
    space = {"type": "grid", "grid": {"width": 4, "height": 4}}
    return pair(["meters", "grid_encoding", *["affordance_offsets"] * (not flawed)], space)


def lost(flawed):
    return pair(["meters", *["position"] * (not flawed)])


def timeless(flawed):
    well, oven = place("Well", water=1.0, operating_hours=[0, 2]), place("Oven", food=1.0, operating_hours=[12, 14])
    meters, seen = {"water": 0.035, "food": 0.035}, ["meters", "position", *["hour"] * (not flawed)]
    space = drawn("W...@...O", W="Well", O="Oven")
    return town(well, oven, meters=meters, lethal=[*meters], space=space, observe=seen, enable_temporal_mechanics=True)


FLAWS = [
    (dry, "not-survived", "until water runs out", "base_depletion"),
    (penniless, "not-survived", "Well would restore it for 0.2, but money ends at", "base_depletion"),
    (mild, "trivial", "reaches the lifespan", "max_steps_per_episode"),
    (restful, "trivial", "Always SIP", "max_steps_per_episode"),
    (costly_to_live, "reward-hack", "while dying after 17 steps, not 100", "extrinsic"),
    (bell, "reward-hack", "by repeating Bell", "weight"),
    (walled, "unreachable", "Fair is walled off", "map"),
    (dear, "unreachable", "It costs 0.6, and money never rose above 0.5", "costs"),
    (late, "unreachable", "Fair is never open", "operating_hours"),
    (brief, "unreachable", "A use takes 4 steps, and it stays open for 2", "operating_hours"),
    (gated, "unreachable", "It needs rank to be at least 0.8", "availability"),
    (pointless, "unused", "It mainly raises joy, which the planner does without", "Fair"),
    (brackish, "unused", "Tap is never worth using", "Tap"),
    (never_sad, "inert", "mood never fell below 0.9", "threshold"),
    (never_rich, "inert", '"efficiency_bonus" never pays', "efficiency_bonus"),
    (numb, "hidden-state", "relies on food", "food"),
    (shuffled, "hidden-state", "where each affordance is", "exposed_observations"),
    (lost, "hidden-state", "its own position", "exposed_observations"),
    (timeless, "hidden-state", "the hour", "exposed_observations"),
]


@pytest.mark.parametrize(("make", "code", "words", "on_its_line"), FLAWS, ids=[each[0].__name__ for each in FLAWS])
def test_a_flaw_is_found_and_its_repaired_twin_is_clean(make, code, words, on_its_line):
    flawed = make(True)
    found = [each for each in diagnose(flawed).findings if each.code == code]

    assert len(found) == 1
    assert words in " ".join([found[0].message, *found[0].evidence])
    assert on_its_line in flawed.source.files[found[0].file].decode().splitlines()[found[0].line - 1]
    assert list(found[0].example.scenes())[-1].ending is not None
    assert [each.message for each in diagnose(make(False)).findings] == []


@pytest.mark.parametrize("cells", [12, 30])
def test_a_town_that_kills_the_planner_in_some_layouts_is_not_survived_and_the_share_is_given(cells):
    far_from_water = town(WELL, meters={"water": 0.2}, space=drawn("W" + "." * cells, W="Well"), lifespan=60)
    diagnosis = diagnose(far_from_water)
    deaths = 1 - diagnosis.scores["planner"].success_rate

    (finding,) = [each for each in diagnosis.findings if each.code == "not-survived"]
    assert 0.3 < deaths < 0.9
    assert f"dies in {deaths:.0%} of its episodes" in finding.message


@pytest.mark.parametrize("make", [numb, shuffled, lost, timeless])
def test_the_field_that_is_offered_cures_the_finding(make):
    (finding,) = diagnose(make(True)).findings

    assert diagnose(load(finding.remedy.source)).findings == ()


def test_the_budget_of_a_meter_adds_up():
    """It walks 4 steps and then drinks 0.03 a step, against a loss of 0.06: 0.76 lasts 26 steps more."""
    (finding,) = diagnose(dry(True)).findings

    assert "the best lives about 30," in finding.message
    assert "water goes from 1.00 to 0.00" in finding.evidence[2]
    assert "gains 0.026 (Well 0.026)" in finding.evidence[2]


def test_the_starter_is_clean_and_the_loophole_is_not():
    assert diagnose(load("village")).findings == ()
    assert [each.code for each in diagnose(load("loophole")).findings] == ["reward-hack"]
