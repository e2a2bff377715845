"""Packs whose parts do not fit together are refused, each with its code, so that whatever compiles runs."""

import pytest

from worldloom.universe import check

GAIN = [{"meter": "energy", "amount": 0.5}]
TWO_METERS = {"bars": [{"name": "energy"}, {"name": "mood"}]}


def bed(*capabilities, **keys):
    affordance = {"name": "Bed", "effect_pipeline": {"per_tick": GAIN}, "capabilities": list(capabilities)}
    return {"affordances": {"affordances": [affordance | keys]}}


def grid(**keys):
    return {"substrate": {"type": "grid", "grid": keys}}


def environment(**keys):
    return {"training": {"environment": keys}}


def action(**keys):
    return {"global_actions": {"custom_actions": [{"name": "ACT"} | keys]}}


def write(expression, target="x", reads=None):
    return action(writes=[{"variable_id": target, "expression": expression}], reads=reads)


def variable(observe=(), **keys):
    return {"variables_reference": {"variables": [{"id": "x"} | keys], "exposed_observations": list(observe)}}


def reward(**keys):
    return {"drive_as_code": {"drive_as_code": keys}}


def cascades(*pairs, **keys):
    entries = [{"source": source, "target": target, "threshold": 0.5, "strength": 0.1} for source, target in pairs]
    return {"bars": TWO_METERS, "cascades": {"cascades": entries} | keys}


def scaled(**normalization):
    return variable(observe=[{"source_variable": "x", "normalization": normalization}])


ASPATIAL = {"substrate": {"type": "aspatial"}}
FIELD = {
    "substrate": {
        "type": "continuous",
        "continuous": {"bounds": [[0, 5], [0, 5]], "movement_delta": 1, "interaction_radius": 1},
    }
}
HYPERCUBE = {"substrate": {"type": "gridnd", "gridnd": {"dimension_sizes": [3, 3, 3, 3]}}}
PARTIAL = environment(partial_observability=True, vision_range=1)
MODIFIERS = {"tired": {"bar": "energy", "ranges": [{"min": 0, "max": 1, "multiplier": 2}]}}
UNLOGGED = {"modifiers": MODIFIERS, "composition": {"log_modifiers": False}}
PAY_X = reward(shaping=[{"type": "vfs_variable", "variable": "x", "weight": 1}])
HALF = {"energy": [{"range": [0, 0.5], "label": "low"}]}

