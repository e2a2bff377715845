"""The bundled universes, as the welcome page shows them."""

from collections.abc import Generator
from dataclasses import replace
from itertools import islice

from worldloom.universe import Universe, bundled_names, check, editing, read_pack
from worldloom.universe.source.pack_source import BUNDLED_FOLDER
from worldloom.worlds.scene import Scene
from worldloom_studio.models.jobs.engine_loader import DEFAULT_UNIVERSE
from worldloom_studio.models.workspace.pretrained import pretrained_for

_FEATURED = (DEFAULT_UNIVERSE, "first_steps", "ragdoll")


def descriptions() -> dict[str, str]:
    """Return each bundled universe's description by name, the featured ones first."""
    sources = {name: read_pack(BUNDLED_FOLDER / name) for name in dict.fromkeys([*_FEATURED, *bundled_names()])}
    return {
        name: editing.raw_value(source, (source.kind.required[0], "description")) or ""
        for name, source in sources.items()
    }


def previews(names: list[str]) -> Generator[dict[str, list[Scene]], None, None]:
    """Yield the preview scenes made so far, by name and without gauges. A universe whose extra is not installed has
    none. The `EngineLoader` must have succeeded."""
    found: dict[str, list[Scene]] = {}
    for name in names:
        universe = check(BUNDLED_FOLDER / name).universe
        found = found | {name: [replace(scene, gauges=()) for scene in _preview(universe)] if universe else []}
        yield found


def _preview(universe: Universe) -> list[Scene]:
    """Return an episode of the bundled policy, or else one scene. A game begins empty, so it is played a little."""
    from worldloom.training import play, random_policy

    if pretrained := pretrained_for(universe):
        return list(play(pretrained.stage_universe, pretrained.policy))
    moves = min(universe.lifespan // 4, 60) if universe.is_played_in_moves else 0
    return [*islice(play(universe, random_policy(universe)), moves + 1)][-1:]
