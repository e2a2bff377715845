"""Trim a timeline to a clip of at least one step, and play within it."""

from worldloom_studio.models.inspect.timeline import Timeline


def clip_bounds(timeline: Timeline) -> tuple[int, int]:
    return timeline.clip or (0, timeline.last_index)


def playing_speed(timeline: Timeline) -> float:
    """Return the steps a second at the playback rate that the user has chosen."""
    return timeline.speed * timeline.rate


def set_clip_start(timeline: Timeline, index: int) -> None:
    """Set the clip's start. If that is not before its end, the clip runs on to the end of the episode."""
    first, last = max(0, min(index, timeline.last_index - 1)), clip_bounds(timeline)[1]
    _set_clip(timeline, first, last if first < last else timeline.last_index)


def set_clip_end(timeline: Timeline, index: int) -> None:
    """Set the clip's end. If that is not after its start, the clip runs from the start of the episode."""
    first, last = clip_bounds(timeline)[0], min(max(1, index), timeline.last_index)
    _set_clip(timeline, first if first < last else 0, last)


def drag_handle(timeline: Timeline, side: int, index: int) -> None:
    """Move the start (0) or the end (1), which stops short of the other, and go there."""
    first, last = clip_bounds(timeline)
    if side:
        set_clip_end(timeline, max(index, first + 1))
    else:
        set_clip_start(timeline, min(index, last - 1))
    timeline.pause()
    timeline.seek(clip_bounds(timeline)[side])


def seek_into_clip(timeline: Timeline) -> None:
    """Seek to the clip's start if playback is about to begin outside the clip, or at its end."""
    first, last = clip_bounds(timeline)
    if not first <= timeline.index < last:
        timeline.seek(first)


def stop_at_end(timeline: Timeline) -> None:
    if timeline.index > (last := clip_bounds(timeline)[1]):
        timeline.pause()
        timeline.seek(last)


def _set_clip(timeline: Timeline, first: int, last: int) -> None:
    timeline.clip = None if (first, last) == (0, timeline.last_index) else (first, last)
