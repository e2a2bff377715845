"""Format numbers, durations and lists for display."""

from collections.abc import Sequence
from datetime import timedelta

_PLAYER_TITLES = {"mcts": "MCTS bot", "rules": "Rule bot", "random": "Random bot", "perfect": "Perfect bot"}


def format_compact(number: float, digits: int = 3) -> str:
    """Format a number with at most `digits` significant digits: 950, 101k, 1.4M."""
    rounded = float(f"{number:.{digits}g}")
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:.{digits}g}{suffix}"
    return f"{rounded:.{digits}g}"


def format_clock(seconds: float) -> str:
    """Format seconds as 0:14, 12:05 or 1:02:03."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else str(timedelta(seconds=int(seconds)))


def format_duration(seconds: float) -> str:
    """Format seconds as 14 s, 12 min or 3 h."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def format_ago(seconds: float) -> str:
    return "just now" if seconds < 2 else f"{format_duration(seconds)} ago"


def pluralise(number: int, noun: str) -> str:
    """Return the number with its noun, as in "1 step" or "3 steps"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def elide(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def join_truncated(items: Sequence[str], limit: int, separator: str) -> str:
    """Join the first `limit` items, and say how many more there are."""
    rest = [f"and {len(items) - limit} more"] if len(items) > limit else []
    return separator.join([*items[:limit], *rest])


def join_dotted(*parts: str) -> str:
    """Join the parts that are not empty with " · "."""
    return " · ".join(part for part in parts if part)


def format_signed(number: float) -> str:
    """Format a gain or a loss: +0.25, −12.5, +1.4k or 0."""
    size = format_compact(round(abs(number), 4))
    return size if size == "0" else ("−" if number < 0 else "+") + size


def format_value(number: float) -> str:
    """Format a value or a reward so that the decimals of several line up: +0.20, −12.50, +312."""
    return f"{number:+z.2f}".replace("-", "−") if abs(number) < 100 else format_signed(number)


def format_stage(stage: int, stages: int, difficulty: float) -> str:
    """Return a phrase such as "at stage 2 of 5 (difficulty 0.5)". Empty for a single stage at full difficulty."""
    difficulty_text = "" if difficulty == 1 else f"difficulty {difficulty:g}"
    if stages == 1:
        return difficulty_text and f"at {difficulty_text}"
    return f"at stage {stage} of {stages}" + (difficulty_text and f" ({difficulty_text})")


def player_title(name: str) -> str:
    return _PLAYER_TITLES.get(name, name.capitalize())


def format_score(number: float) -> str:
    return f"{number:,.0f}".replace("-", "−") if 100 <= abs(number) < 1e5 else format_compact(number).replace("-", "−")
