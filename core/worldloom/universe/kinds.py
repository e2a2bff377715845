"""The kinds of pack. Each is told by its files, and brings its own schemas and compiler."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from worldloom.universe.schema.base import File
from worldloom.universe.schema.games import BoardPack, TilesPack
from worldloom.universe.schema.gym import GymPack
from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.ragdoll import RagdollPack


@dataclass(frozen=True)
class Kind:
    noun: str
    parsed: type[Any]
    """A dataclass with a field for each file, named by the file's stem and typed by its schema."""
    required: tuple[str, ...]
    """The files that every pack of this kind has, and no pack of another."""
    compiler: str
    """`module:function`, from the parsed files and the findings to a universe. Imported when first needed."""

    @cached_property
    def schemas(self) -> dict[str, type[File]]:
        """By the stem of each file, in the order in which people read them."""
        return get_type_hints(self.parsed)


TOWN = Kind("a town", Pack, ("bars", "affordances", "substrate"), "worldloom.universe.town.town:compile_town")
GYM = Kind("a Gymnasium environment", GymPack, ("gym",), "worldloom.universe.gym.environment:compile_gym")
BOARD = Kind("a board game", BoardPack, ("board",), "worldloom.universe.games.board:compile_board")
TILES = Kind("a game of tiles", TilesPack, ("tiles",), "worldloom.universe.games.tiles:compile_tiles")
RAGDOLL = Kind("a ragdoll", RagdollPack, ("body",), "worldloom.universe.ragdoll.ragdoll:compile_ragdoll")
KINDS = (TOWN, GYM, BOARD, TILES, RAGDOLL)


def kinds_of(stems: Collection[str | None]) -> list[Kind]:
    """Those that some files give away. A pack is of exactly one.

    The file of a game or a ragdoll has so ordinary a name that a town or an environment may keep notes under it.
    """
    found = [kind for kind in KINDS if any(stem in stems for stem in kind.required)]
    return [kind for kind in found if kind in (TOWN, GYM)] or found


def all_schemas() -> dict[str, type[File]]:
    """A file that several kinds have follows one schema in all of them."""
    return {stem: schema for kind in KINDS for stem, schema in kind.schemas.items()}
