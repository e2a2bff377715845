"""Update the declared sizes of standard variables when a town's meters, affordances or space change."""

import math

from worldloom.kinds.town.compiler.geometry import build_geometry
from worldloom.kinds.town.compiler.symbols import index_affordances
from worldloom.kinds.town.compiler.variables import standard_variables
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.diagnostics import PackError
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.editing.operations import apply_changes, raw_value
from worldloom.universe.findings import Findings
from worldloom.universe.parse import parse_pack
from worldloom.universe.source.pack_source import PackSource

_FILE = "variables_reference"


def update_declared_sizes(before: PackSource, after: PackSource) -> PackSource:
    """Return `after` with each `dims` and `shape` that was correct in `before` set to the variable's new size."""
    if not raw_value(after, [_FILE]):
        return after
    try:
        (_, old), (pack, new) = _variable_sizes(before), _variable_sizes(after)
    except PackError:
        return after
    resized = {(name, old[name]): str(size) for name, size in new.items() if old.get(name, size) != size}
    changes = [
        PackChange((_FILE, "variables", number, "dims"), size)
        for number, variable in enumerate(pack.variables_reference.variables)
        if (size := resized.get((variable.id, variable.dims or 0)))
    ]
    changes += [
        PackChange((_FILE, "exposed_observations", number, "shape"), [size])
        for number, field in enumerate(pack.variables_reference.exposed_observations)
        if field.shape and (size := resized.get((field.source_variable, math.prod(field.shape))))
    ]
    return apply_changes(after, changes)


def _variable_sizes(source: PackSource) -> tuple[TownPack, dict[str, int]]:
    pack = parse_pack(findings := Findings(source))
    geometry = build_geometry(pack.substrate, findings)
    findings.raise_if_errors()
    return pack, {
        variable.name: variable.size for variable in standard_variables(pack, geometry, index_affordances(pack)[1])
    }
