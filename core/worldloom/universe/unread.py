"""Find and refuse overrides that training would ignore.

An unused setting in a pack's own files is legal, but one given with `--set` is taken for a mistake.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from worldloom.errors import WorldloomError
from worldloom.universe import editing
from worldloom.universe.compiler import at_stage
from worldloom.universe.findings import Findings
from worldloom.universe.overrides import path_of
from worldloom.universe.parse import parse
from worldloom.universe.relevance import filled, is_reached
from worldloom.universe.schema.brain import Architecture
from worldloom.universe.schema.learners import learner_title, require_learner
from worldloom.universe.universe import Universe

LEARNER = "brain.algorithm"

_WARNED_OF_BUT_READ = ("training.environment.interaction", "training.environment.randomize_affordances")


def address_of(override: str) -> str:
    return override.partition("=")[0].strip()


def given_by(overrides: Iterable[str]) -> list[str]:
    """Return the addresses to which the overrides give a value. Those that unset one are left out."""
    return [address_of(each) for each in overrides if each.partition("=")[2].strip() not in ("", "null", "~")]


def refuse_unread(
    universe: Universe, overrides: Iterable[str], algorithm: str | None, *, takes_network: bool = False
) -> None:
    """Raise WorldloomError if training would ignore one of the overrides, which `universe` has applied already.

    With `inherits_network`, the run takes its network from another, so it may be a recurrent one.
    """
    require_learner(algorithm := algorithm or universe.brain.learner)
    network = Architecture(type="recurrent") if takes_network else None
    if idle := unread(universe, given_by(overrides), algorithm, network):
        raise unread_error(idle[0], algorithm)


def unread_error(address: str, algorithm: str) -> WorldloomError:
    if address == LEARNER:
        return WorldloomError(f"cannot set {LEARNER}: the run's learner is {learner_title(algorithm)}")
    return WorldloomError(
        f"cannot set {address}: {learner_title(algorithm)} never reads it with this pack's other settings\n"
        "hint: leave it out, or also set what it depends on; the pack reference says when each key counts"
    )


def unread(
    universe: Universe, addresses: Sequence[str], algorithm: str | None, network: Architecture | None = None
) -> list[str]:
    """Return the addresses that training reads neither in the pack itself nor at any stage.

    With no `algorithm`, the pack's own learner is assumed.
    """
    idle = list(addresses)
    for number in [None, *(number for number, stage in enumerate(universe.stages, 1) if stage.overrides)]:
        if idle:
            lesson = at_stage(universe, number) if number else universe
            idle = _unread_in(lesson, idle, algorithm or universe.brain.learner, network)
    return idle


def _unread_in(universe: Universe, addresses: list[str], algorithm: str, network: Architecture | None) -> list[str]:
    pack = parse(findings := Findings(universe.source))
    brain = filled(pack.brain, algorithm=algorithm, architecture=pack.brain.architecture or network)
    pack, moot = replace(pack, brain=brain), tuple(f"{address}." for address in _moot(universe, algorithm))
    return [
        address
        for address in addresses
        if not is_reached(pack, address) or f"{address}.".startswith(moot) or _is_warned_of(universe, address, findings)
    ]


def _moot(universe: Universe, algorithm: str) -> list[str]:
    """Return the addresses that the forms still offer, though nothing reads them in this universe."""
    environment, fields = universe.training.environment, {field.name for field in universe.observation.fields}
    is_moot = {
        LEARNER: universe.brain.learner != algorithm,
        "brain.ppo.initial_spread": universe.action_bounds is None,
        "brain.ppo.least_spread": universe.action_bounds is None,
        "drive_as_code.drive_as_code.intrinsic.base_weight": universe.intrinsic.strategy == "none",
        "training.environment.vision_range": not environment.partial_observability and "local_view" not in fields,
        "training.recording.criteria": not universe.training.recording.enabled,
    }
    return [address for address, verdict in is_moot.items() if verdict]


def _is_warned_of(universe: Universe, address: str, findings: Findings) -> bool:
    """Whether the compiler warned that this setting, or a section that holds it, has no effect."""
    source, stem = universe.source, address.partition(".")[0]
    if (address in _WARNED_OF_BUT_READ and source.kind.has_meters) or stem not in findings.documents:
        return False
    for warning in universe.warnings:
        if warning.code == "UNUSED_SETTING" and warning.file == source.file_name(stem):
            lines = findings.documents[stem].text.split("\n")[: warning.line - 1]
            place = editing.path_at(source, stem, sum(len(line) + 1 for line in lines) + warning.column - 1)
            try:
                if place[1:] and path_of(source, address)[: len(place)] == place:
                    return True
            except WorldloomError:  # A later override, or a stage, replaced what the address led through.
                return False
    return False
