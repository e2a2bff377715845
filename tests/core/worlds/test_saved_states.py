"""A saved state comes from a file, and the kernels check no bounds."""

import numpy as np
import pytest

from worldloom import WorldloomError
from worldloom.universe import load
from worldloom.worlds import open_world

INDICES = {
    "village": "position layout cells agents.cell agents.activity agents.first_near agents.end_near agents.last_used",
    "tictactoe": "cells agents.newest agents.second agents.opponent",
    "2048": "cells agents.newest",
}


@pytest.mark.parametrize("value", [-2, 100, np.nan])
@pytest.mark.parametrize("pack", INDICES)
def test_an_index_out_of_range_is_refused_by_name_and_changes_nothing(pack, value):
    world = open_world(load(pack), 2)
    good = world.get_state()

    for name in [*INDICES[pack].split(), "agents.action", "agents.ending"]:
        with pytest.raises(WorldloomError, match=f"{name} is out of range"):
            world.set_state(good | {name: np.full(good[name].shape, value)})

    np.testing.assert_equal(world.get_state(), good)


def test_a_town_at_another_difficulty_has_read_only_rules():
    assert not load("village").at_difficulty(0.5).rules.depletion.flags.writeable
