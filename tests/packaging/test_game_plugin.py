"""Install the example game with pip, beside this environment, and train, score and film it."""

import json
import os
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "worldloom-nim"

USE = """
import sys
import worldloom

env = worldloom.make(sys.argv[1], render_mode="rgb_array")
env.reset(seed=0)
assert "PySide6" not in sys.modules
assert (env.render()[..., 2] > 240).mean() > 0.02  # The stones are blue.

from typer.testing import CliRunner
from worldloom_studio.cli import app

def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout

run("train", sys.argv[1], "--set=nim.heaps=[1, 2, 4]", "--steps=5000", "--out=run")
run("export", "run", "--video=nim.mp4", "--size=320x240")
print(run("eval", "run", "--opponent=perfect", "--episodes=64", "--json"))
"""


def test_alphazero_learns_a_plug_ins_game_by_self_play(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path / "site", EXAMPLE], check=True)
    paths = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    command, variables = [sys.executable, "-c", USE, EXAMPLE / "nim"], os.environ | {"PYTHONPATH": paths}
    used = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert used.returncode == 0, used.stderr
    assert json.loads(used.stdout)["wins"] >= 26  # It begins about half of the games, and only those can be won.
    assert (tmp_path / "nim.mp4").stat().st_size > 1000
