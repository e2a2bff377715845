"""Suggest values for a setting that the user has chosen to sweep."""

from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource
from worldloom.universe.overrides import apply_override
from worldloom.universe.parse import parse_file
from worldloom_studio.models.design.curriculum.overrides import to_yaml_text


def suggested_values(source: PackSource, address: str, base_value: Any) -> str:
    """Return the pack's own value with half and twice it, where the schema allows; or for a boolean, both values."""
    if base_value is None:
        return ""
    written = to_yaml_text(base_value)
    if written.lower() in ("true", "false"):
        return "true, false"
    try:
        number = float(written)
    except ValueError:
        return written
    candidates = dict.fromkeys(f"{number * factor:.6g}" for factor in (0.5, 1, 2))
    return ", ".join(value for value in candidates if _is_valid(source, address, value))


def _is_valid(source: PackSource, address: str, value: str) -> bool:
    try:
        parse_file(apply_override(source, f"{address}={value}"), address.partition(".")[0])
    except WorldloomError:
        return False
    return True
