"""What a sweep varies: an address in the pack, and the values that it may take, as `--set` would spell them."""

import math
import re
from dataclasses import dataclass
from random import Random

from worldloom.errors import WorldloomError

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})\s*(:\s*log)?")
_PUNCTUATION = re.compile(r""""[^"]*"|'[^']*'|[][{},]""")
_NUDGE = 0.1, 0.25
"""How far a value moves in a population, as a share of its range."""


@dataclass(frozen=True)
class Choices:
    address: str
    values: tuple[str, ...]

    @property
    def extremes(self) -> tuple[str, ...]:
        """If a pack takes these, it takes every value."""
        return self.values

    def at(self, share: float) -> str:
        return self.values[min(int(share * len(self.values)), len(self.values) - 1)]

    def nudged(self, value: str, chance: Random) -> str:
        place = self.values.index(value)
        return chance.choice([*self.values[:place][-1:], *self.values[place + 1 :][:1]] or [value])


@dataclass(frozen=True)
class Range:
    address: str
    low: float
    high: float
    is_logarithmic: bool
    is_whole: bool

    @property
    def extremes(self) -> tuple[str, ...]:
        return self.at(0), self.at(0.37), self.at(1)

    def at(self, share: float) -> str:
        low, high = self.low, self.high
        if self.is_whole and not self.is_logarithmic:
            return str(int(min(low + math.floor(share * (high - low + 1)), high)))
        value = low * (high / low) ** share if self.is_logarithmic else low + share * (high - low)
        return str(round(value)) if self.is_whole else f"{min(max(float(f'{value:.4g}'), low), high):.12g}"

    def nudged(self, value: str, chance: Random) -> str:
        scale = math.log if self.is_logarithmic else float
        share = (scale(float(value)) - scale(self.low)) / (scale(self.high) - scale(self.low))
        step = chance.choice((-1, 1)) * max(chance.uniform(*_NUDGE), self.is_whole / (self.high - self.low))
        return self.at(share + step if 0 <= share + step <= 1 else share - step)


Axis = Choices | Range


def parse_axis(text: str) -> Axis:
    """`address=a,b,c`, `address=low..high` or `address=low..high:log`."""
    address, _, written = (part.strip() for part in text.partition("="))
    if span := _RANGE.fullmatch(written):
        return _range(address, span[1], span[2], is_logarithmic=bool(span[3]))
    if not address or not (values := _split(written)):
        raise WorldloomError(
            f'cannot vary "{text}": write file.key.path=a,b,c or file.key.path=low..high, '
            "as in brain.optimizer.learning_rate=1e-4,1e-3"
        )
    return Choices(address, values)


def _range(address: str, first: str, last: str, *, is_logarithmic: bool) -> Range:
    """0..1 is taken to mean the fractions between, and 1..8 the whole numbers."""
    low, high = float(first), float(last)
    if low >= high:
        raise WorldloomError(f"cannot vary {address}: a range goes from low to high, and {first} is not below {last}")
    if is_logarithmic and low <= 0:
        raise WorldloomError(f"cannot vary {address}: a logarithmic range must lie above 0")
    is_whole = high - low > 1 and all(end.lstrip("+-").isdecimal() for end in (first, last))
    return Range(address, low, high, is_logarithmic, is_whole)


def _split(written: str) -> tuple[str, ...]:
    """At the commas that are outside brackets and quotes."""
    depth, start, values = 0, 0, []
    for mark in _PUNCTUATION.finditer(written):
        depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
        if mark[0] == "," and depth == 0:
            values.append(written[start : mark.start()])
            start = mark.end()
    return tuple(dict.fromkeys(filter(None, map(str.strip, [*values, written[start:]]))))
