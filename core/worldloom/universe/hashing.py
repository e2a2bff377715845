"""Hash a pack's content, ignoring formatting, comments, prose, looks and defaults that are written out."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pydantic.fields import FieldInfo

from worldloom.universe.schema.base import AffordanceName, Cosmetic, Section, Unordered
from worldloom.universe.schema.encoder import EncoderChoice


def content_hash(pack: object, affordance_names: Mapping[str, str], salt: str = "") -> str:
    """Return the SHA-256 of the parsed files of any kind of pack.

    `affordance_names` maps each affordance's name or id to its name. A `salt` tells apart the kinds whose files may
    hold nothing but defaults.
    """
    files = {stem: _canonical(file, affordance_names) for stem, file in vars(pack).items()}
    text = json.dumps({stem: canonical for stem, canonical in files.items() if canonical}, sort_keys=True)
    return hashlib.sha256((salt + text).encode()).hexdigest()


def _canonical(value: Any, names: Mapping[str, str]) -> Any:
    """Return a value as canonical plain data. Defaults are left out, so a newly added setting changes no hash."""
    match value:
        case EncoderChoice():
            return _canonical(value.as_written, names)
        case Section():
            fields, settings = type(value).model_fields, {}
            for key, setting in value.explicit_settings().items():
                field = fields[key]
                if Cosmetic not in field.metadata:
                    canonical = _canonical_field(field, setting, names)
                    if field.is_required() or canonical != _canonical_field(field, field.default, names):
                        settings[key] = canonical
            return settings
        case dict():
            return {str(key): _canonical(member, names) for key, member in value.items()}
        case list() | tuple():
            return [_canonical(member, names) for member in value]
        case AffordanceName():
            return names[value]
        case float():
            return value + 0.0  # -0.0 is 0.0
    return value


def _canonical_field(field: FieldInfo, value: Any, names: Mapping[str, str]) -> Any:
    canonical = _canonical(value, names)
    return sorted(set(canonical)) if canonical and Unordered in field.metadata else canonical
