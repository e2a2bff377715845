import json
from dataclasses import replace

import numpy as np
import pytest

from towns import place, town
from worldloom.migrations import FORMAT, MIGRATIONS
from worldloom.runs import Manifest, Run, RunWriter, fork
from worldloom.runs.demonstrations import Demonstration
from worldloom.runs.storage.state_io import read_tree, write_tree
from worldloom.sweeps import Sweep, SweepSpec
from worldloom.training import Trainer
from worldloom.universe import PackError, at_stage, load, read_pack
from worldloom.worlds import open_world

EXPRESSION = "global_actions.custom_actions.NOTE.writes.0.expression"
ENCODING = "substrate.grid.observation_encoding"


def noting(expression, encoding="relative", *, reads=None, variables=()):
    """A town of 9 × 5 whose agent stands at [2, 3], and whose action NOTE stores the expression in `x`."""
    space = {"type": "grid", "grid": {"width": 9, "height": 5, "start": [2, 3], "observation_encoding": encoding}}
    note = {"name": "NOTE", "reads": reads, "writes": [{"variable_id": "x", "expression": expression}]}
    variables = [{"id": "x"}, *variables]
    return town(
        place("Bed", food=1.0), meters={"food": 0.01}, space=space, variables=variables, actions=[note], observe=["x"]
    )


def noted(universe):
    world = open_world(universe)
    world.step(np.array([universe.action_names.index("NOTE")]))
    return world.observations[0, 0]


def in_format_1(universe, *overrides):
    return load(replace(universe.source, run_format=1), overrides)


def store_in_format_1(record):
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 1}))
    for file in record.parent.glob("packs/*/format.json"):
        file.unlink()


def warnings(universe):
    return [warning for warning in universe.warnings if warning.code == "POSITION_SHARE"]


@pytest.mark.parametrize("encoding", ["relative", "scaled", "absolute"])
def test_an_expression_reads_coordinates_under_every_encoding(encoding):
    assert noted(noting("10 * position[0] + position[1]", encoding)) == 23
    assert noted(noting("position_share[0] + position_share[1]", encoding)) == 2 / 8 + 3 / 4
    with pytest.raises(PackError, match="position has 2 values"):
        noting("position[2]", encoding)


@pytest.mark.parametrize("encoding", ["relative", "scaled", "absolute"])
def test_the_reward_reads_the_coordinate_of_a_line_and_read_its_share_in_format_1(encoding):
    line = {"bounds": [[2, 12]], "movement_delta": 1, "interaction_radius": 1, "start": [7]}
    space = {"type": "continuous", "continuous": line | {"observation_encoding": encoding}}
    reward = {"extrinsic": {"type": "vfs_variable", "variable_bonuses": [{"variable": "position", "weight": 2}]}}
    today = town(place("Bed", food=1.0), meters={"food": 0.01}, space=space, reward=reward)
    wait = np.array([today.action_names.index("WAIT")])
    assert open_world(today).step(wait).rewards[0] == 14
    assert open_world(in_format_1(today)).step(wait).rewards[0] == (14 if encoding == "absolute" else 1)


@pytest.mark.parametrize(
    "expression",
    ["position[0] > 0.5", "3 / 8 == position[0]", "abs(position[1] - 0.5)", "position[0] * 8", "food < position[1]"],
)
def test_an_expression_that_seems_to_expect_a_share_is_pointed_out(expression):
    (warning,) = warnings(noting(expression))
    assert warning.file == "global_actions.yaml"
    assert "position_share[" in warning.hint
    assert not warnings(in_format_1(noting(expression)))


@pytest.mark.parametrize(
    "expression", ["position[0] == 1", "position[0] / 8 > 0.5", "position[1] * 9 + position[0]", "0.1 * position[0]"]
)
def test_ordinary_uses_of_a_coordinate_are_not_pointed_out(expression):
    assert not warnings(noting(expression))


def test_a_share_in_a_stage_is_pointed_out():
    stages = json.dumps([{}, {"overrides": {EXPRESSION: "position[0] > 0.5"}}])
    (warning,) = warnings(load(noting("1").source, [f"training.curriculum.stages={stages}"]))
    assert warning.file == "training.yaml"


