"""Opening hours: from the first hour up to, but not including, the second, round midnight if need be."""

HOURS_PER_DAY = 24
Hours = tuple[int, int]
ALWAYS: Hours = (0, HOURS_PER_DAY)


def open_hours(hours: Hours) -> list[bool]:
    opens, closes = hours
    return [(hour - opens) % HOURS_PER_DAY < _closing(closes - opens) for hour in range(HOURS_PER_DAY)]


def format_hours(hours: Hours) -> str:
    opens, closes = hours
    return "all day" if all(open_hours(hours)) else f"{opens:02}:00 to {_closing(closes):02}:00"


def hours_between(first: int, last: int) -> Hours:
    """Return the hours from `first` to `last` inclusive. If `last` is the earlier one, they run past midnight."""
    return first, last + 1


def shifted(hours: Hours, opening: int = 0, closing: int = 0) -> Hours:
    opens, closes = hours
    return (opens + opening) % HOURS_PER_DAY, _closing(closes + closing) if closing else closes


def _closing(hour: int) -> int:
    return (hour - 1) % HOURS_PER_DAY + 1
