import json
import subprocess
import sys
from pathlib import Path

import pytest

import quick_tier

CONFTEST = """
from quick_tier import DurationRecorder, QuickTier

def pytest_configure(config):
    config.pluginmanager.register({}(config.rootpath / "durations.json"))
"""
MIXED = """
import time, pytest

def test_new(): ...
def test_slow(): time.sleep(0.21)
@pytest.mark.parametrize("case", range(3))
def test_many(case): ...
@pytest.mark.gpu
def test_on_a_gpu(): pytest.skip()
"""
DURATIONS = {"test_slow": 5, "test_many": 0.08, "test_dear": 1.5, "test_less_dear": 0.5, "test_endless": 30}


@pytest.fixture
def run_with(tmp_path):
    """Run a small suite under one of the plug-ins, and return the names of the tests that it chose."""
    (tmp_path / "test_mixed.py").write_text(MIXED)
    (tmp_path / "test_dear.py").write_text("def test_dear(): ...\ndef test_less_dear(): ...")
    (tmp_path / "test_endless.py").write_text("def test_endless(): ...")
    (tmp_path / "pytest.ini").write_text(f'[pytest]\npythonpath = "{Path(quick_tier.__file__).parent.as_posix()}"')

    def run(plugin, durations, *arguments):
        (tmp_path / "conftest.py").write_text(CONFTEST.format(plugin.__name__))
        (tmp_path / "durations.json").write_text(json.dumps(durations))
        command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-q", *arguments]
        output = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
        return {line.partition("::")[2] for line in output.splitlines() if ".py::" in line}

    return run


def test_the_quick_tier_has_new_tests_the_cases_that_fit_and_the_cheapest_of_a_slow_file(run_with):
    chosen = run_with(quick_tier.QuickTier, DURATIONS, "--collect-only")

    assert chosen == {"test_new", "test_many[0]", "test_many[1]", "test_less_dear"}


def test_recording_updates_what_ran_keeps_what_did_not_and_forgets_what_is_gone(run_with, tmp_path):
    run_with(quick_tier.DurationRecorder, DURATIONS | {"test_gone": 1, "test_on_a_gpu": 9}, "test_mixed.py")

    recorded = quick_tier.read_durations(tmp_path / "durations.json")
    assert 0.2 < recorded.pop("test_slow") != DURATIONS["test_slow"]
    assert recorded == {"test_dear": 1.5, "test_less_dear": 0.5, "test_endless": 30, "test_on_a_gpu": 9}
