"""Format recordings, their filters and their orders for the browser."""

from collections.abc import Iterable
from math import isnan
from typing import get_args

from worldloom.errors import WorldloomError
from worldloom.runs.recordings import EpisodeRecord, Order, Reason
from worldloom_studio.models.record.shelf import Shelf
from worldloom_studio.models.wording import compact, counted, dotted, shorter, signed

ORDERS: dict[Order, str] = {order: f"{order.capitalize()} first" for order in get_args(Order)}


def reason_in_words(reason: Reason) -> str:
    return reason.replace("_", " ")


def lines_of(record: EpisodeRecord) -> tuple[str, str, str]:
    """Return three lines on a recording: its name, its outcome, and why and when it was recorded."""
    return (
        f"Recording {record.number}",
        dotted(counted(record.length, "step"), record.ending),
        dotted(reason_in_words(record.reason), f"stage {record.stage}", f"at {compact(record.steps)}"),
    )


def description(record: EpisodeRecord) -> str:
    name, outcome, _ = lines_of(record)
    when = f"stage {record.stage}, after {record.steps:,} steps of training"
    return f"{name}, {reason_in_words(record.reason)}\n{outcome}, return {signed(record.total_reward)}\n{when}"


def choices(shelf: Shelf) -> dict[str, dict[object, str]]:
    """Return the menu of each field of the filter: the values that some recording has, and the selected one."""

    def present(field: str) -> Iterable[str]:
        values = {getattr(episode.record, field) for episode in shelf.episodes} | {getattr(shelf.filter, field)}
        return sorted(values - {None})

    return {
        "stage": {None: "Any stage"} | {stage: f"Stage {stage}" for stage in present("stage")},
        "reason": {None: "Any reason"} | {why: why.replace("_", " ").capitalize() for why in present("reason")},
        "ending": {None: "Any ending"} | {end: shorter(end, 60).replace("&", "&&") for end in present("ending")},
    }


def tally(shelf: Shelf) -> str:
    whole = counted(len(shelf.episodes), "recording")
    return whole if len(shelf.shown) == len(shelf.episodes) else f"{len(shelf.shown)} of {len(shelf.episodes)}"


def return_from(text: str) -> float | None:
    """Parse a typed return, or give None for no text. Raises WorldloomError if it is not a number."""
    try:
        if not text or not isnan(number := float(text.replace("−", "-"))):
            return number if text else None
    except ValueError:
        pass
    raise WorldloomError(f'"{shorter(text, 40)}" is not a number. Give a return, such as 12.5, or leave it empty.')
