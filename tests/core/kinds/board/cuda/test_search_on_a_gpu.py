"""What only a real device can show of the search: `pytest -m gpu`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from worldloom.jit.cuda.build import kernel_or_error
from worldloom.kinds.board.cuda.build import SEARCH, compare_with_cpu
from worldloom.kinds.board.cuda.search import CudaSearch
from worldloom.training import Trainer
from worldloom.training.learner_classes import learner_class
from worldloom.universe import load
from worldloom.worlds import open_world

pytestmark = pytest.mark.gpu

RESIDUAL = "brain.architecture={type: residual, residual: {channels: 8, blocks: 1, hidden_layers: [16]}}"


@pytest.fixture
def launcher(gpu):
    found = kernel_or_error(SEARCH, gpu)
    assert not isinstance(found, str), found
    return found


@pytest.mark.parametrize("root", ["puct", "gumbel"])
def test_it_agrees_with_the_cpus_on_another_board_stream_and_thread(gpu, launcher, root):
    gomoku = load("connect4", ["board.gravity=false", "board.width=5", "board.height=8"])

    def on_a_side_stream():
        with torch.cuda.stream(torch.cuda.Stream(gpu)):
            compare_with_cpu(launcher, gpu, gomoku, root)

    with ThreadPoolExecutor() as thread:
        thread.submit(on_a_side_stream).result()


def test_simulations_replay_one_graph_and_never_wait_for_the_device(gpu, launcher):
    game, trees = load("connect4"), 3000
    network = learner_class("alphazero").settings_type.for_pack(game).untrained_network(game, torch.Generator(gpu))
    world, search = open_world(game.against(None), trees), CudaSearch(launcher, network, game, trees, 10)
    inputs, allowed = (torch.from_numpy(array).to(gpu) for array in (world.observations, world.action_masks))

    for mode in ("default", "error"):
        search.begin(inputs, allowed, world, None)
        torch.cuda.set_sync_debug_mode(mode)
        try:
            assert len(list(search.search_steps())) == 10
        finally:
            torch.cuda.set_sync_debug_mode("default")

    policies = search.output().action_weights
    assert (len(search.graphs), search.graphs.take_notices()) == (1, [])
    assert policies.sum(1) == pytest.approx(1)
    assert (policies == policies[0]).all(1).mean() > 0.9


@pytest.mark.parametrize("override", ["brain.search.reanalysis=2", RESIDUAL], ids=["reanalysis", "residual"])
def test_self_play_trains_with_its_trees_on_the_device(gpu, tmp_path, override):
    small = ["training.population.num_agents=64", "training.training.batch_size=64"]
    game = load("connect4", [*small, "brain.search={simulations: 8, evaluation_episodes: 0}", override])

    with Trainer.start(game, tmp_path / "run", device="cuda") as trainer:
        while trainer.progress.steps < 2000:
            next(trainer)

        learner = trainer._loop.learner
        assert trainer.take_notices() == []
        assert len(learner.graphs) > 0
        assert {len(search.graphs) for search in learner._cuda_searches.values()} == {1}
        assert learner.non_finite() is None
