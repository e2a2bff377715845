"""What a benchmark reports."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Figure:
    """One measurement. Without a bound it is a baseline, there to be compared with."""

    name: str
    value: float
    unit: str = ""
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


Figures = Iterator[Figure]
