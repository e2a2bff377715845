"""Install the example plug-in with pip, beside this environment, and use it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "worldloom-tightrope"

USE = """
import sys
from typer.testing import CliRunner
from worldloom_studio.cli import app
from worldloom_studio.bench.window.soak import soak_window

def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout

run("train", "pack", "--set=brain.algorithm=a2c", "--steps=30000", "--out=run")
run("export", "run", "--video=rope.mp4", "--size=320x240", "--to=5")
assert "Plug-ins: rope, a2c" in run("--version")
assert not (errors := soak_window("pack", 2, seconds=60, max_actions=50, rest_seconds=0.03).errors), errors
print(run("eval", "run", "--json"))
"""


def test_a_plug_in_adds_a_world_and_a_learner(tmp_path):
    shutil.copytree(EXAMPLE / "tightrope", tmp_path / "pack")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path / "site", EXAMPLE], check=True)
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    used = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert used.returncode == 0, used.stderr
    assert json.loads(used.stdout)["success_rate"] > 0.9
    assert (tmp_path / "rope.mp4").stat().st_size > 1000
