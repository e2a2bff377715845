"""A blank network's search with the true rules, and what a learned model hands to the search."""

from functools import cache

import numpy as np
import pytest
import torch

from boards import played
from worldloom.agents import Policy
from worldloom.agents.tree_search.action_sets import encode_actions
from worldloom.agents.tree_search.search import RootNoise, TreeSearch
from worldloom.learners import BUILT_IN_LEARNERS
from worldloom.search.mcts import Tree
from worldloom.training.learner_classes import learner_class
from worldloom.universe import load
from worldloom.worlds import open_world


def blank(pack, algorithm="alphazero", scrambled=False, **search):
    universe = load(pack, [f"brain.algorithm={algorithm}", *(f"brain.search.{k}={v}" for k, v in search.items())])
    generator = torch.Generator().manual_seed(0)
    network = learner_class(algorithm).settings_type.for_pack(universe).untrained_network(universe, generator)
    for weights in network.requires_grad_(False).parameters() if scrambled else ():
        weights.add_(torch.randn(weights.shape, generator=generator), alpha=0.2)
    return Policy(network.requires_grad_(False))


def searched(policy, world):
    return policy.search(world.observations, world.action_masks, world)


@cache
def minimax(cells):
    """For the player to move, written apart from the product's own solver."""
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    if any(cells[a] == cells[b] == cells[c] != 0 for a, b, c in lines):
        return -1
    mover = 1 + sum(map(bool, cells)) % 2
    return max((-minimax((*cells[:at], mover, *cells[at + 1 :])) for at in range(9) if not cells[at]), default=0)


@pytest.mark.parametrize("root", ["puct", "gumbel"])
@pytest.mark.parametrize(
    ("pack", "moves", "best"),
    [
        ("tictactoe", "A1 A2 B1 B2", "C1"),
        ("tictactoe", "A1 A2 B1 B2 A3", "C2"),
        ("tictactoe", "A1 B2 C3 B3", "B1"),
        ("tictactoe", "A1 B2 B1", "C1"),
        ("connect4", "A B A B A B", "A"),
        ("connect4", "A B A B A", "A"),
    ],
    ids=["first wins", "second wins", "first blocks", "second blocks", "wins a column", "blocks a column"],
)
def test_search_takes_a_win_and_blocks_a_loss_for_either_player(pack, moves, best, root):
    world = played(pack, moves)
    (action,) = blank(pack, simulations=80, root=root).act(world.observations, world.action_masks)
    assert world.universe.action_names[action] == best


@pytest.mark.parametrize("moves", ["B2 B3", "A1 B2 C3", "A1 A2 B2", "A1 C3 A3 A2", "B2 A1 C3"])
def test_search_converges_to_the_minimax_value_and_a_move_that_keeps_it(moves):
    world = played("tictactoe", moves)
    tree, cells = Tree.of(searched(blank("tictactoe", simulations=1200), world).trees), world.scene().stage.cells
    assert tree.value() == pytest.approx(minimax(cells), abs=0.05)
    world.step(np.array([tree.best_slot]))
    assert -minimax(world.scene().stage.cells) == minimax(cells)


def test_the_network_is_never_asked_about_a_finished_game():
    policy, seen = blank("tictactoe", simulations=12), []
    policy.network.register_forward_pre_hook(lambda _, arguments: seen.extend(arguments[0]))
    tree = Tree.of(searched(policy, played("tictactoe", "A1 B1 A2 A3 B2 C3 B3")).trees)
    assert (tree.nodes["is_terminal"].sum(), np.count_nonzero(tree.nodes["visits"])) == (2, 5)
    assert [int(observation[:18].sum()) for observation in seen] == [8, 8]


def test_the_true_rules_stand_in_for_a_mask_that_is_not_given():
    world = played("tictactoe", "A1 B1 A2 A3 B2 C3 B3")
    tree = Tree.of(blank("tictactoe", simulations=4).search(world.observations, None, None).trees)
    assert {world.universe.action_names[branch.slot] for branch in tree.branches()} == {"C1", "C2"}


def test_against_a_bot_nothing_changes_sign():
    policy = blank("tictactoe", simulations=30, self_play=False)
    tree = Tree.of(searched(policy, played("tictactoe", "A1 B2")).trees)
    assert set(tree.nodes["discount"].tolist()) == {0, 1}
    assert tree.nodes["reward"].min() == -1


