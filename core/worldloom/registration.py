"""Register Gymnasium ids: `worldloom/village-v0` for a bundled pack, and `worldloom/Pack-v0` with `pack=` for any."""

from importlib.resources import files

import gymnasium

GENERIC_PACK_ID = "worldloom/Pack-v0"


def register_environments() -> None:
    bundled = sorted(
        entry.name for entry in files("worldloom_resources").joinpath("universes").iterdir() if entry.is_dir()
    )
    for name, arguments in [(GENERIC_PACK_ID, {}), *((f"worldloom/{name}-v0", {"pack": name}) for name in bundled)]:
        gymnasium.register(
            name,
            entry_point="worldloom.worlds.environments:UniverseEnv",
            vector_entry_point="worldloom.worlds.environments:UniverseVectorEnv",
            kwargs=arguments,
        )
