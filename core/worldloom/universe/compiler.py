"""Compile a pack's text into a frozen universe."""

from collections.abc import Iterable
from dataclasses import dataclass

from worldloom.universe.diagnostics import Diagnostic, PackError
from worldloom.universe.findings import Findings
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse
from worldloom.universe.source import PackReference, PackSource, read_pack
from worldloom.universe.town.town import compile_town
from worldloom.universe.unhonoured import warn_unhonoured
from worldloom.universe.universe import Universe


@dataclass(frozen=True)
class Report:
    diagnostics: tuple[Diagnostic, ...]
    universe: Universe | None
    """None if any diagnostic is an error."""


def load(pack: PackReference | PackSource, overrides: Iterable[str] = ()) -> Universe:
    """Compile a pack, after making changes of the form `file.key.path=value` to a copy of its text.

    Raises PackError with every problem of the first stage that has any.
    """
    source = pack if isinstance(pack, PackSource) else read_pack(pack)
    for override in overrides:
        source = apply_override(source, override)
    findings = Findings(source)
    parsed = parse(findings)
    warn_unhonoured(parsed, findings)
    return compile_town(parsed, findings)


def check(pack: PackReference | PackSource, overrides: Iterable[str] = ()) -> Report:
    """Like `load`, but the pack's problems are returned instead of raised."""
    try:
        universe = load(pack, overrides)
    except PackError as error:
        return Report(error.diagnostics, None)
    return Report(universe.warnings, universe)
