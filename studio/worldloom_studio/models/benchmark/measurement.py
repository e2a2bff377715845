"""The measurements that benchmarks report, with their targets."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

from worldloom import WorldloomError

PERCENT_OF_TRAINING = "% of training's time"


class BenchmarkSkipped(WorldloomError):
    """Raised when the rest of a benchmark does not apply to this pack, or needs something that is not installed."""


@dataclass(frozen=True)
class Measurement:
    """One measured value and its target. Without a target it is a baseline, reported for comparison."""

    name: str
    value: float
    unit: str = ""
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        """Whether the target is met; None if there is no target."""
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most

    @property
    def target(self) -> str:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        return "".join(f"{words} {format_value(bound)}" for words, bound in bounds.items() if bound is not None)


def format_value(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


Measurements = Iterator[Measurement]
