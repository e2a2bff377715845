import json
import shutil

import pytest

from worldloom.analysis import episodes
from worldloom.analysis.keeping import keep
from worldloom.analysis.sources import from_checkpoint
from worldloom.runs import Run


def test_an_episode_is_explained_and_its_books_balance(cli, trained):
    run = trained("ppo").path
    (report,) = json.loads(cli("why", run, "--checkpoint", 0, "--seed", 4, "--json").stdout)["episodes"]
    assert report["died"]
    assert report["sentence"].startswith(f"{report['meter'].capitalize()} ran out at step {report['steps']}")
    for meter in report["meters"].values():
        assert sum(entry["amount"] for entry in meter["entries"]) == pytest.approx(meter["end"] - meter["start"])
    assert cli("why", run, "--checkpoint", 0, "--seed", 4).stdout.startswith(report["sentence"])

    many = json.loads(cli("why", run, "--checkpoint", 0, "--seed", 3, "--episodes", 3, "--json").stdout)
    assert many["episodes"][1] == report
    assert sum(deaths["count"] for deaths in many["deaths"]) == 3
    assert "It died in 2 of 2 layouts." in cli("why", run, "--checkpoint", 0, "--episodes", 2).stdout


@pytest.mark.parametrize("kind", ["ppo", "gym", "recurrent", "ragdoll"])
def test_an_episode_that_is_too_long_to_keep_is_explained_as_a_whole(cli, trained, monkeypatch, kind):
    def explained():
        report = cli("why", trained(kind).path, "--episodes", 3, "--json").stdout
        return json.loads(report, parse_float=lambda number: round(float(number), 8))

    whole = explained()
    for kept in (1, 7):
        monkeypatch.setattr(episodes, "MAX_STEPS", kept)

        assert max(report["steps"] for report in whole["episodes"]) > kept + 1
        assert explained() == whole


def test_a_recording_that_begins_later_says_from_where_it_counts(cli, trained, tmp_path):
    run = Run.open(shutil.copytree(trained("ppo").path, tmp_path / "run"))
    stream = from_checkpoint(run)
    clip = keep(run, list(stream.moments)[5:9], stream.steps)

    said = cli("why", run.path, "--recording", clip.record.number).stdout

    assert f"reward, {clip.record.total_reward:,.5g} from step 5\n" in said
    assert "the closest call since step 5" in said


@pytest.mark.parametrize("kind", ["ppo", "gym"])
def test_a_recording_is_explained(cli, trained, kind):
    record = trained(kind).recording(0).record
    (report,) = json.loads(cli("why", trained(kind).path, "--recording", 0, "--json").stdout)["episodes"]
    assert report["steps"] == record.length
    assert bool(report["meters"]) == (kind == "ppo")
    assert all(entry["kind"] != "unexplained" for meter in report["meters"].values() for entry in meter["entries"])


def test_mistakes_are_told_plainly(cli, trained, tmp_path):
    run = trained("ppo").path
    cli("why", run, "--recording", 1, "--seed", 0, status=2)
    assert "has no recording 999" in cli("why", run, "--recording", 999, status=1).stderr
    assert "there is no stage 99" in cli("why", run, "--stage", 99, status=1).stderr
    assert "is not a run" in cli("why", tmp_path, status=1).stderr
