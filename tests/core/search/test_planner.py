from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import worldloom.search.planner
from towns import drawn, gives, place, town
from worldloom import WorldloomError
from worldloom.search.planner import Planner, tuned
from worldloom.search.planner.options import NEVER, opening_table
from worldloom.universe import bundled_names, check, load
from worldloom.worlds import open_world

from ..kinds.town.simulation.random_packs import SEEDED, examples, random_pack

WELL = place("Well", water=0.5)
THIRST = {"water": 0.04}
FIELD = {"type": "grid", "grid": {"width": 5, "height": 5}}


def live(planner, episodes=8):
    """The lengths and returns of episodes in which every action is checked against the mask."""
    world = open_world(planner.town, episodes, seed=5)
    alive, lengths, returns = np.ones(episodes, bool), np.zeros(episodes), np.zeros(episodes)
    while alive.any():
        actions = planner.act(world)
        allowed = world.action_masks[np.arange(episodes), actions] | ~world.action_masks.any(axis=1)
        assert allowed[alive].all()
        outcome = world.step(actions)
        lengths, returns = lengths + alive, returns + outcome.rewards * alive
        alive &= ~(outcome.terminated | outcome.truncated)
    return lengths, returns


def box(axes, **keys):
    kind = "continuous" if axes <= 3 else "continuousnd"
    block = {"dimensions": axes, "bounds": [[0, 3]] * axes, "movement_delta": 0.5, "interaction_radius": 0.8}
    return {"type": kind, "continuous": block | {"distance_metric": "euclidean"} | keys}


SPACES = {
    "grid": FIELD,
    "wrapping grid": {"type": "grid", "grid": {"width": 16, "height": 3, "boundary": "wrap"}},
    "grid too large to chart": {"type": "grid", "grid": {"width": 17, "height": 17, "depth": 17, "topology": "cubic"}},
    "4-D grid": {"type": "gridnd", "gridnd": {"dimension_sizes": [3, 3, 3, 3]}},
    "line": box(1),
    "plane with a fan of moves": box(2, action_discretization={"num_directions": 8, "num_magnitudes": 3}),
    "4-D space": box(4),
    "aspatial": {"type": "aspatial"},
}


@pytest.mark.parametrize("space", SPACES)
def test_it_finds_water_in_every_kind_of_space(space):
    meters = {"water": 0.015 if "large" in space else 0.04}
    planner = Planner(town(WELL, meters=meters, space=SPACES[space], observe=["meters"]), effort=0)

    assert live(planner)[0].tolist() == [100] * 8


PUZZLES = {
    "walls": lambda: town(WELL, meters={"water": 0.06}, space=drawn("@#..W .#.## .....", W="Well")),
    "a jump over a wall": lambda: town(
        WELL, meters=THIRST, space=drawn("@.#.W", W="Well"), actions=[{"name": "LEAP", "delta": [2, 0]}]
    ),
    "moves one way round a ring": lambda: town(
        place("Well", None, [1, 0], water=0.5),
        meters=THIRST,
        space={"type": "grid", "grid": {"width": 9, "height": 1, "boundary": "wrap", "start": [[2, 0]]}},
        enabled=["RIGHT", "INTERACT"],
    ),
    "a price and a job": lambda: town(
        place("Well", {"money": 0.3}, water=0.6),
        place("Job", money=0.1),
        meters=THIRST | {"money": {"initial": 0}},
        space=drawn("W@.J", W="Well", J="Job"),
    ),
    "short hours and a long use": lambda: town(
        place("Well", effect_pipeline={"on_completion": gives(water=1)}, duration_ticks=4, operating_hours=[10, 14]),
        place("Puddle", water=0.01),
        meters=THIRST,
        space=drawn("W....@P", W="Well", P="Puddle"),
        enable_temporal_mechanics=True,
    ),
    "a chain of prerequisites": lambda: town(
        place("Rope"),
        place("Pail", capabilities=[{"type": "prerequisite", "required_affordances": ["Rope"]}]),
        place("Well", water=0.5, capabilities=[{"type": "prerequisite", "required_affordances": ["Pail"]}]),
        meters=THIRST,
        space=drawn("P.@.R ..W..", W="Well", R="Rope", P="Pail"),
    ),
    "cooldowns": lambda: town(
        place("Well", water=0.4, capabilities=[{"type": "cooldown", "cooldown_ticks": 22, "scope": "place"}]),
        meters=THIRST,
        space=drawn("W.@.W ..W..", W="Well"),
    ),
    "a meter that kills at either end": lambda: town(
        place("Fire", heat=0.3),
        meters={"heat": {"initial": 0.5, "base_depletion": 0.03}},
        lethal=[{"meter": "heat", "value": 0.2}, {"meter": "heat", "operator": ">=", "value": 0.8}],
        space=FIELD,
    ),
    "a cure that poisons": lambda: town(
        place("Well", water=0.5, poison=0.2),
        place("Herbs", poison=-0.3),
        meters=THIRST | {"poison": {"initial": 0}},
        lethal=["water", {"meter": "poison", "operator": ">=", "value": 0.5}],
        space=drawn("W.@.H", W="Well", H="Herbs"),
    ),
    "a cascade two steps from death": lambda: town(
        place("Garden", calm=0.5),
        meters={"life": 0, "sleep": 0, "calm": 0.05},
        cascades=[
            {"source": "calm", "target": "sleep", "threshold": 0.5, "strength": 0.1},
            {"source": "sleep", "target": "life", "threshold": 0.5, "strength": 0.1},
        ],
        space=FIELD,
    ),
    "a stock that actions write": lambda: town(
        place("Stone"),
        meters=THIRST,
        variables=[{"id": "pail", "type": "scalar", "default": 0}],
        actions=[
            {"name": "FILL", "writes": [{"variable_id": "pail", "expression": "pail + 0.1"}]},
            {
                "name": "DRINK",
                "writes": [
                    {"variable_id": "water", "expression": "water + pail"},
                    {"variable_id": "pail", "expression": "0"},
                ],
            },
        ],
        space=FIELD,
    ),
    "chance": lambda: town(
        place(
            "Well",
            effect_pipeline={"on_completion": gives(water=0.5), "on_failure": gives(water=-0.02)},
            capabilities=[{"type": "probabilistic", "success_probability": 0.6}],
        ),
        meters=THIRST,
        space=FIELD,
    ),
}


