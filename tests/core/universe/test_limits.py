"""A pack past a limit is refused with the limit's figure, and a pack at it compiles."""

import pytest

from worldloom.universe import PackError, check, limits, load, read_pack

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
CASCADE = "{source: energy, target: food, threshold: 1, strength: 1}"


def rows(key, row, count):
    return f"{key}:\n" + "".join(f"- {row.replace('@', str(number))}\n" for number in range(count))


PAST = {
    "FILE_BYTES": {"cues": "#" * (limits.FILE_BYTES + 1)},
    "NESTING": {"cues": "notes: " + "[" * 41 + "]" * 41},
    "NESTING, on one long line": {"cues": "notes: " + "[" * 100_000},
    "NODES, through aliases": {"cues": BOMB},
    "NODES, over several files": dict.fromkeys(["cues", "brain", "training"], BOMB[: BOMB.index("a14:")]),
    "METERS": {"bars": rows("bars", "name: m@", limits.METERS + 1)},
    "AFFORDANCES": {"affordances": rows("affordances", "name: a@", limits.AFFORDANCES + 1)},
    "PLACES": {"affordances": "affordances: [{name: a, copies: 4000}, {name: b}]", "substrate": "type: aspatial"},
    "CASCADES": {"cascades": rows("cascades", CASCADE, limits.CASCADES + 1)},
    "ACTIONS": {"global_actions": rows("custom_actions", "name: a@", limits.ACTIONS + 1)},
    "VARIABLE_SLOTS": {"variables_reference": "variables: [{id: v, type: vecNf, dims: 10001}]"},
    "AXES": {"substrate": {"type": "gridnd", "gridnd": {"dimension_sizes": [2] * (limits.AXES + 1)}}},
    "CELLS": {"substrate": "type: grid\ngrid: {width: 1001, height: 1000}"},
    "COORDINATE": {"affordances": "affordances: [{name: a, position: [2e6, 0]}]"},
    "OBSERVATION": {
        "training": "environment: {vision_range: 500}",
        "variables_reference": "exposed_observations: [local_view]",
    },
    "EXPRESSION_CHARACTERS": {
        "global_actions": {
            "custom_actions": [{"name": "A", "writes": [{"variable_id": "x", "expression": "1" * 2001}]}]
        }
    },
    "MAGNITUDE": {"bars": "bars: [{name: energy, base_depletion: 1e10}]"},
}


@pytest.mark.parametrize("case", PAST)
def test_a_pack_past_a_limit_is_told_the_limit(write_pack, case):
    (error,) = [problem for problem in check(write_pack(**PAST[case])).diagnostics if problem.severity == "error"]
    assert f"{getattr(limits, case.split(',')[0]):,.0f}" in error.message


def test_a_pack_at_several_limits_compiles(write_pack):
    pack = write_pack(
        bars=rows("bars", "name: m@", limits.METERS),
        affordances=rows("affordances", "{name: a@, copies: 4, costs: [{meter: m1, amount: 1}]}", limits.AFFORDANCES),
        substrate="type: grid\ngrid: {width: 100, height: 100}",
        cues="notes: " + "[" * limits.NESTING + "]" * limits.NESTING,
    )
    assert load(pack).summary == "100 × 100 grid · 256 meters · 1000 affordances"


@pytest.mark.parametrize("row", ["{meter: m@, amount: 1}", "{meter: energy, amount: x@}", "{x@: 1, x@: 2}"])
def test_a_flood_of_errors_is_cut_short(write_pack, row):
    affordances = "affordances:\n- name: Bed\n  " + rows("costs", row, 1000).replace("\n-", "\n  -")
    errors = [p for p in check(write_pack(affordances=affordances)).diagnostics if p.severity == "error"]
    assert len(errors) == limits.DIAGNOSTICS


def test_a_file_that_is_too_large_is_never_cut_down_to_size(write_pack, tmp_path):
    pack = write_pack(cues="notes: a long note\n" + "#" * limits.FILE_BYTES)
    with pytest.raises(PackError, match="larger than"):
        load(pack, ["cues.notes=x"])
    with pytest.raises(PackError, match="too large to copy"):
        read_pack(pack).write(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()
