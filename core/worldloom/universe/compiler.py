"""Compile a pack's text into a frozen universe."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.plugins import describe_plugin_failure, import_named
from worldloom.universe.curriculum import with_stages
from worldloom.universe.diagnostics import Diagnostic, PackError
from worldloom.universe.findings import Findings
from worldloom.universe.kinds import built_in_kinds
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse_pack
from worldloom.universe.schema.learners import learner_schema
from worldloom.universe.source.pack_source import PackReference, PackSource
from worldloom.universe.storage.migrations import migrate_pack
from worldloom.universe.storage.stored import read_pack
from worldloom.universe.universe import Universe


@dataclass(frozen=True)
class CompileResult:
    """The outcome of `check`: a pack's diagnostics, and its universe if it compiles."""

    diagnostics: tuple[Diagnostic, ...]
    universe: Universe | None
    """None if any diagnostic is an error."""


def load(pack: PackReference | PackSource, overrides: Iterable[str] = ()) -> Universe:
    """Compile a pack, after making changes of the form `file.key.path=value` to a copy of its text.

    Raises PackError with every problem of the first compiler pass that has any.
    """
    source = pack if isinstance(pack, PackSource) else read_pack(pack)
    for override in overrides:
        source = apply_override(source, override)
    findings = Findings(migrate_pack(source))
    return with_stages(_compile(findings), lambda variant: _compile(Findings(variant)), findings)


def at_stage(universe: Universe, number: int) -> Universe:
    """Return the universe with the overrides of a curriculum stage, counting from 1.

    The stage's difficulty is not applied.
    """
    if not 1 <= number <= len(universe.stages):
        raise WorldloomError(f"there is no stage {number}: {universe.name} has {len(universe.stages)}, counted from 1")
    source = reduce(apply_override, universe.stages[number - 1].override_strings(), universe.source)
    if source is universe.source:
        return universe
    variant = _compile(Findings(source))
    observation = replace(variant.observation, varies=universe.observation.varies)
    return replace(variant, stages=universe.stages, observation=observation)


def universe_and_difficulty(universe: Universe, stage: int | None) -> tuple[Universe, float]:
    """Return the universe and the difficulty of a curriculum stage. None is the pack itself at full difficulty."""
    return (universe, 1.0) if stage is None else (at_stage(universe, stage), universe.stage(stage).difficulty)


def _compile(findings: Findings) -> Universe:
    _check_batch_fits(pack := parse_pack(findings), findings)
    kind = findings.source.kind
    try:
        universe: Universe = import_named(kind.compiler, f"the `compiler` of {kind.noun}")(pack, findings)
    except Exception as error:
        if isinstance(error, PackError) or kind in built_in_kinds():
            raise
        # As a diagnostic, it lets the pack open, so that a value on which the plug-in failed can be changed.
        message = str(error) if isinstance(error, WorldloomError) else describe_plugin_failure(error) or repr(error)
        findings.error("BAD_VALUE", (kind.required[0],), message, "change the pack, or correct the plug-in")
    findings.raise_if_errors()
    return universe


def _check_batch_fits(pack: Any, findings: Findings) -> None:
    """Warn of a batch that is larger than the learner's replay buffer, and so must repeat its samples."""
    batch_size, capacity = pack.training.training.batch_size, pack.brain.replay.capacity
    if batch_size and capacity and batch_size > capacity and learner_schema(pack.brain.learner).reads("capacity"):
        message = f"a batch of {batch_size} is larger than the replay buffer, which holds {capacity}"
        path = "training", "training", "batch_size"
        findings.warn("BAD_VALUE", path, message, "raise replay.capacity in brain.yaml")


def check(pack: PackReference | PackSource, overrides: Iterable[str] = ()) -> CompileResult:
    """Compile a pack as `load` does, but return its diagnostics instead of raising them."""
    try:
        universe = load(pack, overrides)
    except PackError as error:
        return CompileResult(error.diagnostics, None)
    return CompileResult(universe.warnings, universe)
