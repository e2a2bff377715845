"""Compile a pack, a folder of YAML files, into a frozen `Universe`, or into diagnostics that say what is wrong."""

from worldloom.universe.compiler import Report, at_stage, check, lesson_of, load
from worldloom.universe.diagnostics import Diagnostic, PackError
from worldloom.universe.source import PackReference, PackSource, bundled_names
from worldloom.universe.stored import read_pack
from worldloom.universe.universe import Universe

__all__ = [
    "Diagnostic",
    "PackError",
    "PackReference",
    "PackSource",
    "Report",
    "Universe",
    "at_stage",
    "bundled_names",
    "check",
    "lesson_of",
    "load",
    "read_pack",
]
