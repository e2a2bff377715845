"""The bundled universes, as the welcome page shows them."""

from collections.abc import Generator
from dataclasses import replace
from itertools import islice

from worldloom.universe import Universe, bundled_names, editing, load, read_pack
from worldloom.universe.source import BUNDLED
from worldloom.worlds.scene import Scene
from worldloom_studio.models.engine import STARTER

_FIRST = (STARTER, "first_steps")


def descriptions() -> dict[str, str]:
    """By name, beginning with those to try first."""
    sources = {name: read_pack(BUNDLED / name) for name in dict.fromkeys([*_FIRST, *bundled_names()])}
    return {
        name: editing.written(source, (source.kind.required[0], "description")) or ""
        for name, source in sources.items()
    }


def opening_scenes(names: list[str]) -> Generator[dict[str, Scene], None, None]:
    """Those so far, without their gauges. It needs the engine."""
    scenes: dict[str, Scene] = {}
    for name in names:
        scenes = scenes | {name: replace(_opening(load(BUNDLED / name)), gauges=())}
        yield scenes


def _opening(universe: Universe) -> Scene:
    """A game begins all but empty, so it is shown after some random moves."""
    from worldloom.training import play, random_policy

    moves = min(universe.lifespan // 4, 60) if universe.kind == "game" else 0
    return [*islice(play(universe, random_policy(universe)), moves + 1)][-1]
