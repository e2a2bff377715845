"""A sweep's search space. Each axis is an address in the pack and its values, written as for `--set`."""

import math
import re
from dataclasses import dataclass
from random import Random

from worldloom.errors import WorldloomError
from worldloom.universe.document import read_document, unquoted
from worldloom.universe.schema.base import typed

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})\s*(:\s*log)?")
_PUNCTUATION = re.compile(r""""[^"]*"|'[^']*'|[][{},]""")
_WITH_A_COMMA = r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?"
_NUDGE = 0.1, 0.25
"""The least and most that population-based training moves a value, as a fraction of its range."""


@dataclass(frozen=True)
class Choices:
    """An axis that takes one of a list of values."""

    address: str
    values: tuple[str, ...]

    @property
    def extremes(self) -> tuple[str, ...]:
        """The values to validate a pack with, which for a list are all of them."""
        return self.values

    def distinct(self) -> "Choices":
        """Return the axis without values that only spell an earlier one differently, as 0.001 does 1e-3."""
        meanings = [_meaning(value) for value in self.values]
        firsts = (value for place, value in enumerate(self.values) if meanings.index(meanings[place]) == place)
        return Choices(self.address, tuple(firsts))

    def at(self, share: float) -> str:
        """Return the value at a fraction, from 0 to 1, of the way through the list."""
        return self.values[min(int(share * len(self.values)), len(self.values) - 1)]

    def nudged(self, value: str, chance: Random) -> str:
        """Return one of a value's neighbours in the list, at random."""
        place = self.values.index(value)
        return chance.choice([*self.values[:place][-1:], *self.values[place + 1 :][:1]] or [value])


@dataclass(frozen=True)
class Range:
    """An axis that takes any number between two bounds, on a linear or a logarithmic scale."""

    address: str
    low: float
    high: float
    is_logarithmic: bool
    is_whole: bool

    @property
    def extremes(self) -> tuple[str, ...]:
        """The values to validate a pack with: both bounds, and one between them."""
        return self.at(0), self.at(0.37), self.at(1)

    def at(self, share: float) -> str:
        """Return the value at a fraction, from 0 to 1, of the way through the range."""
        low, high = self.low, self.high
        if self.is_whole and not self.is_logarithmic:
            return str(int(min(low + math.floor(share * (high - low + 1)), high)))
        value = low * (high / low) ** share if self.is_logarithmic else low + share * (high - low)
        return str(round(value)) if self.is_whole else f"{min(max(float(f'{value:.4g}'), low), high):.12g}"

    def nudged(self, value: str, chance: Random) -> str:
        """Return a value moved up or down at random, within the range."""
        scale = math.log if self.is_logarithmic else float
        share = (scale(float(value)) - scale(self.low)) / (scale(self.high) - scale(self.low))
        step = chance.choice((-1, 1)) * max(chance.uniform(*_NUDGE), self.is_whole / (self.high - self.low))
        return self.at(share + step if 0 <= share + step <= 1 else share - step)


Axis = Choices | Range


def parse_axis(text: str) -> Axis:
    """Parse `address=a,b,c`, `address=low..high` or `address=low..high:log`."""
    address, _, written = (part.strip() for part in text.partition("="))
    if span := _RANGE.fullmatch(written):
        return _range(address, span[1], span[2], is_logarithmic=bool(span[3]))
    if not address or not (values := _split(written)):
        raise WorldloomError(
            f'cannot vary "{text}": write file.key.path=a,b,c or file.key.path=low..high, '
            "as in brain.optimizer.learning_rate=1e-4,1e-3"
        )
    return Choices(address, values)


def refuse_decimal_commas(text: str) -> None:
    """Raise WorldloomError if an axis seems to have commas inside its numbers, as commas separate its values."""
    address, _, written = (part.strip() for part in text.partition("="))
    bare = re.sub(r""""[^"]*"|'[^']*'""", "''", written)
    parts = [part.strip() for part in written.split(",")]
    is_in_pairs = re.fullmatch(rf"{_WITH_A_COMMA}(?:,\s*{_WITH_A_COMMA})+", written)
    if (
        re.search(r"(?<![\w.])\d+,0\d", bare)  # 0,01 or 1,000
        or re.search(rf"{_WITH_A_COMMA}\s*(?:;|\.\.)|(?:;|\.\.)\s*{_WITH_A_COMMA}", bare)  # 0,1;0,2 or 0,1..0,5
        or (is_in_pairs and (", " in written or len(set(parts)) < len(parts)))  # 1,5, 2,5 or 0,5,0,9
    ):
        raise WorldloomError(
            f'cannot vary {address}: "{written}" seems to have commas inside its numbers, but commas part the values\n'
            "hint: write decimals with a point and thousands with no mark, as in 0.01,0.02 or 1000,2000"
        )


def _meaning(value: str) -> object:
    """Parse a value, to compare it with others. Only brackets and quotes are read as YAML, as in an override."""
    value = re.sub(r"(?<![\w.])[\d.][\d._]*", lambda number: number[0].replace("_", ""), value)
    if not value.startswith(("[", "{", '"', "'")):
        return typed(unquoted(value))
    document = read_document(value)
    return value if document.flaws else typed(document.data)


def _range(address: str, first: str, last: str, *, is_logarithmic: bool) -> Range:
    """Make a range from its bounds as text. 0..1 means the fractions between, and 1..8 the integers."""
    low, high = float(first), float(last)
    if low >= high:
        raise WorldloomError(f"cannot vary {address}: a range goes from low to high, and {first} is not below {last}")
    if is_logarithmic and low <= 0:
        raise WorldloomError(f"cannot vary {address}: a logarithmic range must lie above 0")
    is_whole = high - low > 1 and all(end.lstrip("+-").isdecimal() for end in (first, last))
    return Range(address, low, high, is_logarithmic, is_whole)


def _split(written: str) -> tuple[str, ...]:
    """Split a list of values at the commas that are outside brackets and quotes, and drop repeats."""
    depth, start, values = 0, 0, []
    for mark in _PUNCTUATION.finditer(written):
        depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
        if mark[0] == "," and depth == 0:
            values.append(written[start : mark.start()])
            start = mark.end()
    return tuple(dict.fromkeys(filter(None, map(str.strip, [*values, written[start:]]))))