def test_every_earlier_format_has_its_migrations():
    assert list(MIGRATIONS) == list(range(1, FORMAT))


@pytest.mark.parametrize(
    ("encoding", "expression", "value"),
    [
        ("relative", "position[0] + 'position'[1]", 1),
        ("absolute", "position[0]", 2),
        ("scaled", "position[0] + 10 * position[2] + position[3]", 95.25),
    ],
)
def test_a_pack_of_format_1_reads_the_position_as_it_is_encoded(encoding, expression, value):
    assert noted(in_format_1(noting("1", encoding, reads=["position"]), f'{EXPRESSION}="{expression}"')) == value


def test_a_pack_of_format_1_may_have_its_own_position_share():
    today = noting("position[0]", variables=[{"id": "position_share", "default": 5}])
    assert noted(in_format_1(today, f"{EXPRESSION}=position[0] + position_share")) == 5.25


def test_each_stage_of_format_1_keeps_its_own_meaning():
    changes = [{}, {"substrate.grid.width": 5}, {ENCODING: "absolute"}, {EXPRESSION: "position[1] + position[3]"}]
    stages = json.dumps([{"overrides": overrides} for overrides in changes])
    old = in_format_1(noting("position[0]", "scaled"), f"training.curriculum.stages={stages}")
    assert [noted(at_stage(old, number)) for number in (1, 2, 3, 4)] == [0.25, 0.5, 2, 5.75]


def test_a_run_of_format_1_keeps_the_meaning_of_each_version_through_an_edit_and_a_fork(tmp_path):
    mine = load(noting("position[0]").source, ["training.population.num_agents=2"])
    Trainer.start(mine, tmp_path / "run").close()
    store_in_format_1(tmp_path / "run" / "run.json")
    stored = {file: file.read_bytes() for file in (tmp_path / "run" / "packs" / "1").iterdir()}
    assert noted(load(tmp_path / "run")) == 0.25

    with Trainer.resume(tmp_path / "run") as trainer:
        assert trainer.apply(mine)

    for run in (trainer.run, fork(trainer.run, "newest", tmp_path / "fork")):
        assert [noted(Run.open(run).universe(version)) for version in (1, 2)] == [0.25, 2]
    assert {file: file.read_bytes() for file in stored} == stored
    read_pack(tmp_path / "run" / "packs" / "1").write(tmp_path / "copy")
    assert noted(load(tmp_path / "copy")) == 0.25


def test_a_pack_that_lost_its_format_has_that_of_its_run_and_a_later_one_is_refused(tmp_path):
    manifest = Manifest(pack="pack", pack_hash="0", algorithm="ppo", seed=0, threads=1, settings={})
    RunWriter.create(tmp_path, manifest, noting("position[0]").source).close()
    (file := tmp_path / "packs" / "1" / "format.json").write_text("[")
    assert noted(load(tmp_path)) == 2
    file.write_text('{"format": 99}')
    with pytest.raises(PackError, match="run format 99"):
        load(tmp_path)


def test_a_sweep_of_format_1_migrates_its_pack_with_the_varied_values(tmp_path):
    mine, plan = noting("position[0]"), SweepSpec(vary=[f"{ENCODING}=relative,absolute"], steps=64)
    Sweep.create(tmp_path / "sweep", mine, plan)
    store_in_format_1(tmp_path / "sweep" / "sweep.json")
    Sweep.open(tmp_path / "sweep").save()

    sweep = Sweep.open(tmp_path / "sweep")

    assert [noted(load(sweep.pack, plan.overrides(member.values))) for member in sweep.runs] == [0.25, 2]
    assert noted(sweep.universe()) == noted(load(sweep.pack_folder)) == 0.25
    with pytest.raises(Exception, match="holds another sweep"):
        Sweep.create(tmp_path / "sweep", mine, plan)


def test_a_demonstration_of_format_1_migrates_its_pack(tmp_path):
    Demonstration("walk", noting("position[0]").source, {}, np.zeros(1, int)).write(file := tmp_path / "a")
    assert noted(load(Demonstration.read(file).pack)) == 2
    write_tree(file, read_tree(file) | {"format": 1})
    assert noted(load(Demonstration.read(file).pack)) == 0.25
