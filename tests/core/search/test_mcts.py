"""The search on models that are small enough to follow by hand."""

import numpy as np
import pytest

from worldloom.search.mcts import (
    BackupRule,
    BatchedTree,
    Expansion,
    InteriorSelection,
    RootSelection,
    SearchConfig,
    Tree,
)


class Bandit:
    """Each edge of the root pays its reward and ends the episode."""

    def __init__(self, rewards):
        self.rewards, self.asked = np.array(rewards, np.float32), []

    def expand(self, node, parents, slots):
        self.asked += slots[slots >= 0].tolist()
        rewards = np.take_along_axis(
            np.broadcast_to(self.rewards, (len(slots), self.rewards.shape[-1])), slots[:, None], 1
        )
        return Expansion(np.zeros((len(slots), 1), np.float32), 0, rewards[:, 0], 0, is_terminal=True)


class Corridor:
    """Every node has one edge, which pays 1, and is guessed to be worth 10."""

    def __init__(self, discount):
        self.discount = discount

    def expand(self, node, parents, slots):
        return Expansion(np.ones((1, 1), np.float32), 10, 1, self.discount)


class Wilderness:
    """An endless tree whose every node follows from the path to it."""

    def __init__(self, seeds):
        self.seeds = {0: np.array(seeds)}

    def expand(self, node, parents, slots):
        self.seeds[node] = np.array(
            [self.seeds[p][b] * 5 % 9973 + s for b, (p, s) in enumerate(zip(parents, slots, strict=True))]
        )
        draws = np.array([np.random.default_rng(seed + 1).random(5) for seed in self.seeds[node]], np.float32)
        return Expansion(draws[:, :3] / draws[:, :3].sum(1, keepdims=True), draws[:, 3], draws[:, 4], 0.9)


def roots(*priors, value=0.0):
    return Expansion(np.array(priors, np.float32), value)


def grown(config, priors, model, **options):
    trees = BatchedTree(config, roots(priors), **options)
    trees.search(model)
    return Tree.of(trees)


def visits(tree, node=0):
    return {branch.slot: branch.visits for branch in tree.branches(node)}


def test_puct_visits_match_a_hand_calculation():
    # The score is Q + 1.25 P sqrt(N) / (1 + n), to three digits, with P = (0.7, 0.3) and Q = (0, 0.5) once tried.
    # N = 1: 0.875 against 0.375.          N = 2: 1.237 / 2 = 0.619 against 0.530.
    # N = 3: 1.516 / 3 = 0.505 to 0.650.   N = 4: 1.75 / 3 = 0.583 against 0.5 + 0.75 / 2 = 0.875.
    # N = 5: 0.652 against 0.780.          N = 6: 0.714 against 0.730.     N = 7: 0.772 against 0.698.
    tree = grown(SearchConfig(7, child=InteriorSelection.BOUNDED_PUCT), [0.7, 0.3], Bandit([0, 0.5]))
    assert [visits(tree.after(count))[1] for count in range(1, 8)] == [0, 0, 1, 2, 3, 4, 4]
    assert (tree.best_slot, tree.value()) == (1, pytest.approx(4 * 0.5 / 8))


@pytest.mark.parametrize(
    ("discount", "value"),
    [
        (0.5, (0 + (1 + 5) + (1 + 0.5 * (1 + 5))) / 3),
        (-1.0, (0 + (1 - 10) + (1 - (1 - 10))) / 3),
    ],
)
def test_a_backup_discounts_each_edge_and_changes_sign_with_the_mover(discount, value):
    assert grown(SearchConfig(2), [1], Corridor(discount)).value() == pytest.approx(value)


def test_a_final_node_is_expanded_once_and_backs_up_its_result_at_every_visit():
    tree = grown(SearchConfig(20), [0.5, 0.5], model := Bandit([1, 3]))
    assert sorted(model.asked) == [0, 1]
    assert [(branch.q_value, branch.visits > 1) for branch in tree.branches()] == [(3, True), (1, True)]
    assert tree.simulations == sum(visits(tree).values()) == 20


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_size_of_the_rewards_changes_nothing(scale):
    usual, scaled = (
        grown(SearchConfig(30), [0.2, 0.5, 0.3], Bandit(np.array([2, 1, 3]) * size)) for size in (1, scale)
    )
    assert visits(scaled) == visits(usual)
    assert scaled.best_slot == 2


def test_equal_values_leave_the_visits_to_the_prior():
    assert visits(grown(SearchConfig(40), [0.75, 0.25], Bandit([2, 2]))) == {0: 30, 1: 10}


def test_ties_are_broken_by_each_trees_key():
    trees = BatchedTree(SearchConfig(1), roots(*[[0.25] * 4] * 200), keys=np.arange(200))
    assert np.bincount(trees.search(Bandit([0] * 4)).slots).min() > 30


