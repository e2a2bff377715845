from worldloom.agents.state import Stateful


class Counter(Stateful):
    saved = {"_seen": "count"}

    def __init__(self):
        self._seen, self._last, self.count, self.extra = 1, 2, 3, 4


class Follower(Counter):
    saved = {"_last": "latest"}


def test_a_class_stores_its_own_attributes_and_those_of_its_bases_under_their_keys():
    assert Counter().state() == {"count": 1}
    assert Follower().state() == {"count": 1, "latest": 2}


def test_names_that_a_plug_in_adds_are_their_own_keys_and_displace_no_other():
    class PlugIn(Follower):
        saved = Follower.saved + ("extra", "count")  # noqa: RUF005 - a plug-in may spell it so

    assert PlugIn().state() == {"count": 1, "latest": 2, "extra": 4, "own_count": 3}
    (restored := PlugIn()).restore({"count": 5, "latest": 6, "extra": 7, "own_count": 8})
    assert vars(restored) == {"_seen": 5, "_last": 6, "extra": 7, "count": 8}
