"""Moving, walls and maps, where things are placed, and the options of a reset."""

from collections import Counter

import numpy as np
import pytest

from worldloom.errors import WorldloomError
from worldloom.worlds import open_world

from .scripted_episode import drawn, field, grid, place

LEAP = [{"name": "LEAP", "delta": [-3, 1.9]}]


@pytest.mark.parametrize(
    ("boundary", "step", "leap", "masked"),
    [("clamp", 0, 0, True), ("wrap", 4, 3, False), ("bounce", 1, 2, False), ("sticky", 0, 1, True)],
)
def test_the_edge_of_a_grid(live, boundary, step, leap, masked):
    life = live(space=grid(5, 2, boundary=boundary), actions=LEAP, options={"start": [0, 0]})
    assert ("LEFT" not in life.allowed) == masked
    assert life.do("LEFT").position == [step, 0]
    assert life.sees("velocity_x") == [step]
    assert life.reset(start=[1, 0]).do("LEAP").position == [leap, 1]
    assert life.sees("velocity_magnitude") == [0]


@pytest.mark.parametrize(("boundary", "lands"), [("clamp", 0), ("wrap", 4), ("bounce", 1), ("sticky", 0)])
def test_the_edge_of_a_four_dimensional_grid_is_never_masked(live, boundary, lands):
    space = {"type": "gridnd", "gridnd": {"dimension_sizes": [2, 3, 4, 5], "boundary": boundary, "start": [1, 1, 3, 0]}}
    life = live(space=space)
    assert life.allowed == [f"DIM{axis}_{way}" for axis in range(4) for way in ("NEG", "POS")] + ["WAIT"]
    assert life.do("DIM3_NEG").position == [1, 1, 3, lands]
    assert life.sees("position") == [1, 0.5, 1, lands / 4]


@pytest.mark.parametrize(("boundary", "lands"), [("clamp", 3), ("wrap", -0.5), ("bounce", 2.5), ("sticky", 2.75)])
def test_the_edge_of_a_continuous_space(live, boundary, lands):
    life = live(space=field((-1, 3), boundary=boundary, movement_delta=0.75, start=[2.75]))
    assert life.do("RIGHT").position == [lands]


def test_floors_are_masked_the_right_way_round(live):
    life = live(space=grid(1, 1, depth=2, start=[0, 0, 0]))
    assert life.allowed == ["DOWN_Z", "WAIT"]
    assert life.do("DOWN_Z").allowed == ["UP_Z", "WAIT"]


def test_a_fan_of_moves_applies_the_step_length_once(live):
    fan = {"num_directions": 4, "num_magnitudes": 3}
    life = live(space=field((0, 4), (0, 4), movement_delta=0.5, action_discretization=fan, start=[2, 2]))
    assert life.env.action_names[:4] == ("STOP", "MOVE_0_1", "MOVE_0_2", "MOVE_1_1")
    assert life.do("MOVE_0_2", "MOVE_1_1", "STOP").position == [2.5, 2.25]


@pytest.mark.parametrize(("metric", "distance"), [("manhattan", 7), ("euclidean", 5), ("chebyshev", 4)])
def test_reach_follows_the_metric_and_includes_its_edge(live, metric, distance):
    def reaches(radius):
        space = field((0, 10), (0, 10), distance_metric=metric, interaction_radius=radius, start=[0, 0])
        return "INTERACT" in live(place("Well", position=[3, 4]), space=space).allowed

    assert (reaches(distance), reaches(distance - 0.01)) == (True, False)


def test_reach_never_crosses_a_wrap(live):
    life = live(place("Well", position=[9.9]), space=field((0, 10), boundary="wrap", start=[0.1]))
    assert "INTERACT" not in life.allowed


def test_a_wall_is_masked_and_stops_a_move_but_can_be_jumped(live):
    actions = [{"name": "JUMP", "delta": [2, 0]}, {"name": "HOME", "teleport_to": [0, 0]}]
    life = live(place("Well"), space=drawn("@#w", ".##", w="Well"), actions=actions)
    assert life.allowed == ["DOWN", "WAIT", "JUMP", "HOME"]
    assert life.do("RIGHT").position == [0, 0]
    assert life.do("JUMP").allowed == ["INTERACT", "WAIT", "JUMP", "HOME"]
    assert life.do("HOME", "DOWN", "JUMP").position == [0, 1]


def test_a_wall_stops_a_move_across_a_wrap(live):
    life = live(space=grid(3, 1, boundary="wrap", walls=[[2, 0]], start=[0, 0]))
    assert "LEFT" not in life.allowed
    assert life.do("LEFT").position == [0, 0]


def test_a_map_of_several_floors(live):
    space = {"type": "grid", "grid": {"map": ["@.\n..", ".#\nw."], "legend": {"w": "Well"}}}
    life = live(place("Well"), space=space).do("DOWN_Z", "RIGHT", "DOWN")
    assert (life.position, "INTERACT" in life.allowed) == ([0, 1, 1], True)


