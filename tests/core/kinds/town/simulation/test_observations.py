"""The default layout, the fields that a pack can list, variables, and writes."""

import math

import pytest

from .scripted_episode import drawn, field, grid, place

TIME = ["time_sin", "time_cos", "interaction_progress", "lifetime_progress"]


def names(life):
    return [field.name for field in life.universe.observation.fields]


def test_the_default_layout_on_a_grid(live):
    life = live(place("Inn"), place("Well"), space=drawn("@w.", "..i", w="Well", i="Inn"), clock=True, lifespan=8)
    assert life.do("RIGHT").observation.tolist() == pytest.approx(
        [
            *(0, 2, 0, 0, 0, 1),
            *[0] * 25,
            *(0.5, 0),  # position
            *(1, 0, 1),  # velocity
            0,  # energy
            *(0, 1, 0),  # on the well
            *(math.sin(math.tau / 24), math.cos(math.tau / 24), 0, 1 / 8),
        ]
    )


def test_a_partial_view_shows_only_the_window(live):
    environment = {"partial_observability": True, "vision_range": 1}
    life = live(place("Well"), space=drawn("@w.w", "#.w.", w="Well"), environment=environment).do("RIGHT")
    assert life.sees("local_window") == [0, 0, 0, 0, 1, 0, 0, 0, 1]
    assert not any(life.sees("grid_encoding") + life.sees("affordance_at_position"))


@pytest.mark.parametrize(
    ("space", "relative", "sizes"),
    [(grid(5, 3), [0.25, 1], [5, 3]), (field((-1, 3), (0, 8)), [0.5, 0.25], [4, 8])],
    ids=["grid", "continuous"],
)
def test_position_encodings(live, space, relative, sizes):
    def encoded(encoding):
        block = space[space["type"]] | {"observation_encoding": encoding, "start": [1, 2]}
        return live(space=space | {space["type"]: block}).sees("position")

    assert [encoded(name) for name in ("relative", "scaled", "absolute")] == [relative, relative + sizes, [1, 2]]


@pytest.mark.parametrize(
    ("keys", "offsets"),
    [
        ({}, [8 / 8, -2 / 4, 2 / 8, 0]),
        ({"observation_encoding": "absolute"}, [8, -2, 2, 0]),
        ({"observation_encoding": "absolute", "boundary": "wrap"}, [-1, -2, -1, 0]),
    ],
)
def test_offsets_lead_the_short_way_to_the_nearest_copy_of_what_is_deployed(live, keys, offsets):
    places = place("Inn", position=[8, 0]), place("Ruin"), place("Well", positions=[[8, 2], [2, 2]])
    environment = {"enabled_affordances": ["Well", "Inn"]}
    life = live(
        *places, space=grid(9, 5, start=[0, 2], **keys), environment=environment, observe=["affordance_offsets"]
    )
    assert life.observation.tolist() == offsets


@pytest.mark.parametrize(
    ("boundary", "channels"),
    [("clamp", ["... ..x ...", "... ... ...", "xxx x.. x.x"]), ("wrap", ["... ..x ...", ".x. x.. ...", "... ... ..x"])],
)
def test_the_local_view_has_a_channel_for_each_affordance_and_one_for_walls(live, boundary, channels):
    space = drawn("@i.w", ".#..", "w...", i="Inn", w="Well")
    space["grid"]["boundary"] = boundary
    life = live(place("Inn"), place("Well"), space=space, environment={"vision_range": 1}, observe=["local_view"])
    assert life.observation.tolist() == [mark == "x" for mark in "".join(channels).replace(" ", "")]
    assert life.universe.observation.fields[0].image == (3, 3, 3)


def test_listed_fields_come_in_their_order_and_scaled(live):
    observe = [
        {"source_variable": "hour", "normalization": {"kind": "minmax", "min": 1, "max": 5}},
        {"source_variable": "meters", "normalization": {"kind": "zscore", "mean": [0.5, 0], "std": 0.25}},
        {"source_variable": "food", "exposed_to": ["engine"]},
        "step",
    ]
    life = live(meters={"food": 1, "rest": 0.25}, clock=True, observe=observe).do(*["WAIT"] * 26)
    assert life.observation.tolist() == [(2 - 1) / 4, (1 - 0.5) / 0.25, 0.25 / 0.25, 26]


