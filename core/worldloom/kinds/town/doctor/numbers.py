"""List the numbers in a town's pack that affect how it plays, which `doctor --balance` can vary."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe import PackSource, editing
from worldloom.universe.diagnostics import suggest
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.overrides import NAME_KEYS, resolve_address
from worldloom.universe.parse import parse_pack
from worldloom.universe.schema.base import Cosmetic, Section
from worldloom.universe.schema.introspection import is_prose

_FILES = ("bars", "affordances", "cascades", "substrate", "global_actions", "variables_reference", "drive_as_code")
_LIFESPAN = ("training", "curriculum", "max_steps_per_episode")
_LEARNER_ONLY_KEYS = {"intrinsic", "exposed_observations"}
_POSITION_KEYS = {"position", "positions", "start", "teleport_to"}


@dataclass(frozen=True)
class PackNumber:
    """A numeric setting of a pack, with its current value and the bounds that the schema gives it."""

    path: PackPath
    address: str
    """The dotted key, as `--set` takes it."""
    value: float
    is_integer: bool
    minimum: float = -math.inf
    maximum: float = math.inf

    def default_range(self) -> tuple[float, float]:
        """Return a range from 0 to a round number about three times the value, within the schema's bounds."""
        far = 3 * abs(self.value) or (4 if self.is_integer else 0.05)
        far = float(np.format_float_positional(far, 1, fractional=False))
        low, high = (-far, 0.0) if self.value < 0 else (0.0, far)
        return max(low, self.minimum), min(high, self.maximum)

    def sample_values(self, low: float, high: float, count: int = 9) -> list[float]:
        """Return evenly spaced values, and also the current one if it lies in the range."""
        values = [*np.linspace(low, high, count).tolist(), *[self.value] * (low <= self.value <= high)]
        return sorted({round(value) if self.is_integer else float(f"{value:.6g}") for value in values})


def numbers_in(source: PackSource) -> list[PackNumber]:
    """Return the numbers that a town's pack writes and the defaults beside them, or [] for another kind of pack.

    Raises PackError if the pack cannot be parsed.
    """
    pack = parse_pack(Findings(source))
    if not isinstance(pack, TownPack):
        return []
    find = _NumberFinder(has_cells=pack.substrate.type != "continuous" and pack.substrate.continuous is None)
    found = [n for stem in _FILES for n in find(getattr(pack, stem), editing.raw_value(source, [stem]), (stem,), stem)]
    return [*found, PackNumber(_LIFESPAN, ".".join(_LIFESPAN), pack.training.curriculum.max_steps_per_episode, True, 1)]


def number_at(source: PackSource, address: str) -> PackNumber:
    """Return the number at a dotted key, or raise with a suggestion."""
    numbers = numbers_in(source)
    path = resolve_address(source, address) if address.partition(".")[0] in source.kind.schemas else None
    if found := next((number for number in numbers if number.path == path), None):
        return found
    hint = suggest(address, (number.address for number in numbers), "`worldloom doctor PACK --numbers` lists them.")
    raise WorldloomError(f"{address} is not a number that bears on how the town plays\nhint: {hint}")


@dataclass(frozen=True)
class _NumberFinder:
    """Walks the parsed pack and its written YAML together, and yields each number."""

    has_cells: bool

    def __call__(
        self, value: Any, written: Any, path: PackPath, address: str, constraints: tuple[Any, ...] = ()
    ) -> Iterator[PackNumber]:
        if type(value) in (int, float):
            is_integer = isinstance(value, int) or (self.has_cells and not _POSITION_KEYS.isdisjoint(path))
            minimum = max((constraint.ge for constraint in constraints if hasattr(constraint, "ge")), default=-math.inf)
            maximum = min((constraint.le for constraint in constraints if hasattr(constraint, "le")), default=math.inf)
            yield PackNumber(path, address, value, is_integer, minimum, maximum)
        elif isinstance(value, Section) and isinstance(written, dict):
            for key, field in type(value).model_fields.items():
                is_irrelevant = Cosmetic in field.metadata or is_prose(type(value), key) or key in _LEARNER_ONLY_KEYS
                if not is_irrelevant and (len(path) > 1 or key != "format"):
                    bounds = tuple(field.metadata)
                    yield from self(getattr(value, key), written.get(key), (*path, key), f"{address}.{key}", bounds)
        elif isinstance(value, dict) and isinstance(written, dict):
            for key in (key for key in value if key in written):
                yield from self(value[key], written[key], (*path, key), f"{address}.{key}")
        elif isinstance(value, list | tuple) and isinstance(written, list) and len(value) == len(written):
            for index, name in enumerate(_item_names(written)):
                yield from self(value[index], written[index], (*path, index), f"{address}.{name}")


def _item_names(items: list[Any]) -> Iterator[str]:
    """Yield each list item's part of a dotted key: its name if that is unambiguous, or else its index."""
    names = [
        [item[key] for key in NAME_KEYS if isinstance(item, dict) and isinstance(item.get(key), str)] for item in items
    ]
    uses = Counter(name for own in names for name in set(own))
    for index, own in enumerate(names):
        yield next((n for n in own if uses[n] == 1 and not n.isdecimal() and not {".", "="} & set(n)), str(index))