def layouts(life, count=3000):
    world = open_world(life.universe, count)
    return world.describe()["position"], world.get_state()["layout"]


def shares(points):
    return {point: count / len(points) for point, count in Counter(map(tuple, points.tolist())).items()}


def test_what_is_placed_at_random_gets_a_free_cell_of_its_own_with_equal_chances(live):
    starts, places = layouts(live(place("Inn"), place("Well", copies=2), space=drawn("i.#", ".#.", i="Inn")))
    assert shares(places[:, 0]) == {(0, 0): 1}
    for points in (starts, places[:, 1], places[:, 2]):
        assert shares(points) == pytest.approx(dict.fromkeys([(1, 0), (0, 1), (2, 1)], 1 / 3), abs=0.03)
    assert (starts + places[:, 1] + places[:, 2] == [1 + 0 + 2, 0 + 1 + 1]).all()


def test_with_nothing_random_the_agent_may_start_on_an_affordance(live):
    starts, _ = layouts(live(place("Inn"), space=drawn("i#.", i="Inn")))
    assert shares(starts) == pytest.approx({(0, 0): 0.5, (2, 0): 0.5}, abs=0.03)


def test_the_agent_starts_on_one_of_the_start_cells(live):
    starts, _ = layouts(live(space=drawn("@..", "..@")))
    assert shares(starts) == pytest.approx({(0, 0): 0.5, (2, 1): 0.5}, abs=0.03)


def test_randomizing_overrides_written_positions_and_covers_a_continuous_space(live):
    life = live(place("Well", position=[0]), space=field((-1, 3)), environment={"randomize_affordances": True})
    for points in layouts(life):
        assert np.quantile(points, [0, 0.25, 0.5, 0.75, 1]) == pytest.approx([-1, 0, 1, 2, 3], abs=0.12)


def test_reset_options_fix_the_layout_for_one_episode(live):
    life = live(place("Inn"), place("Well", copies=2), space=grid(9, 1), observe=["grid_encoding"])
    life.reset(layout={"Inn": [0, 0], "Well": [[2, 0], [8, 0]]}, start=[2, 0])
    assert life.sees("grid_encoding") == [1, 0, 2, 0, 0, 0, 0, 0, 1]
    assert len({tuple(life.reset(seed=seed).sees("grid_encoding")) for seed in range(5)}) > 1


def test_a_position_that_the_world_reported_is_accepted_as_a_start(live):
    life = live(space=field((0, 1.1), start=[1])).do("RIGHT")  # 1.1 rounds up in 32 bits
    edge = life.position
    assert life.reset(start=edge).position == edge


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layuot": {}}, 'did you mean "layout"'),
        ({"layout": [[0, 0]]}, "must map names of affordances to positions"),
        ({"layout": {"Wel": [0, 0]}}, 'did you mean "Well"'),
        ({"layout": {"Well": [0, 0]}}, "Well needs 2 positions of 2 numbers"),
        ({"start": [1, 1]}, "is a wall"),
        ({"start": [3, 0]}, "outside the space"),
        ({"start": [0.5, 0]}, "whole numbers"),
        ({"start": "here"}, "start needs a position"),
    ],
)
def test_bad_reset_options_are_refused(live, options, message):
    life = live(place("Well", copies=2), space=grid(walls=[[1, 1]]))
    with pytest.raises(WorldloomError, match=message):
        life.reset(**options)


@pytest.mark.parametrize("encoding", ["relative", "absolute"])
def test_an_affordance_may_stand_outside_a_field(live, encoding):
    well = place("Well", position=[5.7], on_start={"energy": 0.5})
    life = live(well, space=field((0, 5), observation_encoding=encoding), observe=["energy", "affordance_offsets"])
    assert life.reset(layout={"Well": [5.7]}, start=[0]).observation in life.env.observation_space
    assert life.reset(start=[5]).trace("energy", "INTERACT") == [0.5]
    with pytest.raises(WorldloomError, match="outside the space"):
        life.reset(layout={"Well": [6]})


@pytest.mark.parametrize(
    ("move", "end"),
    [
        ({"teleport_to": [7, -1]}, [2, 0]),
        ({"teleport_to": [7, 7], "enabled": False}, [2, 2]),
        ({"teleport_to": [0, 0, 0], "enabled": False}, [1, 1]),
        ({"delta": [1, 0, 0], "enabled": False}, [1, 1]),
    ],
)
def test_a_move_written_for_another_space_keeps_the_agent_in_this_one(live, move, end):
    assert live(space=grid(start=[1, 1]), actions=[{"name": "JUMP"} | move]).do("JUMP").position == end


def test_a_start_on_a_line_needs_no_brackets(live):
    assert live(space=field((0, 5), start=2)).position == [2]