def test_declared_variables_come_last_and_only_scalars_and_float_vectors_by_default(live):
    variables = [
        {"id": "wind", "type": "vecNf", "dims": 3, "default": [1, 2], "scope": "global"},
        {"id": "awake", "type": "bool", "default": True},
        {"id": "food", "default": 0.9},
        {"id": "home", "type": "vec2i", "default": [4, 5, 6]},
    ]
    life = live(meters={"food": 0.5, "rest": 1}, variables=variables)
    assert names(life) == ["rest", "affordance_at_position", *TIME, "wind", "food"]
    assert life.observation[-4:].tolist() == [1, 2, 0, 0.5]
    assert live(variables=variables, observe=["home", "awake"]).observation.tolist() == [4, 5, 1]


def test_a_private_variable_is_left_out_of_a_listed_observation_but_can_be_rewarded(live):
    reward = {"extrinsic": {"type": "vfs_variable", "variable_bonuses": [{"variable": "secret", "weight": 1}]}}
    secret = {"id": "secret", "scope": "agent_private", "default": 7}
    life = live(variables=[secret], observe=["energy", "secret"], reward=reward).do("WAIT")
    assert (names(life), life.reward) == (["energy"], 7)


def test_input_names_are_unique_whatever_things_are_called(live):
    observe = ["local_view", "affordance_at_position", "energy", "energy"]
    layout = live(place("wall"), place("none"), space=grid(), observe=observe).universe.observation
    assert len(set(layout.names)) == layout.size


def writing(**expressions):
    return [
        {"name": "ACT", "writes": [{"variable_id": name, "expression": text} for name, text in expressions.items()]}
    ]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - 8 / 4", 5),
        ("-2 ** 2 + 2 ** -1", -3.5),
        ("-7 % 3", 2),
        ("food * wind[1] + 'left leg'", 0.5 * 4 + 0.25),
        ("position[0] + step", 2),
        ("min(3, 1, 2) + max(10, 20) + clip(500, 0, 100)", 121),
        ("abs(-2) + floor(-1.5) + sqrt(16)", 4),
        ("tanh(1)", math.tanh(1)),
        ("(0 < food <= 0.5) + (food > 0.5) + (food >= 0.5) + (food == 0.5) + (food != 0.5)", 3),
        ("5 if food and not false else 6", 5),
        ("(3 or 0) + (3 and 0) + true", 2),
        ("1 / 0 + 1 % 0 + sqrt(-1) + 0 ** -1", 0),
        ("1e9 ** 9", 1e30),
        ("1e9 ** 9 - 1e9 ** 9", 0),
    ],
)
def test_expressions(live, expression, value):
    variables = [{"id": "x"}, {"id": "wind", "type": "vecNf", "dims": 2, "default": [3, 4]}]
    meters = {"food": 0.5, "left leg": 0.25}
    life = live(meters=meters, space=grid(start=[2, 0]), variables=variables, actions=writing(x=expression))
    assert life.trace("x", "ACT") == pytest.approx([value])


def test_writes_run_in_order_after_the_effects_and_keep_each_type(live):
    variables = [{"id": "x"}, {"id": "flag", "type": "bool"}, {"id": "spot", "type": "vec2i"}]
    (action,) = writing(**{"x": "energy * 10", "flag": "-x", "spot[1]": "-x", "energy": "x"})
    life = live(
        variables=variables, actions=[action | {"effects": {"energy": 0.25}}], observe=["x", "flag", "spot", "energy"]
    )
    assert life.do("ACT").observation.tolist() == [2.5, 1, 0, -2, 1]


@pytest.mark.parametrize(("lifetime", "values"), [("episode", [11, 12, 12]), ("tick", [11, 11, 10])])
def test_a_variable_returns_to_its_default_when_its_lifetime_ends(live, lifetime, values):
    life = live(variables=[{"id": "x", "default": 10, "lifetime": lifetime}], actions=writing(x="x + 1"))
    assert life.trace("x", "ACT", "ACT", "WAIT") == values
    assert life.do("ACT").reset().sees("x") == [10]


def test_the_field_of_meters_leaves_out_a_private_one_which_actions_still_read(live):
    life = live(
        meters={"energy": 0, "secret": 0.5, "mood": 0.25},
        variables=[{"id": "secret", "scope": "agent_private", "readable_by": ["engine"]}],
        observe=["meters"],
        actions=[{"name": "TELL", "writes": [{"variable_id": "energy", "expression": "meters[1]"}]}],
    )
    assert life.sees("meters") == [0, 0.25]
    assert life.do("TELL").sees("meters") == [0.5, 0.25]


def test_a_default_that_is_no_number_is_zero(live):
    life = live(variables=[{"id": "stock", "type": "vecNf", "dims": 3, "default": ["none", 2, None]}])
    assert life.sees("stock") == [0, 2, 0]


def test_a_field_redeclared_as_whole_numbers_leaves_the_default_layout(live):
    assert "position" not in names(live(space=grid(), variables=[{"id": "position", "type": "vec2i"}]))
