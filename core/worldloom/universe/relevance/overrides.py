"""Find and refuse overrides that training would ignore.

An unused setting in a pack's own files is legal, but one given with `--set` is taken for a mistake.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from worldloom.errors import WorldloomError
from worldloom.learners import learner_title
from worldloom.universe import editing
from worldloom.universe.compiler import at_stage
from worldloom.universe.findings import Findings
from worldloom.universe.overrides import resolve_address
from worldloom.universe.parse import parse_pack
from worldloom.universe.relevance.settings import PackContext, fill_defaults
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import Architecture
from worldloom.universe.schema.learners import require_learner
from worldloom.universe.universe import Universe

ALGORITHM_ADDRESS = "brain.algorithm"

_USED_DESPITE_WARNING = ("training.environment.interaction", "training.environment.randomize_affordances")


def address_of(override: str) -> str:
    return override.partition("=")[0].strip()


def assigned_addresses(overrides: Iterable[str]) -> list[str]:
    """Return the addresses to which the overrides give a value. Those that unset one are left out."""
    return [address_of(each) for each in overrides if each.partition("=")[2].strip() not in ("", "null", "~")]


def refuse_ignored_overrides(
    universe: Universe, overrides: Iterable[str], algorithm: str | None, *, inherits_network: bool = False
) -> None:
    """Raise WorldloomError if training would ignore one of the overrides, which `universe` has applied already.

    With `inherits_network`, the run takes its network from another, so it may be a recurrent one.
    """
    require_learner(algorithm := algorithm or universe.brain.learner)
    network = Architecture(type="recurrent") if inherits_network else None
    if ignored := ignored_addresses(universe, assigned_addresses(overrides), algorithm, network):
        raise ignored_override_error(ignored[0], algorithm)


def ignored_override_error(address: str, algorithm: str) -> WorldloomError:
    if address == ALGORITHM_ADDRESS:
        return WorldloomError(f"cannot set {ALGORITHM_ADDRESS}: the run's learner is {learner_title(algorithm)}")
    return WorldloomError(
        f"cannot set {address}: {learner_title(algorithm)} never reads it with this pack's other settings\n"
        "hint: leave it out, or also set what it depends on; the manual's YAML keys page says when each key counts"
    )


def ignored_addresses(
    universe: Universe, addresses: Sequence[str], algorithm: str | None, network: Architecture | None = None
) -> list[str]:
    """Return the addresses that training reads neither in the pack itself nor at any stage.

    With no `algorithm`, the pack's own learner is assumed.
    """
    ignored = list(addresses)
    for number in [None, *(number for number, stage in enumerate(universe.stages, 1) if stage.overrides)]:
        if ignored:
            stage_universe = at_stage(universe, number) if number else universe
            ignored = _ignored_in(stage_universe, ignored, algorithm or universe.brain.learner, network)
    return ignored


def _ignored_in(universe: Universe, addresses: list[str], algorithm: str, network: Architecture | None) -> list[str]:
    pack = parse_pack(findings := Findings(universe.source))
    brain = fill_defaults(pack.brain, algorithm=algorithm, architecture=pack.brain.architecture or network)
    pack, context = replace(pack, brain=brain), PackContext.of_universe(universe, brain)
    return [
        address
        for address in addresses
        if not context.reads_address(pack, address)
        or (address == ALGORITHM_ADDRESS and universe.brain.learner != algorithm)
        or _has_unused_warning(universe, address, findings)
    ]


def unused_learner_settings(universe: Universe, algorithm: str) -> list[str]:
    """Return the keys that a pack gives, but that the learner does not read.

    Other learners' keys are left out if the pack was written for another, as it is expected to have them.
    """
    brain, training = universe.brain, universe.training.training
    context = PackContext.of_universe(universe, fill_defaults(brain, algorithm=algorithm))
    given = {
        f"{name}.{key}": (name, section, key)
        for name, section in brain
        if isinstance(section, Section)
        for key in section.model_dump(exclude_defaults=True)
    }
    own = context.learner.sections
    unused = [label for label, (name, section, key) in given.items() if name in own and not context.reads(section, key)]
    if algorithm == brain.learner:
        training_keys = training.model_dump(exclude_defaults=True)
        unused += [key for key in training_keys if not (context.learner.reads(key) or context.reads(training, key))]
        unused += [label for label, (name, _, _) in given.items() if not context.reads(brain, name)]
    return unused


def _has_unused_warning(universe: Universe, address: str, findings: Findings) -> bool:
    """Whether the compiler warned that this setting, or a section that holds it, has no effect."""
    source, stem = universe.source, address.partition(".")[0]
    if (address in _USED_DESPITE_WARNING and source.kind.has_meters) or stem not in findings.documents:
        return False
    for warning in universe.warnings:
        if warning.code == "UNUSED_SETTING" and warning.file == source.file_name(stem):
            lines = findings.documents[stem].text.split("\n")[: warning.line - 1]
            path = editing.path_at(source, stem, sum(len(line) + 1 for line in lines) + warning.column - 1)
            try:
                if path[1:] and resolve_address(source, address)[: len(path)] == path:
                    return True
            except WorldloomError:  # A later override, or a stage, replaced what the address led through.
                return False
    return False
