import pytest

from worldloom.universe import check


@pytest.fixture
def problems(write_pack):
    """The severity and code of each diagnostic of a pack, whose files are given as to `write_pack`."""
    return lambda **files: [f"{found.severity} {found.code}" for found in check(write_pack(**files)).diagnostics]
