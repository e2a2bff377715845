"""List the numbers in a town's pack that affect how it plays, which `doctor --balance` can vary."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.diagnostics import suggest
from worldloom.universe.findings import Findings, Path
from worldloom.universe.overrides import NAME_KEYS, path_of
from worldloom.universe.parse import parse
from worldloom.universe.schema.base import Cosmetic, Section
from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.structure import is_prose

_FILES = ("bars", "affordances", "cascades", "substrate", "global_actions", "variables_reference", "drive_as_code")
_LIFESPAN = ("training", "curriculum", "max_steps_per_episode")
_FOR_LEARNERS = {"intrinsic", "exposed_observations"}
_POINTS = {"position", "positions", "start", "teleport_to"}


@dataclass(frozen=True)
class Number:
    """A numeric setting of a pack, with its current value and the bounds that the schema gives it."""

    path: Path
    address: str
    """The dotted key, as `--set` takes it."""
    value: float
    whole: bool
    least: float = -math.inf
    most: float = math.inf

    def span(self) -> tuple[float, float]:
        """Return a range from 0 to a round number about three times the value, within the schema's bounds."""
        far = 3 * abs(self.value) or (4 if self.whole else 0.05)
        far = float(np.format_float_positional(far, 1, fractional=False))
        low, high = (-far, 0.0) if self.value < 0 else (0.0, far)
        return max(low, self.least), min(high, self.most)

    def spread(self, low: float, high: float, count: int = 9) -> list[float]:
        """Return evenly spaced values, and also the current one if it lies in the range."""
        values = [*np.linspace(low, high, count).tolist(), *[self.value] * (low <= self.value <= high)]
        return sorted({round(value) if self.whole else float(f"{value:.6g}") for value in values})


def numbers_in(source: PackSource) -> list[Number]:
    """Return the numbers that a town's pack writes and the defaults beside them, or [] for another kind of pack.

    Raises PackError if the pack cannot be parsed.
    """
    pack = parse(Findings(source))
    if not isinstance(pack, Pack):
        return []
    walk = _Walk(cells=pack.substrate.type != "continuous" and pack.substrate.continuous is None)
    found = [n for stem in _FILES for n in walk(getattr(pack, stem), editing.written(source, [stem]), (stem,), stem)]
    return [*found, Number(_LIFESPAN, ".".join(_LIFESPAN), pack.training.curriculum.max_steps_per_episode, True, 1)]


def number_at(source: PackSource, address: str) -> Number:
    """Return the number at a dotted key, or raise with a suggestion."""
    numbers = numbers_in(source)
    path = path_of(source, address) if address.partition(".")[0] in source.kind.schemas else None
    if found := next((number for number in numbers if number.path == path), None):
        return found
    hint = suggest(address, (number.address for number in numbers), "`worldloom doctor PACK --numbers` lists them.")
    raise WorldloomError(f"{address} is not a number that bears on how the town plays\nhint: {hint}")


@dataclass(frozen=True)
class _Walk:
    """Walks the parsed pack and its written YAML together, and yields each number."""

    cells: bool

    def __call__(
        self, value: Any, written: Any, path: Path, address: str, marks: tuple[Any, ...] = ()
    ) -> Iterator[Number]:
        if type(value) in (int, float):
            whole = isinstance(value, int) or (self.cells and not _POINTS.isdisjoint(path))
            least = max((mark.ge for mark in marks if hasattr(mark, "ge")), default=-math.inf)
            most = min((mark.le for mark in marks if hasattr(mark, "le")), default=math.inf)
            yield Number(path, address, value, whole, least, most)
        elif isinstance(value, Section) and isinstance(written, dict):
            for key, field in type(value).model_fields.items():
                is_idle = Cosmetic in field.metadata or is_prose(type(value), key) or key in _FOR_LEARNERS
                if not is_idle and (len(path) > 1 or key != "format"):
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
