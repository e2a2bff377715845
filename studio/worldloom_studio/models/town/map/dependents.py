"""Adapt the rest of a pack to a change of its space, so that it compiles as it did before."""

import re

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.actions import list_actions
from worldloom.kinds.town.compiler.geometry import Geometry
from worldloom.kinds.town.editing.sizes import update_declared_sizes
from worldloom.universe import CompileResult, Diagnostic, PackSource, check, editing
from worldloom.universe.diagnostics import join_names
from worldloom.universe.findings import PackPath
from worldloom.universe.parse import parse_file
from worldloom.universe.schema.training import TrainingFile
from worldloom.universe.source.encoding import DecodedText
from worldloom_studio.models.town.actions import CUSTOM_ACTIONS, ENABLED_ACTIONS
from worldloom_studio.models.town.map.layout import MapLayout
from worldloom_studio.models.town.map.reshaping import convert_point
from worldloom_studio.models.town.map.writing import ENVIRONMENT

_SPATIAL_ADDRESS = re.compile(r"^substrate\.|\.(positions?|copies|partial_observability|vision_range)\b")


def adapt_to_layout(source: PackSource, old: MapLayout, new: MapLayout) -> tuple[PackSource, list[str]]:
    """Convert the vision and the actions to the new space. Returns the pack, and notes for the user."""
    pack, geometry, notes = old.pack, new.geometry, []
    if pack.environment.partial_observability and geometry.kind != "grid":
        source = editing.put(source, (*ENVIRONMENT, "partial_observability"), False)
        notes.append("The agent now sees everything.")
    before = list_actions(pack, old.geometry, sorted(old.deployed))
    after = list_actions(new.pack, geometry, sorted(new.deployed))
    unfit = []
    for number, own in reversed(list(enumerate(pack.global_actions.custom_actions))):
        if own.delta is None and own.teleport_to is None:
            continue
        if source.file_name(CUSTOM_ACTIONS[0]) in source.inherited:  # Sibling packs rely on it as it is.
            action = next(action for action in after if action.custom == own)
            if (own.delta and not action.delta) or (own.teleport_to and not action.destination):
                unfit.append(own.name)
        elif geometry.axes:
            source = _convert_move(source, number, old, geometry)
        else:
            source = editing.remove(source, (*CUSTOM_ACTIONS, number))
            unfit.append(own.name)
    known, stated = {action.name for action in before}, pack.training.training.enabled_actions
    if stated is not None or (unfit and geometry.axes):
        available = [action.name for action in after if action.name not in unfit]
        kept = [str(name) for name in (available if stated is None else stated) if name in available]
        source = editing.put(source, ENABLED_ACTIONS, [*dict.fromkeys(kept + [n for n in available if n not in known])])
    if unfit:
        notes.append(f"{'Disabled' if geometry.axes else 'Dropped'} the moves {join_names(unfit, 6)}.")
    return source, notes


def _convert_move(source: PackSource, number: int, old: MapLayout, geometry: Geometry) -> PackSource:
    own, path = old.pack.global_actions.custom_actions[number], (*CUSTOM_ACTIONS, number)
    if own.delta is not None and len(own.delta) == old.geometry.axes != geometry.axes:
        source = editing.put(source, (*path, "delta"), (*own.delta, *(0,) * geometry.axes)[: geometry.axes])
    if own.teleport_to is not None and len(own.teleport_to) == old.geometry.axes:
        landing = geometry.clamp(convert_point(own.teleport_to, old.geometry, geometry))
        if landing != own.teleport_to:
            source = editing.put(source, (*path, "teleport_to"), landing)
    return source


def drop_invalid(before: PackSource, source: PackSource) -> tuple[PackSource, list[str]]:
    """Drop what the compiler now rejects, such as an observed field that this space lacks. Raises WorldloomError where
    that would not help. A pack that had errors already is left alone, as they cannot be told from new ones."""
    source, dropped = update_declared_sizes(before, source), list[str]()
    while (report := check(source)).universe is None:
        if not dropped and check(before).universe is None:
            break
        error = _first_error(report)
        removal = None if error.file in source.inherited else _smallest_removal(source, _path_of(source, error))
        if removal is None or (repaired := editing.remove(source, removal[0])) is source:
            raise _rejection_error(error)
        source = repaired
        dropped.append(removal[1])
    return source, [f"Dropped, as they no longer fit: {join_names(dropped, 6)}."] if dropped else []


def check_still_compiles(before: PackSource, source: PackSource) -> None:
    """Raises WorldloomError if the pack compiled, and now would not."""
    if (report := check(source)).universe is None and check(before).universe:
        raise _rejection_error(_first_error(report))


def _first_error(report: CompileResult) -> Diagnostic:
    return next(problem for problem in report.diagnostics if problem.severity == "error")


def _rejection_error(error: Diagnostic) -> WorldloomError:
    return WorldloomError(f"Not changed, because {error.file} would have an error: {error.message}.")


def _path_of(source: PackSource, error: Diagnostic) -> PackPath:
    lines = DecodedText.decode(source.files.get(error.file, b"")).content.split("\n")
    offset = sum(len(line) + 1 for line in lines[: error.line - 1]) + error.column - 1
    return editing.path_at(source, error.file.rpartition(".")[0].lower(), offset)


def _smallest_removal(source: PackSource, path: PackPath) -> tuple[PackPath, str] | None:
    """Return the smallest value whose removal clears an error at `path`, and a description of it."""

    def named(entry: PackPath, *keys: str) -> str:
        value = editing.raw_value(source, entry)
        return str(next((value[key] for key in keys if key in value), "") if isinstance(value, dict) else value)

    match path:
        case ("variables_reference", "exposed_observations", int(), "shape" | "normalization" as key, *_):
            return path[:4], f"the {key} of {named(path[:3], 'source_variable')}"
        case ("variables_reference", "exposed_observations", int(), *_):
            return path[:3], f"the observed {named(path[:3], 'source_variable')}"
        case ("variables_reference", "variables", int(), *_):
            return path[:3], f"the declaration of {named(path[:3], 'id')}"
        case ("global_actions", "custom_actions", int(), "writes" | "reads" as key, int(), *_):
            return path[:5], f"one of the {key} of {named(path[:3], 'name')}"
        case ("global_actions", "custom_actions", int(), *_):
            return path[:3], f"the action {named(path[:3], 'name')}"
        case ("training", "training", "enabled_actions", int()):
            return path, f"the action {named(path)}"
        case ("drive_as_code", _, "modifiers", name, *_):
            return path[:4], f"the modifier {name}"
        case ("drive_as_code", _, "shaping", int(), *_):
            return path[:4], f"the reward term {named(path[:4], 'type')}"
        case ("drive_as_code", _, _, "variable_bonuses" | "apply_modifiers", int(), *_):
            return path[:5], f"the reward's use of {named(path[:5], 'variable')}"
        case ("training", "curriculum", "stages", int(number), "overrides", *rest):
            training = parse_file(source, "training")
            assert isinstance(training, TrainingFile)
            addresses = rest or [*filter(_SPATIAL_ADDRESS.search, training.curriculum.stages[number].overrides)]
            return ((*path[:5], addresses[0]), f"{addresses[0]} in stage {number + 1}") if addresses else None
    return None