ERRORS = {
    "no room": (bed(copies=9), "UAC-VAL-001"),
    "no room between the walls": (bed() | grid(map="#.\n##"), "UAC-VAL-001"),
    "a loop of cascades": (cascades(("energy", "mood"), ("mood", "energy")), "UAC-VAL-003"),
    "a move without space": (ASPATIAL | action(delta=[1]), "UAC-VAL-006"),
    "crossed bounds": (bed(availability=[{"meter": "energy", "min": 0.6, "max": 0.4}]), "UAC-VAL-007"),
    "instant, of many ticks": (
        bed({"type": "multi_tick"}, interaction_type="instant", effect_pipeline={}),
        "UAC-VAL-008",
    ),
    "ticks that give nothing": (bed({"type": "multi_tick"}, effect_pipeline={}), "UAC-VAL-008"),
    "a gap between visual cues": ({"cues": {"visual_cues": HALF}}, "UAC-VAL-009"),
    "off the grid": (bed(position=[3, 0]), "UAC-VAL-010"),
    "too many coordinates": (bed(position=[0, 0, 0]), "UAC-VAL-010"),
    "in a wall": (grid(width=3, height=3, walls=[[1, 1]]), "UAC-VAL-010"),
    "walled in on the map": (bed() | grid(map="b..", legend={"b": "Bed"}, walls=[[0, 0]]), "UAC-VAL-010"),
    "a start in a wall": (grid(map="#..\n...", start=[0, 0]), "UAC-VAL-010"),
    "too few coordinates in a field": (FIELD | bed(position=[1]), "UAC-VAL-010"),
    "a teleport into a wall": (grid(width=3, height=3, walls=[[2, 2]]) | action(teleport_to=[9, 9]), "UAC-VAL-010"),
    "a delta of the wrong length": (action(delta=[1]), "UAC-VAL-010"),
    "no position to stand at": (bed() | environment(randomize_affordances=False), "UAC-VAL-010"),
    "more positions than copies": (bed(positions=[[0, 0], [0, 1]], copies=1), "UAC-VAL-010"),
    "an unknown prerequisite": (bed({"type": "prerequisite", "required_affordances": ["Inn"]}), "UAC-VAL-010"),
    "chance with one outcome": (bed({"type": "probabilistic", "success_probability": 0.5}), "UAC-VAL-011"),
    "an unknown skill": (bed({"type": "skill_scaling", "skill": "wit"}), "UAC-VAL-012"),
    "a ragged map": (grid(map="...\n..\n..."), "BAD_MAP"),
    "a mark without a meaning": (grid(map="...\n..?"), "BAD_MAP"),
    "a size that the map contradicts": (grid(map="...\n...", width=4), "BAD_MAP"),
    "a partial view without cells": (ASPATIAL | environment(partial_observability=True), "BAD_VALUE"),
    "an action named like a built-in one": (action(name="WAIT"), "DUPLICATE_NAME"),
    "observed, not readable": (variable(readable_by=["engine"]), "ACCESS"),
    "listed, not readable": (variable(readable_by=["engine"], observe=["x"]), "ACCESS"),
    "listed among the meters, not readable": (
        variable(id="energy", readable_by=["engine"], observe=["meters"]),
        "ACCESS",
    ),
    "read among the meters, not readable": (
        variable(id="energy", readable_by=["agent"]) | write("meters[0]", "energy"),
        "ACCESS",
    ),
    "rewarded among the meters, not readable": (
        variable(id="energy", readable_by=["agent"])
        | reward(shaping=[{"type": "vfs_variable", "variable": "meters", "weight": 1}]),
        "ACCESS",
    ),
    "a default with a decimal comma": (variable(default="0,5"), "BAD_VALUE"),
    "rewarded, not readable": (variable(readable_by=["agent"]) | PAY_X, "ACCESS"),
    "read by an action, not readable": (variable(readable_by=["agent"]) | write("x", "energy"), "ACCESS"),
    "read by an action, not in its reads": (variable() | write("x + energy", reads=["step"]), "ACCESS"),
    "written, not writable": (variable(writable_by=["engine"]) | write("1"), "ACCESS"),
    "written, but the world's": (write("1", "time_sin"), "ACCESS"),
    "redeclared, not writable": (variable(id="energy", writable_by=["actions"]), "ACCESS"),
    "redeclared at another size": (variable(id="position", type="vecNf", dims=3), "BAD_VARIABLE"),
    "a vector as a reward": (variable(type="vecNf", dims=2) | PAY_X, "BAD_VARIABLE"),
    "no spread": (scaled(kind="minmax", min=1, max=1), "BAD_VARIABLE"),
    "too many means": (scaled(kind="zscore", mean=[0, 0], std=1), "BAD_VARIABLE"),
    "an unknown name in an expression": (variable() | write("enrgy"), "UAC-RES-005"),
}


@pytest.mark.parametrize(("files", "code"), ERRORS.values(), ids=ERRORS)
def test_an_error(problems, files, code):
    assert problems(**files) == [f"error {code}"]


@pytest.mark.parametrize(
    "expression",
    [
        *("", "1 +", "0,5", "x = 1", "position", "position[2]", "grid_encoding[0]", "clip(1)", "min()", "1e99", "1j"),
        *("x.real", "print(1)", "[1][0]", "lambda: 1", "x // 2", "-" * 200 + "1", "(" * 400 + "1" + ")" * 400),
    ],
    ids=lambda text: text[:16],
)
def test_an_expression_is_arithmetic_and_nothing_else(problems, expression):
    assert problems(**variable() | write(expression)) == ["error BAD_EXPRESSION"]


