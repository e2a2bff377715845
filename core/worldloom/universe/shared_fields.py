"""The fields of a `Universe` that come from the files that every kind of pack has."""

from typing import Any

from worldloom.universe.findings import Findings
from worldloom.universe.hashing import content_hash
from worldloom.universe.meter_settings import warn_of_meter_settings


def shared_fields(pack: Any, findings: Findings) -> dict[str, Any]:
    """Return the keyword arguments of `Universe` that do not depend on the kind. `pack` is the parsed files."""
    warn_of_meter_settings(pack, findings)
    reward = pack.drive_as_code.drive_as_code
    return {
        "source": findings.source,
        "hash": content_hash(pack, {}, salt=findings.source.kind.required[0]),
        "warnings": findings.diagnostics,
        "log_reward_terms": reward.composition.log_components,
        "intrinsic": reward.intrinsic,
        "training": pack.training,
        "brain": pack.brain,
    }