@pytest.mark.parametrize("puzzle", PUZZLES)
def test_it_survives(puzzle):
    assert live(tuned(PUZZLES[puzzle]()))[0].tolist() == [100] * 8


def test_it_survives_the_benchmark_town(townlet):
    assert live(tuned(load(townlet / "benchmark")), 64)[0].mean() >= 490


def test_looking_ahead_rescues_a_routine_that_dies():
    guess = Planner(PUZZLES["a cure that poisons"](), effort=0)
    careless = guess.parameter_space.ignore_meter(guess.parameters, 1)
    careless[guess.parameter_space.preferences] = [0, -8, 0]  # it dislikes the herbs

    assert live(guess.with_parameters(careless), 1)[0] < 100
    assert live(guess.with_parameters(careless, effort=1000), 1)[0] == 100


def test_for_reward_it_does_what_pays_and_for_survival_it_does_not():
    bonus = {"type": "completion_bonus", "affordance": "Bell", "weight": 1}
    reward = {"extrinsic": {"base_reward": 0}, "retirement_bonus": 0, "shaping": [bonus]}
    belfry = town(WELL, place("Bell"), meters={"water": 0.02}, space=drawn("W@B", W="Well", B="Bell"), reward=reward)

    assert live(tuned(belfry), 1)[1] == 0
    # Of 100 steps, 1 leads to the bell. Lasting 100 takes a round trip of 4 steps with 2 draughts, or two with one.
    assert 88 <= live(tuned(belfry, "reward"), 1)[1] <= 94


def test_it_does_not_know_the_dice():
    """Each pull wins or loses as much. Knowing the dice, it would pull only to win."""
    pipeline = {"on_completion": gives(luck=1), "on_failure": gives(luck=-1)}
    lever = place(
        "Lever", effect_pipeline=pipeline, capabilities=[{"type": "probabilistic", "success_probability": 0.5}]
    )
    reward = {"extrinsic": {"type": "multiplicative", "bars": ["luck"]}, "retirement_bonus": 0}
    meters = {"life": 0, "luck": {"initial": 0, "base_depletion": 0.5}}
    casino = town(lever, meters=meters, space={"type": "aspatial"}, observe=["meters"], reward=reward, lifespan=1)
    planner, world = Planner(casino, "reward", effort=1000), open_world(casino, 400)

    actions = planner.act(world)
    wins = world.step(actions).rewards[actions == casino.action_names.index("INTERACT")] > 0

    assert len(wins) > 100
    assert 0.4 < wins.mean() < 0.6


def test_with_no_effort_its_choice_depends_on_the_state_alone():
    village = load("village")
    planner, world = Planner(village, effort=0), open_world(village, 16)
    for _ in range(30):
        world.step(planner.act(world))
        before = world.get_state()
        assert planner.act(world).tolist() == Planner(village, effort=0).act(world).tolist()
        np.testing.assert_equal(world.get_state(), before)


def test_tuning_repeats_itself():
    puzzle = PUZZLES["a cure that poisons"]()
    assert tuned(puzzle, seed=3).parameters.tolist() == tuned(puzzle, seed=3).parameters.tolist()


def test_it_counts_the_steps_around_walls():
    maze = town(WELL, place("Gold"), meters=THIRST, space=drawn("@#..W#G .#.#### .....##", W="Well", G="Gold"))

    assert Planner(maze).steps_to_places(open_world(maze)).tolist() == [[8, np.inf]]


def test_openings_count_across_midnight():
    inn = town(place("Inn", operating_hours=[22, 3]), WELL, meters=THIRST, space=FIELD, enable_temporal_mechanics=True)
    hours = opening_table(inn.rules)

    assert [hours[0, hour].tolist() for hour in (0, 3, 21, 23)] == [(0, 3), (19, 5), (1, 5), (0, 4)]
    assert (hours[1]["stay"] >= NEVER).all()


def test_it_refuses_another_universe():
    with pytest.raises(WorldloomError, match="made for village"):
        Planner(load("village")).act(open_world(load("maze")))


@examples(60)
@given(random=SEEDED)
def test_in_any_town_it_takes_only_allowed_actions(random):
    if universe := check(random_pack(random)).universe:
        assert live(Planner(universe, random.choice(["survival", "reward"]), effort=20), 2)[0].all()


def test_its_code_names_no_meter_or_affordance():
    code = "".join(file.read_text() for file in Path(worldloom.search.planner.__file__).parent.glob("*.py"))
    names = {name for pack in bundled_names() for names in load(pack).contents().values() for name in names}

    assert len(names) > 20
    assert not [name for name in names if f'"{name}"' in code]
