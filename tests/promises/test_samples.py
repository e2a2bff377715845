import json
import shutil
from pathlib import Path

import pytest

from promises.keep_samples import readings
from worldloom.deploy import trained
from worldloom.runs import records
from worldloom.universe.schema import base

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(params=sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def sample(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "sample")


def test_the_newest_formats_have_samples():
    assert (SAMPLES / f"format-{max(base.FORMAT, records.FORMAT, trained.FORMAT)}").is_dir()


def test_stored_files_read_as_they_did(sample):
    stored = json.loads((sample / "readings.json").read_text())
    assert stored["recordings"]
    assert readings(sample) == stored


def test_a_stored_sweep_reports_and_its_run_trains_on(cli, sample):
    (run,) = json.loads(cli("sweep", "--resume", sample / "sweep", "--json").stdout)["runs"]
    resumed = cli("train", "--resume", run, "--steps", 1024, "--json")
    assert json.loads(resumed.stdout)["steps"] == 1024
    assert "lost" not in resumed.stderr
