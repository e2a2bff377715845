import pytest
import torch
from torch import tensor

from worldloom.agents.buffers.replay import PrioritisedReplayBuffer, ReplayBuffer, TransitionBatch


@pytest.fixture
def network(universe, build):
    return build(universe, "dqn").network


def add(replay, *marks, ended=()):
    """One step of each world, marked by its action."""
    flags = tensor([mark in ended for mark in marks])
    replay.add(TransitionBatch(tensor(0.0), tensor(marks), tensor(0.0), flags, flags, tensor(0.0), tensor(True)))


def drawn(replay, count):
    return replay.transitions.actions[replay.sample(count, torch.Generator().manual_seed(0))].tolist()


@pytest.mark.parametrize("kind", [ReplayBuffer, PrioritisedReplayBuffer])
def test_replay_keeps_the_newest_steps_and_draws_only_real_ones(network, kind):
    replay = kind(3, 2, network)
    add(replay, 1, 2)
    assert set(drawn(replay, 100)) == {1, 2}
    add(replay, 3, 4)
    add(replay, 5, 6)
    assert set(drawn(replay, 100)) == {3, 4, 5, 6}


def test_a_window_follows_one_world_round_the_ring_and_stops_at_an_ending_or_the_present(network):
    replay = ReplayBuffer(8, 2, network)
    for t in range(1, 6):
        add(replay, 10 + t, 20 + t, ended=[23])
    starts = tensor([replay.transitions.actions.tolist().index(mark) for mark in (12, 14, 22, 24)])

    window = replay.sequences(starts, 3)

    assert replay.transitions.actions[window.rows].T.tolist() == [
        [12, 13, 14],
        [14, 15, 15],
        [22, 23, 23],
        [24, 25, 25],
    ]
    assert window.valid.sum(0).tolist() == [3, 2, 2, 2]
    assert window.last.T.tolist() == [[False, False, True]] + [[False, True, True]] * 3


def test_steps_are_drawn_by_priority_and_weighted_against_it(network):
    replay = PrioritisedReplayBuffer(6, 3, network)
    add(replay, 0, 1, 2)
    replay.update_priorities(tensor([0, 1, 2]), errors=tensor([1.0, -4.0, 16.0]), alpha=0.5)
    add(replay, 3, 4, 5)

    draws = drawn(replay, 1900)
    assert [draws.count(mark) for mark in range(6)] == pytest.approx([100, 200, 400, 400, 400, 400], abs=1)
    assert replay.importance_weights(tensor([0, 1, 2]), beta=0.5).tolist() == pytest.approx([1, 2**-0.5, 1 / 2])
