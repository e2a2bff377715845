import numpy as np
import pytest
import torch
from torch import tensor

from graph_simulator import simulated_graphs
from worldloom.agents.buffers.replay import TransitionBatch
from worldloom.agents.cuda_graphs import CudaGraphCache
from worldloom.agents.muzero.buffer import MuZeroReplayBuffer, SearchTargets
from worldloom.agents.muzero.targets import SymmetryTables, make_unroll_batch
from worldloom.training.learner_classes import learner_class
from worldloom.universe import load

RUNNING, ENDED, CUT = range(3)


def remembered(*steps, pack="gym:CartPole-v1"):
    """A lone world's steps, each a reward and how it left the episode. State t shows t, and leads to one that shows
    t + 1, or 100 + t if the episode is then over."""
    universe = load(pack, ["brain.algorithm=muzero"])
    network = learner_class("muzero").settings_type.for_pack(universe).untrained_network(universe, torch.Generator())
    buffer, size, actions = MuZeroReplayBuffer(16, 1, network), universe.observation.size, len(universe.action_names)
    allowed = torch.ones(1, actions, dtype=torch.bool)
    for t, (reward, state) in enumerate(steps):
        seen, reached = (torch.full((1, size), float(number)) for number in (t, t + 100 if state else t + 1))
        step = TransitionBatch(
            seen, tensor([t % 2]), tensor([reward]), tensor([state == ENDED]), tensor([state > 0]), reached, allowed
        )
        buffer.add_with_targets(step, allowed, SearchTargets(torch.eye(actions)[None, t % actions], None), None)
    return buffer


def unrolled(buffer, start, unroll=3, n_step=2, discount=0.5, count=1):
    """A state is valued at ten times what it shows."""
    return make_unroll_batch(
        buffer,
        torch.full((count,), start),
        unroll=unroll,
        n_step=n_step,
        discount=discount,
        value_fn=lambda inputs: 10 * inputs[:, 0],
        generator=torch.Generator().manual_seed(0),
    )


def column(values):
    return values[:, 0].tolist()


def test_within_an_episode_each_state_has_its_own_targets_and_the_reward_that_follows_it():
    found = unrolled(remembered(*[(reward, RUNNING) for reward in (1, 2, 4, 8, 16, 32, 64)]), start=1)
    assert column(found.inputs[..., 0]) == [1, 2, 3, 4]
    assert (column(found.actions), column(found.rewards)) == ([1, 0, 1], [2, 4, 8])
    assert column(found.values) == [2 + 2 + 30 / 4, 4 + 4 + 40 / 4, 8 + 8 + 50 / 4, 16 + 16 + 60 / 4]
    assert column(found.policy_target.argmax(2)) == [1, 0, 1, 0]
    assert found.step_mask.all()


def test_past_an_ending_reward_and_value_are_zero_and_the_next_episode_is_never_read():
    buffer = remembered((1, RUNNING), (2, ENDED), (50, RUNNING), (50, RUNNING), (50, RUNNING))
    found = unrolled(buffer, start=0, count=40)
    assert (column(found.rewards), column(found.values)) == ([1, 2, 0], [1 + 0.5 * 2, 2, 0, 0])
    assert (column(found.step_mask), column(found.value_mask)) == ([True, True, False, False], [True] * 4)
    assert [set(moves.tolist()) for moves in found.actions] == [{0}, {1}, {0, 1}]


def test_at_a_time_limit_values_lean_on_the_last_real_observation_and_nothing_beyond_is_known():
    found = unrolled(remembered((1, RUNNING), (2, CUT), (50, RUNNING), (50, RUNNING), (50, RUNNING)), start=0)
    assert column(found.values)[:2] == [1 + 0.5 * 2 + 1010 / 4, 2 + 1010 / 2]
    assert column(found.inputs[..., 0])[:3] == [0, 1, 101]
    assert column(found.value_mask) == [True, True, False, False]


def test_the_present_is_no_ending_either():
    found = unrolled(remembered((1, RUNNING), (2, RUNNING)), start=1)
    assert (column(found.values)[0], column(found.value_mask)) == (2 + 20 / 2, [True, False, False, False])


@pytest.mark.parametrize(("start", "result"), [(0, 1), (1, -1), (4, 1)])
def test_in_self_play_each_side_gets_the_result_as_it_sees_it(start, result):
    won_by_the_first_player = remembered(*[(0, RUNNING)] * 4, (1, ENDED), (0, RUNNING))
    found = unrolled(won_by_the_first_player, start, unroll=1, n_step=9, discount=-1)
    assert column(found.values) == [result, -result * (start < 4)]


def test_in_self_play_a_bootstrapped_value_changes_sign_with_the_mover():
    buffer = remembered(*[(0, RUNNING)] * 6)
    assert [unrolled(buffer, 0, 0, n, discount=-1).values.item() for n in (1, 2, 3)] == [-10, 20, -30]


def test_a_rearranged_lesson_keeps_each_share_with_its_move():
    found = unrolled(remembered(*[(0, RUNNING)] * 6, pack="tictactoe"), start=0, unroll=2)
    symmetries = load("tictactoe").symmetries
    for number, symmetry in enumerate(symmetries):
        turned = found.transformed(SymmetryTables.from_symmetries(symmetries, torch.device("cpu")), number)
        assert column(turned.actions) == column(turned.policy_target.argmax(2))[:2]
        np.testing.assert_equal(symmetry.actions[turned.actions], found.actions.numpy())


def test_search_targets_follow_their_steps_when_adding_is_replayed_as_a_graph():
    buffer, number = remembered(), torch.zeros(1)
    allowed, inputs = torch.ones(1, 2, dtype=torch.bool), torch.zeros(1, 4)
    step = TransitionBatch(inputs, tensor([0]), number, tensor([False]), tensor([False]), inputs, allowed)

    with simulated_graphs() as replays:
        graphs = CudaGraphCache(torch.device("cpu"))
        for t in range(6):
            graphs.run(buffer.add_with_targets, step, allowed, SearchTargets(number.fill_(t).expand(1, 2), None), None)

    assert replays
    assert column(buffer.search_targets.policy_target[:6]) == [0, 1, 2, 3, 4, 5]
