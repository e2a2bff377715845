"""Numbers and lists as the window words them."""

from collections.abc import Sequence
from datetime import timedelta


def compact(number: float, digits: int = 3) -> str:
    """With that many significant digits at most: 950, 101k, 1.4M."""
    rounded = float(f"{number:.{digits}g}")
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:.{digits}g}{suffix}"
    return f"{rounded:.{digits}g}"


def clock(seconds: float) -> str:
    """0:14, 12:05 or 1:02:03."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else str(timedelta(seconds=int(seconds)))


def duration(seconds: float) -> str:
    """14 s, 12 min or 3 h."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def ago(seconds: float) -> str:
    return "just now" if seconds < 2 else f"{duration(seconds)} ago"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def shorter(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def some_of(items: Sequence[str], most: int, separator: str) -> str:
    """The first few, and how many more there are."""
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def dotted(*parts: str) -> str:
    """The parts that are not empty, on one line."""
    return " · ".join(part for part in parts if part)


def signed(number: float) -> str:
    """A gain or a loss: +0.25, −12.5, +1.4k or 0."""
    size = compact(round(abs(number), 4))
    return size if size == "0" else ("−" if number < 0 else "+") + size


def valued(number: float) -> str:
    """A value or a reward among others of its kind, whose decimals should line up: +0.20, −12.50, +312."""
    return f"{number:+z.2f}".replace("-", "−") if abs(number) < 100 else signed(number)


def at_stage_of(stage: int, stages: int, difficulty: float) -> str:
    """Such as "at stage 2 of 5 (difficulty 0.5)". Empty where that is all there is to the pack."""
    easing = "" if difficulty == 1 else f"difficulty {difficulty:g}"
    if stages == 1:
        return easing and f"at {easing}"
    return f"at stage {stage} of {stages}" + (easing and f" ({easing})")
