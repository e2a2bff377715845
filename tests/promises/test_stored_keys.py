import pytest

from promises.recipes import RECIPES
from promises.stored_keys import keys_of, needing_mujoco, pinned


@pytest.mark.parametrize("name", needing_mujoco(RECIPES))
def test_no_stored_key_changes_unnoticed(name, tmp_path):
    assert keys_of(name, tmp_path) == pinned(name), "see tests/promises/stored_keys.py"
