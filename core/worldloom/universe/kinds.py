"""The kinds of pack, and how a pack's kind is detected from its files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, get_type_hints

from worldloom.kinds.games.schema import BoardPack, TilesPack
from worldloom.kinds.gym.schema import GymPack
from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.plugins import installed_plugins, load_plugin
from worldloom.universe.schema.base import File


@dataclass(frozen=True)
class Kind:
    """A kind of pack, such as a town or a ragdoll: its files and schemas, its compiler and its world."""

    noun: str
    """What messages call a pack of this kind, with the article: "a town"."""
    parsed: type[Any]
    """A dataclass with a field for each file, named by the file's stem and typed by its schema."""
    required: tuple[str, ...]
    """The files that every pack of this kind has, and no pack of another."""
    compiler: str
    """`module:function`, which takes the parsed files and the `Findings` and returns a universe. Imported lazily."""
    world: str
    """`module:class`, which takes the universe, the number of worlds and a `seed`. Imported lazily."""
    is_threaded: bool = False
    """Whether the world class also takes `threads`."""
    has_meters: bool = False
    """Whether its packs have meters, on which difficulty, modifiers and the reward's formula act."""
    stages_change: str = "the rules and the learner's settings"
    """What curriculum stages can change in this kind, worded as the end of a sentence."""
    episode_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """The keys that set an episode's task and length, under the stem of the one file that holds them."""

    @cached_property
    def schemas(self) -> dict[str, type[File]]:
        """The schema of each file by its stem, in reading order."""
        return get_type_hints(self.parsed)


TOWN = Kind(
    "a town",
    TownPack,
    ("bars", "affordances", "substrate"),
    compiler="worldloom.kinds.town.universe:compile_town",
    world="worldloom.kinds.town.simulation.world:TownWorld",
    is_threaded=True,
    has_meters=True,
    stages_change="the difficulty and any other value",
)
GYM = Kind(
    "a Gymnasium environment",
    GymPack,
    ("gym",),
    compiler="worldloom.kinds.gym.compiler:compile_gym",
    world="worldloom.kinds.gym.world:GymWorld",
    stages_change="the environment's arguments and the learner's settings",
    episode_keys={"gym": ("lifespan",)},
)
BOARD = Kind(
    "a board game",
    BoardPack,
    ("board",),
    compiler="worldloom.kinds.board.compiler:compile_board",
    world="worldloom.kinds.board.world:BoardWorld",
)
TILES = Kind(
    "a game of tiles",
    TilesPack,
    ("tiles",),
    compiler="worldloom.kinds.tiles.compiler:compile_tiles",
    world="worldloom.kinds.tiles.world:TileWorld",
)
RAGDOLL = Kind(
    "a ragdoll",
    RagdollPack,
    ("body",),
    compiler="worldloom.kinds.ragdoll.universe:compile_ragdoll",
    world="worldloom.kinds.ragdoll.simulation.world:RagdollWorld",
    is_threaded=True,
    stages_change="the commands, terrain, goal and reward",
    episode_keys={"task": ("seconds", "commands", "terrain", "pushes", "start", "goal", "practice")},
)
BUILT_IN_KINDS = (TOWN, GYM, BOARD, TILES, RAGDOLL)
"""The kinds that come with Worldloom. Plug-ins add others."""


def kind_of_parsed(pack: Any) -> Kind:
    """Return the kind of a pack, given its parsed files."""
    return next(kind for kind in detect_kinds(vars(pack)) if isinstance(pack, kind.parsed))


def detect_kinds(stems: Collection[str | None]) -> list[Kind]:
    """Return the kinds that files with these stems indicate. A valid pack has exactly one.

    The file of a game or a ragdoll has so ordinary a name that a town or an environment may keep notes under it. A
    plug-in is named after its file, and is loaded only for a pack that has that file and is nothing else.
    """
    found = [kind for kind in BUILT_IN_KINDS if any(stem in stems for stem in kind.required)]
    found = [kind for kind in found if kind in (TOWN, GYM)] or found
    return found or [_load_plugin_kind(name) for name in installed_plugins("kinds") if name in stems]


def all_schemas() -> dict[str, type[File]]:
    """Return the schemas of the built-in kinds by file stem. A file that several kinds have has one schema."""
    return {stem: schema for kind in BUILT_IN_KINDS for stem, schema in kind.schemas.items()}


@cache
def _load_plugin_kind(name: str) -> Kind:
    return load_plugin("kinds", name)
