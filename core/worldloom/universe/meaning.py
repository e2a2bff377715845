"""Hash what a pack means, so that spelling, comments, prose, looks and stated defaults do not count."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from worldloom.universe.schema.bars import BarsFile
from worldloom.universe.schema.base import AffordanceName, Cosmetic, Section
from worldloom.universe.schema.pack import Pack


def content_hash(pack: Pack, affordance_names: Mapping[str, str]) -> str:
    """`affordance_names` gives the name that each name or id stands for."""
    files = {stem: _meaning(file, affordance_names) for stem, file in vars(pack).items()}
    text = json.dumps({stem: meaning for stem, meaning in files.items() if meaning}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _meaning(value: Any, names: Mapping[str, str]) -> Any:
    """Plain data. Defaults are left out, so a setting added in a later release changes no hash."""
    match value:
        case Section():
            given = {key: getattr(value, key) for key in value.model_fields_set}
            if isinstance(value, BarsFile):
                given["bars"] = value.in_order()
            fields = type(value).model_fields
            meanings = {key: _meaning(given[key], names) for key in given if Cosmetic not in fields[key].metadata}
            return {
                key: meaning
                for key, meaning in meanings.items()
                if fields[key].is_required() or meaning != _meaning(fields[key].default, names)
            }
        case dict():
            return {str(key): _meaning(member, names) for key, member in value.items()}
        case list() | tuple():
            return [_meaning(member, names) for member in value]
        case AffordanceName():
            return names[value]
        case float():
            return value + 0.0  # -0.0 is 0.0
    return value