@pytest.mark.parametrize("root", RootSelection)
@pytest.mark.parametrize("simulations", [2, 30])
def test_a_forbidden_edge_gets_no_visit_and_no_share_however_good(root, simulations):
    random = np.random.default_rng(0)
    allowed = random.random((100, 6)) < 0.5
    allowed[:, 0], allowed[0] = True, np.arange(6) == 4
    gumbel = random.gumbel(size=allowed.shape) + 50 * ~allowed
    trees = BatchedTree(SearchConfig(simulations, root), roots(*allowed / allowed.sum(1, keepdims=True)), gumbel=gumbel)

    verdict = trees.search(Bandit(random.random(allowed.shape) + 100 * ~allowed))

    assert allowed[np.arange(100), verdict.slots].all()
    assert not trees.edges["child"][:, 0][~allowed].any()
    assert not verdict.action_weights[~allowed].any()
    np.testing.assert_allclose(verdict.action_weights.sum(1), 1, rtol=1e-5)


def test_sequential_halving_of_four_actions_ends_at_six_six_two_two():
    config = SearchConfig(16, RootSelection.SEQUENTIAL_HALVING, InteriorSelection.IMPROVED_POLICY, considered=4)
    tree = grown(config, [0.24, 0.24, 0.24, 0.24, 0.04], Bandit([1, 4, 2, 3, 9]))
    assert (tree.best_slot, visits(tree)) == (1, {1: 6, 3: 6, 0: 2, 2: 2, 4: 0})


def test_the_improved_policy_matches_a_hand_calculation():
    # Two simulations try the first two. The third has v_mix = (0 + 2 (0.5 × 1 + 0.3 × 3) / 0.8) / 3 = 7 / 6.
    # Scaled from 1 to 3 the values are 0, 1 and 1 / 12, and sigma multiplies them by (50 + 1) × 0.1.
    trees = BatchedTree(SearchConfig(2, RootSelection.SEQUENTIAL_HALVING, considered=2), roots([0.5, 0.3, 0.2]))
    weights = np.array([0.5, 0.3, 0.2]) * np.exp(5.1 * np.array([0, 1, 1 / 12]))
    np.testing.assert_allclose(trees.search(Bandit([1, 3, 0])).action_weights[0], weights / weights.sum(), rtol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_gumbel_search_improves_the_policy_in_expectation_even_with_two_simulations(seed):
    random = np.random.default_rng(seed)
    prior, values = random.dirichlet(np.ones(6)), random.normal(size=6)
    config, start = (
        SearchConfig(2, RootSelection.SEQUENTIAL_HALVING, considered=2),
        roots(*[prior] * 4000, value=prior @ values),
    )

    verdict = BatchedTree(config, start, gumbel=random.gumbel(size=(4000, 6))).search(Bandit(values))

    assert values[verdict.slots].mean() > prior @ values + 0.05
    assert (verdict.action_weights @ values).mean() > prior @ values + 0.05


def test_a_chance_node_visits_its_outcomes_in_proportion_whatever_they_pay():
    trees = BatchedTree(SearchConfig(40), roots([0.5, 0.3, 0.2])._replace(is_chance=True))
    trees.search(Bandit([0, 0, 10]))
    assert visits(Tree.of(trees)) == {0: 20, 1: 12, 2: 8}


def test_a_proven_win_is_chosen_over_a_move_with_more_visits():
    config = SearchConfig(12, child=InteriorSelection.BOUNDED_PUCT, backup=BackupRule.SOLVER)
    tree = grown(config, [0.93, 0.07], Bandit([-0.1, 1]))
    assert visits(tree)[0] > visits(tree)[1] > 0
    assert (tree.best_slot, tree.value()) == (1, 1)


@pytest.mark.parametrize(
    "parts",
    [
        (RootSelection.PUCT, InteriorSelection.PUCT),
        (RootSelection.SEQUENTIAL_HALVING, InteriorSelection.IMPROVED_POLICY),
    ],
)
def test_a_tree_depends_on_none_of_its_neighbours_and_can_be_grown_again(parts):
    config, prior = SearchConfig(24, *parts), [0.2, 0.3, 0.5]
    crowd, alone = BatchedTree(config, roots(*[prior] * 3), keys=[7, 8, 9]), BatchedTree(config, roots(prior), keys=9)
    crowd.search(Wilderness([1, 2, 3]))
    earlier = [Tree.of(alone) for _ in alone.search_steps(Wilderness([3]))]

    whole = Tree.of(crowd, 2)
    for tree in (earlier[4], earlier[-1]):
        again = whole.after(tree.simulations)
        assert (again.nodes.tolist(), again.best_slot) == (tree.nodes.tolist(), tree.best_slot)
    assert whole.nodes.tolist() == earlier[-1].nodes.tolist()
    assert whole.path(whole.principal_variation()[-1]) == whole.principal_variation()
