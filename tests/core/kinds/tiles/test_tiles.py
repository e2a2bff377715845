import numpy as np
import pytest

from worldloom.training import random_policy
from worldloom.universe import load
from worldloom.worlds import open_world

EMPTY = [0, 0, 0, 0]


def holding(rows, overrides=(), count=1):
    world = open_world(load("2048", overrides), count)
    powers = np.log2(np.maximum(np.array(rows), 1)).astype(np.int8).reshape(1, -1)
    world.set_state(world.get_state() | {"cells": powers.repeat(count, 0)})
    return world


def slide(world, way):
    """The outcome, and the tiles without the one that appeared."""
    outcome = world.step(np.full(world.count, world.universe.action_names.index(way)))
    tiles = world.describe()["tiles"][0]
    tiles.flat[outcome.chance[0] % tiles.size] = 0
    return outcome, tiles.tolist()


@pytest.mark.parametrize(
    ("row", "after", "paid"),
    [
        ([2, 2, 2, 2], [4, 4, 0, 0], 8),
        ([2, 2, 4, 0], [4, 4, 0, 0], 4),
        ([0, 8, 8, 8], [16, 8, 0, 0], 16),
        ([2, 0, 4, 2], [2, 4, 2, 0], 0),
        ([0, 0, 32768, 32768], [32768, 32768, 0, 0], 0),
    ],
)
def test_tiles_slide_and_merge_once_each_whichever_way(row, after, paid):
    for turns, way in enumerate(("LEFT", "DOWN", "RIGHT", "UP")):
        outcome, tiles = slide(holding(np.rot90([row, EMPTY, EMPTY, EMPTY], turns)), way)
        assert (outcome.rewards[0], tiles) == (paid, np.rot90([after, EMPTY, EMPTY, EMPTY], turns).tolist())


def test_a_move_that_shifts_nothing_is_masked_and_adds_no_tile():
    world = holding(rows := [[2, 4, 0, 0], EMPTY, EMPTY, EMPTY])
    assert world.action_masks[0].tolist() == [False, True, False, True]
    world.step(np.array([0]))
    assert world.describe()["tiles"][0].tolist() == rows


def test_the_new_tile_is_where_the_outcome_says_and_is_a_four_as_often_as_the_pack_says():
    world = holding([[0, 2, 0, 0], EMPTY, EMPTY, EMPTY], ["tiles.chance_of_four=0.25"], count=3000)
    fours, cells = np.divmod(slide(world, "LEFT")[0].chance, 16)
    assert (world.describe()["tiles"].reshape(-1, 16)[np.arange(3000), cells] == 2 + 2 * fours).all()
    assert fours.mean() == pytest.approx(0.25, abs=0.03)
    assert set(cells.tolist()) == set(range(1, 16))


@pytest.mark.parametrize(("goal", "ending"), [(16, "made 16"), (32, "got stuck")])
def test_a_game_ends_when_no_move_is_left_and_succeeds_if_it_made_the_goal(goal, ending):
    world = holding([[16, 8], [0, 4]], ["tiles.size=2", f"tiles.goal={goal}", "tiles.chance_of_four=0"])
    assert slide(world, "LEFT")[0].terminated[0]
    assert world.scene().ending == ending


def test_a_symmetry_maps_moves_and_new_tiles_alike():
    game = load("2048")
    for symmetry in game.symmetries:
        world, mirrored = open_world(game, seed=3), open_world(game)
        mirrored.set_positions(world.observations[:, symmetry.inputs])
        assert (mirrored.action_masks == world.action_masks[:, symmetry.actions]).all()
        action = random_policy(game).act(world.observations, world.action_masks)
        code = symmetry.chance_codes.argsort()[world.step(action).chance[0]]
        expected = np.array(slide(mirrored, game.action_names[symmetry.actions.argsort()[action[0]]])[1])
        expected.flat[code % 16] = 2 + 2 * (code // 16)
        assert expected.ravel().tolist() == world.describe()["tiles"].ravel()[symmetry.inputs[:16]].tolist()
