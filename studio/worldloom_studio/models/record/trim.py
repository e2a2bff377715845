"""Trim a timeline to a clip of at least one step, and play within it."""

from worldloom_studio.models.inspect.timeline import Timeline


def bounds(timeline: Timeline) -> tuple[int, int]:
    return timeline.clip or (0, timeline.last)


def playing_speed(timeline: Timeline) -> float:
    """Return the steps a second at the playback rate that the user has chosen."""
    return timeline.speed * timeline.rate


def start_at(timeline: Timeline, index: int) -> None:
    """Set the clip's start. If that is not before its end, the clip runs on to the end of the episode."""
    first, last = max(0, min(index, timeline.last - 1)), bounds(timeline)[1]
    _set(timeline, first, last if first < last else timeline.last)


def end_at(timeline: Timeline, index: int) -> None:
    """Set the clip's end. If that is not after its start, the clip runs from the start of the episode."""
    first, last = bounds(timeline)[0], min(max(1, index), timeline.last)
    _set(timeline, first if first < last else 0, last)


def drag(timeline: Timeline, side: int, index: int) -> None:
    """Move the start (0) or the end (1), which stops short of the other, and go there."""
    first, last = bounds(timeline)
    if side:
        end_at(timeline, max(index, first + 1))
    else:
        start_at(timeline, min(index, last - 1))
    timeline.pause()
    timeline.seek(bounds(timeline)[side])


def enter(timeline: Timeline) -> None:
    """Seek to the clip's start if playback is about to begin outside the clip, or at its end."""
    first, last = bounds(timeline)
    if not first <= timeline.index < last:
        timeline.seek(first)


def stop_at_end(timeline: Timeline) -> None:
    if timeline.index > (last := bounds(timeline)[1]):
        timeline.pause()
        timeline.seek(last)


def _set(timeline: Timeline, first: int, last: int) -> None:
    timeline.clip = None if (first, last) == (0, timeline.last) else (first, last)
