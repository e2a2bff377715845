"""What happened in an episode, read from its states: uses, refusals, changes of stage, and the ending."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

import numpy as np

from worldloom.kinds.town.analysis.refusals import AffordanceRefusal, mask_refusal, places_in_reach, refusal_of_action
from worldloom.kinds.town.tables import NONE
from worldloom.kinds.town.universe import Town
from worldloom.worlds.protocol import WorldState

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode, Moment

__all__ = ["EpisodeEvent", "events_of"]

OngoingRefusal = AffordanceRefusal | None
"""The refusal that an agent is waiting out, if any."""


@dataclass(frozen=True)
class EpisodeEvent:
    """Something that happened at one moment of an episode, as the timeline marks it."""

    index: int
    """The index of the moment just after the event."""
    kind: Literal["used", "refused", "stage", "ended"]
    affordance: str | None
    reason: str
    """A sentence that describes the event, or the label of an ending."""
    refusal: AffordanceRefusal | None = None


def events_of(episode: "Episode") -> list[EpisodeEvent]:
    """Return an episode's events in order. A use of several steps is one event, at its first step.

    A refusal is an attempt that had no effect or, since an agent never tries a masked action, waiting at an affordance
    that is masked.
    """
    events = [
        replace(event, index=start + event.index)
        for start, summary in episode.indexed_summaries()
        for event in summary.events
    ]
    events += events_between(episode.moments, episode.earlier[-1].ongoing_refusal if episode.earlier else None)[0]
    if ending := episode.moments[-1].scene.ending:
        events.append(EpisodeEvent(len(episode.moments) - 1, "ended", None, ending))
    return events


def events_between(
    moments: Sequence["Moment"], ongoing_refusal: OngoingRefusal
) -> tuple[list[EpisodeEvent], OngoingRefusal]:
    """Return the events among consecutive moments, and the refusal that the agent is waiting out at the last.

    `ongoing_refusal` is the one that it was waiting out at the first, which is not reported again.
    """
    events: list[EpisodeEvent] = []
    for index, (before, after) in enumerate(pairwise(moments), 1):
        if change := _stage_change(before, after):
            events.append(EpisodeEvent(index, "stage", None, change))
        if not isinstance(town := after.universe, Town):
            continue
        used = np.flatnonzero(after.state["history.used_at"][0] == after.scene.step).tolist()
        events += [
            EpisodeEvent(index, "used", name, f"{name} was used.") for name in _uses_begun(town, before, after, used)
        ]
        action = int(after.state["agents.action"][0])
        failed_attempt = (
            None
            if used
            else refusal_of_action(town, before.state, action, was_allowed=bool(before.action_mask[action]))
        )
        previous_refusal, ongoing_refusal = (
            ongoing_refusal,
            None if used else _refusal_while_waiting(town, before.state, after.state),
        )
        if refusal := failed_attempt or (
            None if _is_same_refusal(previous_refusal, ongoing_refusal) else ongoing_refusal
        ):
            events.append(EpisodeEvent(index, "refused", refusal.affordance, str(refusal), refusal))
    return events, ongoing_refusal


def _stage_change(before: "Moment", after: "Moment") -> str:
    if before.universe.hash != after.universe.hash:
        return "The rules changed."
    if "difficulty" in after.state and (old := before.state["difficulty"][0]) != (new := after.state["difficulty"][0]):
        return f"The difficulty went from {old:.3g} to {new:.3g}."
    return ""


def _uses_begun(town: Town, before: "Moment", after: "Moment", used: list[int]) -> Iterator[str]:
    """Yield the names of the affordances in `used` whose use began on this step."""
    place = before.state["agents.activity"][0]
    continues = place != NONE and after.state["agents.progress"][0] != 1
    unfinished = town.rules.places[place].affordance if continues else NONE
    return (town.affordances[number].name for number in used if number != unfinished)


def _refusal_while_waiting(town: Town, before: WorldState, after: WorldState) -> AffordanceRefusal | None:
    """Return why the affordance at which the agent stood still is masked. Passing by, or having no map, is no wait."""
    if not before["position"].size or (before["position"] != after["position"]).any():
        return None
    places = places_in_reach(town, before)
    return mask_refusal(town, before, places[0]) if places else None


def _is_same_refusal(one: AffordanceRefusal | None, other: AffordanceRefusal | None) -> bool:
    return bool(one and other and (one.affordance, one.reason) == (other.affordance, other.reason))
