from promises.surface import PIN, facts


def test_the_public_surface_only_grows_and_all_of_it_is_pinned():
    pinned, present = set(PIN.read_text().splitlines()), set(facts())
    assert not pinned - present, "programs that were written against a release rely on these"
    assert not present - pinned, "run tests/promises/surface.py to promise these"
