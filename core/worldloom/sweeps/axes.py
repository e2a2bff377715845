"""A sweep's search space. Each axis is an address in the pack and its values, written as for `--set`."""

import math
import re
from dataclasses import dataclass
from random import Random

from worldloom.errors import WorldloomError
from worldloom.universe.parsing.yaml_tree import plain_scalar, read_document
from worldloom.universe.schema.base import infer_types

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})\s*(:\s*log)?")
_PUNCTUATION = re.compile(r""""[^"]*"|'[^']*'|[][{},]""")
_NUMBER_WITH_COMMA = r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?"
_PERTURBATION_RANGE = 0.1, 0.25
"""The least and most that population-based training moves a value, as a fraction of its range."""


@dataclass(frozen=True)
class ChoiceAxis:
    """An axis that takes one of a list of values."""

    address: str
    values: tuple[str, ...]

    @property
    def values_to_check(self) -> tuple[str, ...]:
        """The values to validate a pack with, which for a list are all of them."""
        return self.values

    def distinct(self) -> "ChoiceAxis":
        """Return the axis without values that only spell an earlier one differently, as 0.001 does 1e-3."""
        parsed = [_parse_value(value) for value in self.values]
        firsts = (value for index, value in enumerate(self.values) if parsed.index(parsed[index]) == index)
        return ChoiceAxis(self.address, tuple(firsts))

    def value_at(self, fraction: float) -> str:
        """Return the value at a fraction, from 0 to 1, of the way through the list."""
        return self.values[min(int(fraction * len(self.values)), len(self.values) - 1)]

    def perturb(self, value: str, rng: Random) -> str:
        """Return one of a value's neighbours in the list, at random."""
        index = self.values.index(value)
        return rng.choice([*self.values[:index][-1:], *self.values[index + 1 :][:1]] or [value])


@dataclass(frozen=True)
class RangeAxis:
    """An axis that takes any number between two bounds, on a linear or a logarithmic scale."""

    address: str
    low: float
    high: float
    is_logarithmic: bool
    is_integer: bool

    @property
    def values_to_check(self) -> tuple[str, ...]:
        """The values to validate a pack with: both bounds, and one between them."""
        return self.value_at(0), self.value_at(0.37), self.value_at(1)

    def value_at(self, fraction: float) -> str:
        """Return the value at a fraction, from 0 to 1, of the way through the range."""
        low, high = self.low, self.high
        if self.is_integer and not self.is_logarithmic:
            return str(int(min(low + math.floor(fraction * (high - low + 1)), high)))
        value = low * (high / low) ** fraction if self.is_logarithmic else low + fraction * (high - low)
        return str(round(value)) if self.is_integer else f"{min(max(float(f'{value:.4g}'), low), high):.12g}"

    def perturb(self, value: str, rng: Random) -> str:
        """Return a value moved up or down at random, within the range."""
        scale = math.log if self.is_logarithmic else float
        fraction = (scale(float(value)) - scale(self.low)) / (scale(self.high) - scale(self.low))
        step = rng.choice((-1, 1)) * max(rng.uniform(*_PERTURBATION_RANGE), self.is_integer / (self.high - self.low))
        return self.value_at(fraction + step if 0 <= fraction + step <= 1 else fraction - step)


SweepAxis = ChoiceAxis | RangeAxis


def parse_axis(text: str) -> SweepAxis:
    """Parse `address=a,b,c`, `address=low..high` or `address=low..high:log`."""
    address, _, values_text = (part.strip() for part in text.partition("="))
    if span := _RANGE.fullmatch(values_text):
        return _parse_range(address, span[1], span[2], is_logarithmic=bool(span[3]))
    if not address or not (values := _split_values(values_text)):
        raise WorldloomError(
            f'cannot vary "{text}": write file.key.path=a,b,c or file.key.path=low..high, '
            "as in brain.optimizer.learning_rate=1e-4,1e-3"
        )
    return ChoiceAxis(address, values)


def refuse_decimal_commas(text: str) -> None:
    """Raise WorldloomError if an axis seems to have commas inside its numbers, as commas separate its values."""
    address, _, values_text = (part.strip() for part in text.partition("="))
    bare = re.sub(r""""[^"]*"|'[^']*'""", "''", values_text)
    parts = [part.strip() for part in values_text.split(",")]
    beside_a_separator = rf"{_NUMBER_WITH_COMMA}\s*(?:;|\.\.)|(?:;|\.\.)\s*{_NUMBER_WITH_COMMA}"
    is_in_pairs = re.fullmatch(rf"{_NUMBER_WITH_COMMA}(?:,\s*{_NUMBER_WITH_COMMA})+", values_text)
    if (
        re.search(r"(?<![\w.])\d+,0\d", bare)  # 0,01 or 1,000
        or re.search(beside_a_separator, bare)  # 0,1;0,2 or 0,1..0,5
        or (is_in_pairs and (", " in values_text or len(set(parts)) < len(parts)))  # 1,5, 2,5 or 0,5,0,9
    ):
        raise WorldloomError(
            f'cannot vary {address}: "{values_text}" seems to have commas inside its numbers, but commas part '
            "the values\n"
            "hint: write decimals with a point and thousands with no mark, as in 0.01,0.02 or 1000,2000"
        )


def _parse_value(value: str) -> object:
    """Parse a value, to compare it with others. Only brackets and quotes are read as YAML, as in an override."""
    value = re.sub(r"(?<![\w.])[\d.][\d._]*", lambda number: number[0].replace("_", ""), value)
    if not value.startswith(("[", "{", '"', "'")):
        return infer_types(plain_scalar(value))
    document = read_document(value)
    return value if document.errors else infer_types(document.data)


def _parse_range(address: str, first: str, last: str, *, is_logarithmic: bool) -> RangeAxis:
    """Make a range from its bounds as text. 0..1 means the fractions between, and 1..8 the integers."""
    low, high = float(first), float(last)
    if low >= high:
        raise WorldloomError(f"cannot vary {address}: a range goes from low to high, and {first} is not below {last}")
    if is_logarithmic and low <= 0:
        raise WorldloomError(f"cannot vary {address}: a logarithmic range must lie above 0")
    is_integer = high - low > 1 and all(end.lstrip("+-").isdecimal() for end in (first, last))
    return RangeAxis(address, low, high, is_logarithmic, is_integer)


def _split_values(values_text: str) -> tuple[str, ...]:
    """Split a list of values at the commas that are outside brackets and quotes, and drop repeats."""
    depth, start, values = 0, 0, []
    for mark in _PUNCTUATION.finditer(values_text):
        depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
        if mark[0] == "," and depth == 0:
            values.append(values_text[start : mark.start()])
            start = mark.end()
    return tuple(dict.fromkeys(filter(None, map(str.strip, [*values, values_text[start:]]))))