WARNINGS = {
    "a crowded grid": (bed(copies=7), "UAC-VAL-001"),
    "effects that never apply": (bed(interaction_type="instant"), "UAC-VAL-008"),
    "costs that are never charged": (bed(costs_per_tick=GAIN), "UAC-VAL-008"),
    "its own prerequisite": (bed({"type": "prerequisite", "required_affordances": ["Bed"]}), "UAC-VAL-010"),
    "a cascade that never fires": (cascades(("energy", "mood"), execution_order=["modulations"]), "UNUSED_SETTING"),
    "a use of no ticks": (bed(duration_ticks=0), "UAC-VAL-008"),
    "two cooldowns": (bed(*({"type": "cooldown", "cooldown_ticks": ticks} for ticks in (2, 5))), "UAC-VAL-008"),
    "a gate in percent": (bed({"type": "meter_gated", "meter": "energy", "max": 100}), "UAC-VAL-007"),
    "outside a field": (FIELD | bed(position=[6, 2]), "UAC-VAL-010"),
    "a teleport off the grid": (action(teleport_to=[9, 9]), "UAC-VAL-010"),
    "a word for a default": (variable(type="bool", default="none"), "BAD_VARIABLE"),
    "a private meter among the meters": (
        {"bars": TWO_METERS} | variable(id="mood", scope="agent_private", observe=["meters"]),
        "ACCESS",
    ),
    "nothing to approach": (
        ASPATIAL
        | reward(shaping=[{"type": "approach_reward", "weight": 1, "target_affordance": "Bed", "max_distance": 3}]),
        "UNUSED_SETTING",
    ),
    "a key that the type ignores": (reward(extrinsic={"bars": ["energy"]}), "UNUSED_SETTING"),
    "a modifier neither applied nor logged": (reward(**UNLOGGED), "UNUSED_SETTING"),
    "the whole map under a partial view": (PARTIAL | variable(observe=["grid_encoding"]), "UNUSED_SETTING"),
    "the window under a full view": (variable(observe=["local_window"]), "UNUSED_SETTING"),
    "a position that is not observed": (variable(id="position", type="vec2i"), "BLIND"),
    "hours without a clock": (bed(modes={"night": {"hours": [22, 6]}}), "UNUSED_SETTING"),
    "a private variable on show": (variable(scope="agent_private"), "ACCESS"),
    "a view of one cell": (environment(partial_observability=True, vision_range=0), "BLIND"),
}


@pytest.mark.parametrize(("files", "code"), WARNINGS.values(), ids=WARNINGS)
def test_a_warning(problems, files, code):
    assert problems(**files) == [f"warning {code}"]


SOUND = {
    "an instant use of no ticks": bed(interaction_type="instant", duration_ticks=0, effect_pipeline={}),
    "a disabled teleport off the grid": action(teleport_to=[9, 9], enabled=False),
    "a disabled move for another space": action(delta=[1, 0, 0], enabled=False),
    "an unlisted move for another space": action(delta=[1]) | {"training": {"training": {"enabled_actions": ["WAIT"]}}},
    "a blank category": {
        "bars": TWO_METERS,
        "cascades": {
            "cascades": [{"source": "energy", "target": "mood", "threshold": 1, "strength": 1, "category": ""}]
        },
    },
    "a blank name for runs": {"training": {"run_metadata": {"output_subdir": ""}}},
    "a modifier that is only logged": reward(modifiers=MODIFIERS),
    "a modifier that is only applied": reward(**UNLOGGED, extrinsic={"apply_modifiers": ["tired"]}),
    "an ignored key at its default": reward(extrinsic={"type": "multiplicative", "bar_bonuses": [], "base_reward": 1}),
    "both maps": variable(observe=["grid_encoding", "local_window"]),
    "a meter in reads, read among the meters": variable() | write("meters[0]", reads=["energy"]),
}


@pytest.mark.parametrize("files", SOUND.values(), ids=SOUND)
def test_no_complaint(problems, files):
    assert problems(**files) == []


ADVICE = {
    "a misspelt type": (bed(interaction_type="instnt", effect_pipeline={}), 'did you mean "instant"'),
    "a misspelt pass": ({"cascades": {"execution_order": ["modulatons"]}}, 'did you mean "modulations"'),
    "nearest without a space": (
        ASPATIAL
        | environment(interaction="nearest")
        | {"affordances": {"affordances": [{"name": "A"}, {"name": "B"}]}},
        "per_affordance",
    ),
    "a view of four axes": (HYPERCUBE | bed() | variable(observe=["local_view"]), "needs a 2-D or 3-D grid"),
}


@pytest.mark.parametrize(("files", "advice"), ADVICE.values(), ids=ADVICE)
def test_a_diagnostic_points_the_way(write_pack, files, advice):
    (found,) = check(write_pack(**files)).diagnostics
    assert advice in f"{found.message} {found.hint}"
