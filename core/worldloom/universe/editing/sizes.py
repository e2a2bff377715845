"""Update the declared sizes of standard variables when a town's meters, affordances or space change."""

import math

from worldloom.universe.diagnostics import PackError
from worldloom.universe.editing.packs import apply, written
from worldloom.universe.editing.texts import Change
from worldloom.universe.findings import Findings
from worldloom.universe.parse import parse
from worldloom.universe.schema.pack import Pack
from worldloom.universe.source import PackSource
from worldloom.universe.town.geometry import measure
from worldloom.universe.town.symbols import deployment
from worldloom.universe.town.variables import standard_variables

_FILE = "variables_reference"


def refitted(before: PackSource, after: PackSource) -> PackSource:
    """Return `after` with each `dims` and `shape` that was correct in `before` set to the variable's new size."""
    if not written(after, [_FILE]):
        return after
    try:
        (_, old), (pack, new) = _sizes(before), _sizes(after)
    except PackError:
        return after
    resized = {(name, old[name]): str(size) for name, size in new.items() if old.get(name, size) != size}
    changes = [
        Change((_FILE, "variables", number, "dims"), size)
        for number, variable in enumerate(pack.variables_reference.variables)
        if (size := resized.get((variable.id, variable.dims or 0)))
    ]
    changes += [
        Change((_FILE, "exposed_observations", number, "shape"), [size])
        for number, field in enumerate(pack.variables_reference.exposed_observations)
        if field.shape and (size := resized.get((field.source_variable, math.prod(field.shape))))
    ]
    return apply(after, changes)


def _sizes(source: PackSource) -> tuple[Pack, dict[str, int]]:
    pack = parse(findings := Findings(source))
    geometry = measure(pack.substrate, findings)
    findings.end_stage()
    return pack, {variable.name: variable.size for variable in standard_variables(pack, geometry, deployment(pack)[1])}
