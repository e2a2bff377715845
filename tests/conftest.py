import compileall
import gc
import os
import signal
import sys
from functools import cache
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from quick_tier import DurationRecorder, QuickTier

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Each core has a worker. A second thread for a tiny network would only wait its turn, while the first spins.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

TOWNLET = Path(__file__).parents[2] / "shared" / "townlet"


def pytest_addoption(parser):
    parser.addoption("--pictures", metavar="FOLDER", help="save the walk-through's screenshots there")
    parser.addoption("--quick", action="store_true", help="run about a minute of tests, from every area")
    parser.addoption("--record-durations", action="store_true", help="update the times that --quick chooses by")


def pytest_configure(config):
    durations = config.rootpath / "tests" / "durations.json"
    if config.option.quick:
        config.pluginmanager.register(QuickTier(durations))
    if not hasattr(config, "workerinput"):
        if config.option.record_durations:
            config.pluginmanager.register(DurationRecorder(durations))
        # Many tests start the program afresh. Where Python may not write bytecode, each would compile all of it.
        for package in ("core", "studio"):
            compileall.compile_dir(config.rootpath / package, quiet=2)


def pytest_collection_finish():
    """What is imported stays, so the garbage collector need not walk it again and again."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="module")
def _nothing_left_from_the_last_file():
    """Qt restyles every living widget whenever a window opens, and the collector walks all that is not frozen."""
    if widgets := sys.modules.get("PySide6.QtWidgets"):
        from PySide6.QtCore import QEvent

        for window in widgets.QApplication.topLevelWidgets():
            if isinstance(window, widgets.QMainWindow):
                window.deleteLater()
        widgets.QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_is_heard():
    """A background job ignores SIGINT, and so would each process that a test starts. A handler is not handed down."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@pytest.fixture(scope="session")
def townlet():
    """The folder of Townlet's packs and traces, which is kept outside the project."""
    if not TOWNLET.is_dir():
        pytest.skip("Townlet's packs and traces are not in ../shared/townlet")
    return TOWNLET


@pytest.fixture
def gpu():
    """The first NVIDIA GPU. A test that asks for it should be marked `gpu`."""
    import torch

    pytest.importorskip("numba_cuda", reason="the cuda extra is not installed")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no NVIDIA GPU")
    return torch.device("cuda", 0)


@pytest.fixture(autouse=True, scope="session")
def _settings_of_nobody(tmp_path_factory):
    """No test reads or writes the settings of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORLDLOOM_SETTINGS", str(tmp_path_factory.mktemp("settings")))
        yield


@pytest.fixture
def write_pack(tmp_path):
    """Write a small pack. Each keyword replaces one file, given as data, text or bytes; None leaves it out."""

    def write(name="pack", **files):
        defaults = {
            "bars": {
                "bars": [{"name": "energy", "base_depletion": 0.0625}],
                "terminal_conditions": [{"meter": "energy", "operator": "<=", "value": 0}],
            },
            "affordances": {
                "affordances": [
                    {
                        "name": "Bed",
                        "position": [1, 1],
                        "effect_pipeline": {"on_start": [{"meter": "energy", "amount": 0.5}]},
                    }
                ]
            },
            "substrate": {"type": "grid", "grid": {"width": 3, "height": 3}},
        }
        folder = tmp_path / name
        folder.mkdir(parents=True, exist_ok=True)
        for stem, content in (defaults | files).items():
            if isinstance(content, dict):
                content = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
            if content is not None:
                (folder / f"{stem}.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Gives a briefly trained run of each kind, made once and shared: copy its folder before changing it."""
    import toy_environments  # noqa: F401
    from worldloom.runs import Run
    from worldloom.training import Budget, Trainer
    from worldloom.universe import load

    small = ["training.population.num_agents=16", "training.training.batch_size=32"]
    recording = "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}"
    recipes = {
        "ppo": ("village", [*small, recording]),
        "dqn": ("village", [*small, "brain.algorithm=dqn"]),
        "structured": ("tower", [*small, "brain.architecture={type: structured}"]),
        "recurrent": ("signpost", small),
        "gym": ("gym:CartPole-v1", [recording]),
        "continuous": ("gym:Pendulum-v1", []),
        "choices": ("gym:toy/Locks-v0", [recording]),
        "ragdoll": ("ragdoll", [*small[:1], recording, "brain.ppo.evaluation_episodes=4"]),
    }
    quick = "brain.search={simulations: 6, evaluation_episodes: 4, updates_per_step: 0.02}"
    tower = "brain.architecture={type: residual, residual: {channels: 4, blocks: 1, hidden_layers: [8]}}"
    searching = {
        "alphazero": ("connect4", [*small, quick, tower, recording, "board.opponent=rules"]),
        "muzero": ("tictactoe", [*small, quick, "brain.algorithm=muzero"]),
        "stochastic": ("2048", [*small, quick, "tiles.lifespan=20"]),
        "sampled": ("gym:Pendulum-v1", [*small, quick, "brain.algorithm=sampled-efficientzero", "gym.lifespan=12"]),
    }

    @cache
    def run_of(kind):
        pack, overrides = (recipes | searching)[kind]
        with Trainer.start(load(pack, overrides=overrides), tmp_path_factory.mktemp("runs") / kind) as trainer:
            while not trainer.has_spent(Budget(steps=3072 if kind in recipes else 512)):
                next(trainer)
        return Run.open(trainer.run.path)

    return run_of


@pytest.fixture
def cli():
    """Run the command line in this process and return the result, having checked its exit status."""
    from typer.testing import CliRunner

    from worldloom_studio.cli import app

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