def test_alphazero_searches_a_town_without_disturbing_it_or_knowing_its_dice():
    policy, world = blank("village"), open_world(load("village"), 2)
    before = world.get_state()
    tree = Tree.of(searched(policy, world).trees)
    np.testing.assert_equal(world.get_state(), before)

    world.set_state(before | {"agents.key": before["agents.key"] + np.uint64(1)})
    assert Tree.of(searched(policy, world).trees).nodes.tolist() == tree.nodes.tolist()
    assert tree.simulations == policy.simulations
    assert policy.search(world.observations, world.action_masks, None) is None


@pytest.mark.parametrize("algorithm", [name for name in BUILT_IN_LEARNERS if "zero" in name])
def test_no_learner_takes_a_masked_action_even_with_noise_and_one_legal_move(algorithm):
    network, random = blank("connect4", algorithm, simulations=3).network, np.random.default_rng(0)
    world = open_world(load("connect4").against(None), 14)
    allowed = torch.cat([torch.eye(7, dtype=torch.bool), ~torch.eye(7, dtype=torch.bool)])
    search = TreeSearch(network, torch.tensor(world.observations), allowed, 3, noise=RootNoise(random, 0.25, 0.3)).run()
    assert allowed[torch.arange(14), search.best_actions()].all()


@pytest.mark.parametrize(
    ("pack", "algorithm"),
    [
        ("gym:CartPole-v1", "muzero"),
        ("gym:CartPole-v1", "efficientzero"),
        ("gym:Pendulum-v1", "sampled-efficientzero"),
        ("connect4", "sampled-efficientzero"),
        ("2048", "stochastic-muzero"),
    ],
)
def test_the_search_imagines_what_training_unrolls(pack, algorithm):
    policy = blank(pack, algorithm, scrambled=True, simulations=40, unroll=2, root="puct")
    network, world = policy.network, open_world(load(pack))
    search = searched(policy, world)
    tree, dynamics = Tree.of(search.trees), network.dynamics
    path = max(map(tree.path, range(1, 41)), key=len)
    decisions = [node for node in path if not tree.nodes["is_chance"][tree.nodes["parent"][node]]][:2]
    states = [node for node in path if not tree.nodes["is_chance"][node]][:2]
    moves = [
        search.action_set.actions_at(tree.nodes["parent"][node], tree.nodes["slot"][node, None]) for node in decisions
    ]
    codes = torch.eye(32)[tree.nodes["slot"][states, None]] if pack == "2048" else None

    first = network.represent(network.preprocess(torch.tensor(world.observations)))
    unrolled = dynamics.unroll(
        first,
        encode_actions(
            network, torch.tensor(np.array(moves)).to(torch.float32 if network.gaussian_head else torch.int64)
        ),
        codes,
    )

    rewards = dynamics.reward.decode(unrolled.reward_logits)[:, 0].numpy()
    rewards = np.diff(rewards, prepend=0) if "efficient" in algorithm else rewards
    values = network.prediction_head.value.decode(network.predict(unrolled.latents[:, 0])[1])
    assert len(states) == 2
    np.testing.assert_allclose(tree.nodes["reward"][states], rewards, rtol=1e-2, atol=1e-2)
    np.testing.assert_allclose(tree.nodes["raw_value"][states], values, rtol=1e-2, atol=1e-2)


def test_drawn_actions_have_their_share_of_the_draws_for_a_prior():
    continuous = searched(
        blank("gym:Pendulum-v1", "sampled-efficientzero", samples=5), open_world(load("gym:Pendulum-v1"))
    )
    assert continuous.trees.edges["prior"][0, 0].tolist() == pytest.approx([0.2] * 5)

    policy = blank("gomoku", "sampled-efficientzero", samples=8, simulations=2)
    policy.network.prediction_head.policy.bias[[10, 20]] = torch.tensor([30 + np.log(3), 30], dtype=torch.float32)
    search = searched(policy, played("gomoku", ""))
    priors = search.trees.edges["prior"][0, 0]
    assert dict(zip(search.action_set.sampled_actions[0, 0][priors > 0], priors[priors > 0], strict=True)) == {
        10: 0.75,
        20: 0.25,
    }


@pytest.mark.parametrize(("pack", "algorithm"), [("gym:Pendulum-v1", "sampled-efficientzero"), ("2048", "alphazero")])
def test_a_policys_action_depends_on_its_own_row_alone(pack, algorithm):
    policy, world = blank(pack, algorithm, scrambled=True), open_world(load(pack), 4)
    together = policy.act(world.observations, world.action_masks)
    np.testing.assert_allclose(policy.act(world.observations[3:], world.action_masks[3:]), together[3:], atol=1e-4)
