"""The search kernel as NVIDIA's tools compile it. This needs the `cuda` extra, but no GPU."""

from functools import partial

import numpy as np
import pytest
import torch

from graph_simulator import captured_too, simulated_graphs
from worldloom.agents.muzero.learner import MuZeroLearner
from worldloom.errors import WorldloomError
from worldloom.kinds.board.cuda import build
from worldloom.kinds.board.cuda import search as searching
from worldloom.training import Trainer
from worldloom.universe import load

pytest.importorskip("numba_cuda", reason="the cuda extra is not installed")

from cuda_on_the_cpu import CPU, Lowered

GAMES = {
    "tictactoe": ("tictactoe", []),
    "connect4": ("connect4", []),
    "gomoku": ("connect4", ["board.gravity=false", "board.width=5", "board.height=8"]),
}


@pytest.fixture(scope="module")
def lowered(pytestconfig):
    return Lowered(build.SEARCH, pytestconfig.cache)


@pytest.fixture
def launcher(lowered, monkeypatch):
    return lowered.launcher(monkeypatch)


def test_it_compiles_for_an_h100_within_the_limit_on_parameters(lowered):
    lowered.assert_fit_for_an_h100()


@pytest.mark.parametrize("root", ["puct", "gumbel"])
@pytest.mark.parametrize("game", GAMES)
def test_every_search_ends_as_it_does_on_the_cpu(launcher, monkeypatch, game, root):
    monkeypatch.setattr(build, "_MIN_AGREEMENT", 1)
    monkeypatch.setattr(build, "_POLICY_TOLERANCE", 1e-5)
    monkeypatch.setattr(searching, "_WARPS", 13)  # so that the last block has threads to spare

    build.compare_with_cpu(launcher, CPU, load(*GAMES[game]), root)


def test_the_trial_before_training_passes_and_fails_if_the_rules_differ(launcher, monkeypatch):
    build.SEARCH.self_test(launcher, CPU)

    allocate = searching.allocate
    monkeypatch.setattr(
        searching, "allocate", lambda style, game, count, discount, device: allocate(style, game, count, 1.0, device)
    )
    with pytest.raises(WorldloomError, match="searches agreed with the CPU's"):
        build.SEARCH.self_test(launcher, CPU)


def test_one_graph_replays_every_simulation(launcher, monkeypatch):
    monkeypatch.setattr(launcher, "bind", lambda *given, bind=launcher.bind: captured_too(bind(*given)))
    with simulated_graphs() as replays:
        build.compare_with_cpu(launcher, CPU, load("connect4"), "puct")

    assert replays == ["CudaSearch._simulate"] * (2 * build._SIMULATIONS - 2)


def test_training_with_it_plays_the_same_games_through_reanalysis_and_an_edit(launcher, monkeypatch, tmp_path):
    def pack(simulations):
        search = f"brain.search={{simulations: {simulations}, reanalysis: 2, evaluation_episodes: 0}}"
        return load("tictactoe", [search, "training.population.num_agents=16", "training.training.batch_size=32"])

    def remembered(name):
        with Trainer.start(pack(6), tmp_path / name, "alphazero", device="cpu") as trainer:
            for steps, simulations in ((320, 6), (480, 9)):
                trainer.apply(pack(simulations))
                while trainer.progress.steps < steps:
                    next(trainer)
        return trainer._loop.learner.state()["replay"]

    expected, searches = remembered("on the host"), []
    monkeypatch.setattr(MuZeroLearner, "_load_cuda_search", lambda self: partial(searching.CudaSearch, launcher))
    monkeypatch.setattr(launcher, "bind", lambda *given, bind=launcher.bind: searches.append(given) or bind(*given))
    found = remembered("with the kernel")

    assert searches
    assert torch.equal(found["actions"], expected["actions"])
    assert np.isclose(found["policy_target"], expected["policy_target"]).all(1).mean() > 0.98
