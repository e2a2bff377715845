"""Compile a pack, a folder of YAML files, into a frozen `Universe`, or into diagnostics that say what is wrong."""

from worldloom.universe.compiler import CompileResult, at_stage, check, load, universe_and_difficulty
from worldloom.universe.diagnostics import Diagnostic, PackError
from worldloom.universe.source.pack_source import PackReference, PackSource, bundled_names
from worldloom.universe.storage.stored import read_pack
from worldloom.universe.universe import Universe

__all__ = [
    "CompileResult",
    "Diagnostic",
    "PackError",
    "PackReference",
    "PackSource",
    "Universe",
    "at_stage",
    "bundled_names",
    "check",
    "load",
    "read_pack",
    "universe_and_difficulty",
]
