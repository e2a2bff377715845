"""Round tick values for the axes of a plot, which change seldom while a curve grows."""

from math import ceil, floor, log10


def nice_ceiling(number: float) -> float:
    """Round a positive number up to 1, 2, 2.5 or 5 times a power of ten."""
    power = 10.0 ** floor(log10(number))
    return next(factor * power for factor in (1, 2, 2.5, 5, 10) if factor * power >= number)


def nice_ticks(low: float, high: float, max_intervals: int = 4) -> list[float]:
    """Return evenly spaced round numbers, the first no more than `low` and the last no less than `high`."""
    if high - low < 1e-9 * max(1, abs(high)):
        high = low + max(1, abs(low))
    spacing = nice_ceiling((high - low) / max_intervals)
    return [index * spacing for index in range(floor(low / spacing), ceil(high / spacing) + 1)]
