"""Format and parse the numbers of a form, and define the range of a slider."""

import math
from dataclasses import dataclass
from decimal import Decimal

_MAX_SLIDER_STEPS = 150


def format_number(value: float) -> str:
    """Return the shortest text that parses as the same number."""
    if float(value).is_integer() and abs(value) < 1e15:
        return str(int(value))
    return repr(float(value)).replace("e-0", "e-")


def parse_number(text: str) -> float | None:
    """Parse a finite number, or return None. A whole number written without a point is returned as an int."""
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() and "." not in text else number


def _round_above(size: float) -> float:
    """Round a positive number up to 1, 2 or 5 times a power of ten."""
    power = math.floor(math.log10(size))
    return next(mark for digit in (1, 2, 5, 10, 20) if (mark := float(f"{digit}e{power}")) >= size)


@dataclass(frozen=True)
class NumberRange:
    """The range that a slider covers, in round steps."""

    low: float = 0.0
    high: float = 1.0
    is_integer: bool = False

    @classmethod
    def around(cls, value: float, *, is_integer: bool = False) -> "NumberRange":
        """Return a range for an unbounded number: from zero to a round number at least twice as far away."""
        end = max(_round_above(2 * abs(value)) if abs(value) > 1e-300 else 1, 10 if is_integer else 0)
        return cls(-end, 0, is_integer) if value < 0 else cls(0, end, is_integer)

    @property
    def step(self) -> float:
        step = _round_above((self.high - self.low or 1) / _MAX_SLIDER_STEPS)
        return max(step, 1) if self.is_integer else step

    def widened_to(self, value: float) -> "NumberRange":
        if self.low - self.step < value < self.high + self.step:
            return self
        wide = NumberRange.around(value)
        return NumberRange(min(self.low, wide.low), max(self.high, wide.high), self.is_integer)

    def fraction_of(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low or 1), 0), 1)

    def value_at(self, fraction: float) -> float:
        return self.stepped(self.low + fraction * (self.high - self.low), 0)

    def stepped(self, value: float, steps: int) -> float:
        """Return the slider's stop that is `steps` away from the one nearest to `value`."""
        stop = float(Decimal(repr(self.step)) * (round(value / self.step) + steps))
        stop = min(max(stop, self.low), self.high)
        return round(stop) if self.is_integer else float(stop)
