"""Compile cues and terminal conditions into tests of whether a meter lies in an interval."""

from dataclasses import dataclass

import numpy as np

from worldloom.kinds.town.schema.cues import CuesFile

IntervalTest = tuple[str, float, float, bool]
"""A meter, the ends of a closed interval, and whether the test passes inside it or outside."""


@dataclass(frozen=True)
class CueSpec:
    """A compiled cue, which shows when at least `needed` of its tests hold."""

    label: str
    tests: list[IntervalTest]
    needed: int = 1
    specificity: int = 1
    """When several cues show, those with a higher specificity are drawn first."""


def as_interval(operator: str, value: float) -> tuple[float, float, bool]:
    """Express a float32 comparison with `value` as (low, high, inside). Equality has a small tolerance."""
    value = float(np.float32(value))
    tolerance = 1e-8 + 1e-5 * abs(value)
    return {
        "<=": (-np.inf, value, True),
        ">": (-np.inf, value, False),
        ">=": (value, np.inf, True),
        "<": (value, np.inf, False),
        "==": (value - tolerance, value + tolerance, True),
        "!=": (value - tolerance, value + tolerance, False),
    }[operator]


def list_cues(cues: CuesFile) -> list[CueSpec]:
    """Return the simple cues and then the compound ones, which make the field `cues`, and then the visual ones."""
    specs = []
    for cue in cues.simple_cues:
        test = cue.condition
        specs.append(CueSpec(cue.name or cue.cue_id, [(test.meter, *as_interval(test.operator, test.threshold))]))
    for compound in cues.compound_cues:
        tests = [(str(test.meter), *as_interval(test.operator, test.threshold)) for test in compound.conditions]
        needed = len(tests) if compound.logic == "all_of" else 1
        specs.append(CueSpec(compound.name or compound.cue_id, tests, needed, specificity=needed))
    for meter, bands in cues.visual_cues.items():
        for band in bands:
            low, high = band.range
            top = as_interval("<=" if high > 1 - 1e-6 else "<", high)
            specs.append(CueSpec(band.label, [(meter, *as_interval(">=", low)), (meter, *top)], 2, specificity=0))
    return specs
