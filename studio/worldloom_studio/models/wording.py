"""Format numbers, durations and lists for display."""

from collections.abc import Sequence
from datetime import timedelta


def compact(number: float, digits: int = 3) -> str:
    """Format a number with at most `digits` significant digits: 950, 101k, 1.4M."""
    rounded = float(f"{number:.{digits}g}")
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:.{digits}g}{suffix}"
    return f"{rounded:.{digits}g}"


def clock(seconds: float) -> str:
    """Format seconds as 0:14, 12:05 or 1:02:03."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else str(timedelta(seconds=int(seconds)))


def duration(seconds: float) -> str:
    """Format seconds as 14 s, 12 min or 3 h."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def ago(seconds: float) -> str:
    return "just now" if seconds < 2 else f"{duration(seconds)} ago"


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, as in "1 step" or "3 steps"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def shorter(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def some_of(items: Sequence[str], most: int, separator: str) -> str:
    """Join the first `limit` items, and say how many more there are."""
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def dotted(*parts: str) -> str:
    """Join the parts that are not empty with " · "."""
    return " · ".join(part for part in parts if part)


def signed(number: float) -> str:
    """Format a gain or a loss: +0.25, −12.5, +1.4k or 0."""
    size = compact(round(abs(number), 4))
    return size if size == "0" else ("−" if number < 0 else "+") + size


def valued(number: float) -> str:
    """Format a value or a reward so that the decimals of several line up: +0.20, −12.50, +312."""
    return f"{number:+z.2f}".replace("-", "−") if abs(number) < 100 else signed(number)


def at_stage_of(stage: int, stages: int, difficulty: float) -> str:
    """Return a phrase such as "at stage 2 of 5 (difficulty 0.5)". Empty for a single stage at full difficulty."""
    easing = "" if difficulty == 1 else f"difficulty {difficulty:g}"
    if stages == 1:
        return easing and f"at {easing}"
    return f"at stage {stage} of {stages}" + (easing and f" ({easing})")
