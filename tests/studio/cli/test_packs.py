import json
import subprocess
import sys

import pytest

from worldloom.universe import load, read_pack

BROKEN = {"bars": "bars:\n  - name: energy\n    initial: 0,5\n", "training": "enviroment: {}\n"}


def test_validate_says_that_a_pack_is_valid(cli):
    result = cli("validate", "village")
    assert (result.stdout, result.stderr) == ("village is valid\n", "")


def test_warnings_go_to_standard_error_and_do_not_fail_validation(cli, write_pack):
    result = cli("validate", write_pack(training=BROKEN["training"]))
    assert result.stdout.endswith("is valid: 1 warning\n")
    assert result.stderr.startswith("warning[UNKNOWN_KEY]")


def test_validate_prints_every_problem_with_its_line(cli, write_pack):
    result = cli("validate", write_pack(**BROKEN), status=1)
    assert result.stdout == ""
    assert " --> bars.yaml:3:14\n  |\n3 |     initial: 0,5\n  |              ^^^\nhint: " in result.stderr
    assert result.stderr.endswith("is not valid: 1 error and 1 warning\n")


@pytest.mark.parametrize("command", ["validate", "compile", "inspect"])
def test_json_is_one_document_even_when_the_pack_is_broken(cli, write_pack, command):
    report = json.loads(cli(command, write_pack(**BROKEN), "--json", status=1).stdout)
    assert report["valid"] is False
    assert [problem["severity"] for problem in report["diagnostics"]] == ["error", "warning"]
    assert report["diagnostics"][0] == {
        "severity": "error",
        "code": "BAD_VALUE",
        "message": "0,5 has a decimal comma",
        "file": "bars.yaml",
        "line": 3,
        "column": 14,
        "hint": "write numbers with a decimal point and no thousands separator",
    }
    assert json.loads(cli(command, "nowhere", "--json", status=1).stdout)["diagnostics"][0]["code"] == "NOT_A_PACK"
    assert json.loads(cli(command, "village", "--json").stdout)["diagnostics"] == []


@pytest.mark.parametrize("command", ["compile", "inspect"])
def test_the_facts_of_a_pack_as_json(cli, write_pack, command):
    pack = write_pack(training=BROKEN["training"])
    facts = json.loads(cli(command, pack, "--format", "json").stdout)
    assert facts["hash"] == load(pack).hash
    assert facts["meters"] == ["energy"]
    assert facts["actions"] == ["UP", "DOWN", "LEFT", "RIGHT", "INTERACT", "WAIT"]
    assert facts["observation_size"] == sum(field["size"] for field in facts["observation"]) == 46


def test_compile_summarises_the_pack_as_changed_by_set(cli, write_pack):
    pack, change = write_pack(), "substrate.grid.width=5"
    lines = cli("compile", pack, "--set", change).stdout.splitlines()
    assert lines[0] == "pack: 5 × 3 grid · 1 meter · 1 affordance"
    assert f"hash {load(pack, [change]).hash}" in lines


def test_a_bad_override_is_a_problem_in_the_input(cli):
    assert "at most 1" in cli("validate", "village", "--set", "bars.bars.energy.initial=2", status=1).stderr
    assert 'did you mean "initial"?' in cli("compile", "village", "--set", "bars.bars.0.intial=1", status=1).stderr


def test_inspect_prints_names_as_they_are_written(cli, write_pack):
    pack = write_pack(bars="bars: [{name: '[bold]x[/] :tada:'}]", affordances="affordances: []")
    assert cli("inspect", pack).stdout.count("[bold]x[/] :tada:") == 2  # as a meter, and as an input


@pytest.mark.parametrize("arguments", [["validate"], ["inspect", "village", "--format", "xml"], ["new"]])
def test_bad_usage_exits_with_2(cli, arguments):
    assert "Usage:" in cli(*arguments, status=2).stderr


def test_new_copies_the_starter_with_its_comments(cli, tmp_path):
    cli("new", tmp_path / "my packs" / "first")
    assert read_pack(tmp_path / "my packs" / "first").files == read_pack("village").files


def test_new_makes_an_empty_universe_that_has_no_problems(cli, tmp_path):
    cli("new", tmp_path / "bare", "--empty")
    facts = json.loads(cli("inspect", tmp_path / "bare", "--json").stdout)
    assert (facts["diagnostics"], facts["meters"], facts["affordances"]) == ([], ["energy"], [])
    assert "--from" in cli("new", tmp_path / "both", "--empty", "--from", "maze", status=2).stderr


def test_a_new_pack_stands_alone_even_if_its_original_shares_actions(cli, write_pack, tmp_path):
    original = write_pack("shared/original")
    (original.parent / "global_actions.yaml").write_text("custom_actions: [{name: REST}]")
    cli("new", tmp_path / "copy", "--from", original)
    assert load(tmp_path / "copy").hash == load(original).hash
    assert load(tmp_path / "copy").action_names[-1] == "REST"


def test_new_overwrites_nothing_and_leaves_nothing_behind(cli, write_pack, tmp_path):
    pack = write_pack()
    before = read_pack(pack).files
    assert "already exists" in cli("new", pack, status=1).stderr
    assert "cannot create" in cli("new", pack / "bars.yaml" / "inside", status=1).stderr
    assert 'did you mean "village"?' in cli("new", tmp_path / "other", "--from", "vilage", status=1).stderr
    assert read_pack(pack).files == before
    assert not (tmp_path / "other").exists()


def test_schema_writes_one_file_for_each_file_of_a_pack(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "# yaml-language-server: $schema=" in cli("schema").stdout
    titles = {path.name: json.loads(path.read_text())["title"] for path in (tmp_path / "schemas").iterdir()}
    assert len(titles) == 18
    assert titles["drive_as_code.schema.json"] == "drive_as_code.yaml"
    assert "cannot write" in cli("schema", "--out", "schemas/bars.schema.json", status=1).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["validate", "village"]])
def test_the_quick_commands_import_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "worldloom_studio.cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numba", "PySide6"}


def test_a_gymnasium_id_starts_a_pack_that_the_other_commands_take(cli, tmp_path):
    cli("new", tmp_path / "swing", "--from", "gym:Pendulum-v1")
    assert "is valid" in cli("validate", tmp_path / "swing", "--set", "gym.arguments.g=5").stdout
    facts = json.loads(cli("inspect", tmp_path / "swing", "--json").stdout)
    assert (facts["kind"], facts["hash"]) == ("gym", load("gym:Pendulum-v1").hash)
    assert (facts["meters"], facts["action_bounds"]) == ([], {"TORQUE": [-2, 2]})
    assert "TORQUE from -2 to 2" in cli("inspect", "gym:Pendulum-v1").stdout
