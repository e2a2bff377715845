"""The values of a pack that a stage can override, by address, and setting an override."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import PackError, Universe, editing
from worldloom.universe.curriculum import run_wide_settings
from worldloom.universe.editing.yaml_format import inline, to_raw
from worldloom.universe.meter_settings import METER_SETTINGS
from worldloom.universe.overrides import NAME_KEYS, apply_override
from worldloom.universe.parse import parse_file
from worldloom.universe.relevance.settings import fill_defaults, is_relevant
from worldloom.universe.schema.base import Cosmetic, Section
from worldloom.universe.schema.curriculum import Stage
from worldloom.universe.schema.introspection import is_prose, sections_in
from worldloom_studio.models.design.curriculum.stages import STAGES
from worldloom_studio.models.forms.value_text import to_plain_data
from worldloom_studio.models.kind_hooks import kind_hook
from worldloom_studio.models.workspace.document import Document

_NOT_OVERRIDABLE = {
    "variables_reference.exposed_observations",
    "training.environment.interaction",
    "gym.id",
}
"""The addresses that a stage cannot override, since one network plays every stage."""


def overridable_values(document: Document, universe: Universe | None) -> dict[str, Any]:
    """Return the pack's own value at each address that a stage can override, defaults included. None stands for one
    that is decided later. `universe` is the last that compiled."""
    draft, source = document.draft.pack, document.source
    sections = {key: getattr(draft.brain, key) or section() for key, section in draft.brain.learner_sections().items()}
    pack, run_wide = replace(draft, brain=fill_defaults(draft.brain, **sections)), run_wide_settings(sections)
    skipped = _NOT_OVERRIDABLE if source.kind.has_meters else _NOT_OVERRIDABLE | METER_SETTINGS.keys()

    def values(value: Any, written: Any, address: str) -> Iterator[tuple[str, Any]]:
        """Walk the text beside the values, because only the items that it gives can be addressed."""
        if address in skipped or address in run_wide:
            return
        if isinstance(value, Section | dict) and isinstance(written, dict | None):
            members = value if isinstance(value, dict) else vars(value)
            for key in _addressable(draft, value):
                yield from values(members[key], (written or {}).get(key), f"{address}.{key}")
        elif isinstance(value, list) and isinstance(written, list) and all(isinstance(item, dict) for item in written):
            for key, item, given in zip(_item_keys(written), value, written, strict=False):
                yield from values(item, given, f"{address}.{key}")
            yield address, written
        else:
            yield address, to_plain_data(value) if written is None else written

    found = kind_hook(source.kind, "default_overrides", _no_overrides)(pack, universe)
    for stem in source.kind.schemas:
        found |= values(getattr(pack, stem), editing.raw_value(source, (stem,)), stem)
    return found


def _no_overrides(pack: Any, last_compiled: Universe | None) -> dict[str, Any]:
    """Return the values that a stage can override although no schema lists them, by address."""
    return {}


def base_value_text(document: Document, address: str) -> str:
    """Return the pack's own value at an address, in any spelling of it, as text."""
    stem, *keys = address.split(".")
    value = getattr(document.draft.pack, stem) if stem in document.source.kind.schemas else None
    for key in keys:
        if isinstance(value, list | tuple):
            named = (item for name in NAME_KEYS for item in value if getattr(item, name, None) == key)
            value = next(named, None) if not key.isdecimal() else dict(enumerate(value)).get(int(key[:9]))
        else:
            value = dict(value).get(key) if isinstance(value, Section | dict) else None
    return "not set" if value is None else to_yaml_text(value)


def set_override(document: Document, stage: int, address: str, value: Any) -> None:
    """Set a stage's override. Raises WorldloomError for a value that the address could not hold."""
    (change,) = Stage(overrides={address: to_raw(value)}).override_strings()
    try:
        parse_file(apply_override(document.source, change), address.partition(".")[0])
    except PackError as error:
        cause = error.diagnostics[0]
        raise WorldloomError(f"Not changed: {cause.message}. {cause.hint}") from None
    path = (*STAGES, stage, "overrides", address)
    document.apply_edit("change an override", lambda source: editing.put(source, path, value), path)
    document.select(path)


def address_label(address: str) -> str:
    """Return an address as a label, without repeated keys, so that a narrow label shows more of the end."""
    return " / ".join(key for key, _ in itertools.groupby(address.split(".")))


def to_yaml_text(value: Any) -> str:
    """Return a value as one line of YAML."""
    return inline(to_raw(to_plain_data(value)))


@cache
def _setting_keys(section: type[Section]) -> dict[str, bool]:
    """Return the keys that are neither names nor cosmetic, each with whether it holds sections."""
    return {
        key: bool(sections_in(field.annotation))
        for key, field in section.model_fields.items()
        if not (key in NAME_KEYS or Cosmetic in field.metadata or is_prose(section, key))
    }


def _addressable(pack: Any, owner: Section | dict[str, Any]) -> list[str]:
    """Return the keys of `owner` that an address can name, without the sections that are not set."""
    if isinstance(owner, dict):
        return [key for key in owner if _can_address(str(key))]
    present = (key for key, nests in _setting_keys(type(owner)).items() if not nests or getattr(owner, key) is not None)
    return [key for key in present if is_relevant(pack, owner, key)]


def _item_keys(items: list[dict[str, Any]]) -> Iterator[str]:
    """Yield each item's name where that is unambiguous, or else its index."""
    names = [[item[key] for key in NAME_KEYS if isinstance(item.get(key), str)] for item in items]
    uses = Counter(name for own in names for name in set(own))
    for index, own in enumerate(names):
        yield next((name for name in own if uses[name] == 1 and _can_address(name)), str(index))


def _can_address(name: str) -> bool:
    return not name.isdecimal() and not {".", "="} & set(name)
