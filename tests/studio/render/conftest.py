import pytest

from worldloom.kinds.town.scene import TownScene, TownSpace
from worldloom.worlds.scene import Gauge, Place, Scene


@pytest.fixture(scope="session")
def town(qapp):
    """Make a scene: by default a 5 × 5 grid, with a bed at (1, 1) and the agent at (3, 3)."""

    def make(agent=(3, 3), *, space=None, places=None, cues=(), gauges=None, step=1, **rest):
        space = space or TownSpace("grid", (0, 0), (4, 4))
        places = (Place("Bed", None, "#ff0000", (1, 1)),) if places is None else tuple(places)
        gauges = (Gauge("energy", 0.5, "#00ff00"),) if gauges is None else tuple(gauges)
        return Scene(TownScene(space, places, agent, cues), gauges, step, lifespan=100, **rest)

    return make
