"""Format recordings, their filters and their orders for the browser."""

from collections.abc import Iterable
from math import isnan
from typing import get_args

from worldloom.errors import WorldloomError
from worldloom.runs.recordings import EpisodeRecord, RecordingOrder, RecordingReason
from worldloom_studio.models.formatting import elide, format_compact, format_signed, join_dotted, pluralise
from worldloom_studio.models.record.recording_list import RecordingList

ORDER_LABELS: dict[RecordingOrder, str] = {order: f"{order.capitalize()} first" for order in get_args(RecordingOrder)}


def format_reason(reason: RecordingReason) -> str:
    return reason.replace("_", " ")


def summary_lines(record: EpisodeRecord) -> tuple[str, str, str]:
    """Return three lines on a recording: its name, its outcome, and why and when it was recorded."""
    return (
        f"Recording {record.number}",
        join_dotted(pluralise(record.length, "step"), record.ending),
        join_dotted(format_reason(record.reason), f"stage {record.stage}", f"at {format_compact(record.steps)}"),
    )


def description(record: EpisodeRecord) -> str:
    name, outcome, _ = summary_lines(record)
    when = f"stage {record.stage}, after {record.steps:,} steps of training"
    return f"{name}, {format_reason(record.reason)}\n{outcome}, return {format_signed(record.total_reward)}\n{when}"


def filter_choices(recordings: RecordingList) -> dict[str, dict[object, str]]:
    """Return the menu of each field of the filter: the values that some recording has, and the selected one."""

    def present(field: str) -> Iterable[str]:
        values = {getattr(episode.record, field) for episode in recordings.episodes} | {
            getattr(recordings.filter, field)
        }
        return sorted(values - {None})

    return {
        "stage": {None: "Any stage"} | {stage: f"Stage {stage}" for stage in present("stage")},
        "reason": {None: "Any reason"} | {why: why.replace("_", " ").capitalize() for why in present("reason")},
        "ending": {None: "Any ending"} | {end: elide(end, 60).replace("&", "&&") for end in present("ending")},
    }


def count_text(recordings: RecordingList) -> str:
    whole = pluralise(len(recordings.episodes), "recording")
    return (
        whole
        if len(recordings.shown) == len(recordings.episodes)
        else f"{len(recordings.shown)} of {len(recordings.episodes)}"
    )


def parse_return(text: str) -> float | None:
    """Parse a typed return, or give None for no text. Raises WorldloomError if it is not a number."""
    try:
        if not text or not isnan(number := float(text.replace("−", "-"))):
            return number if text else None
    except ValueError:
        pass
    raise WorldloomError(f'"{elide(text, 40)}" is not a number. Give a return, such as 12.5, or leave it empty.')
