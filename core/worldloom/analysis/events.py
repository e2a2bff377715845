"""What happened in an episode, read from its states: uses, refusals, changes of stage, and the ending."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

import numpy as np

from worldloom.analysis.refusals import Refusal, barred, in_reach, refused
from worldloom.universe.town.rules import NONE
from worldloom.universe.town.town import Town
from worldloom.worlds.protocol import State

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode, Moment

__all__ = ["Event", "events_of"]


@dataclass(frozen=True)
class Event:
    """Something that happened at one moment of an episode, as the timeline marks it."""

    index: int
    """The index of the moment just after the event."""
    kind: Literal["used", "refused", "stage", "ended"]
    affordance: str | None
    reason: str
    """A sentence that describes the event, or the label of an ending."""
    refusal: Refusal | None = None


def events_of(episode: "Episode") -> list[Event]:
    """Return an episode's events in order. A use of several steps is one event, at its first step.

    A refusal is an attempt that had no effect or, since an agent never tries a masked action, waiting at an affordance
    that is masked.
    """
    events = [
        replace(event, index=start + event.index)
        for start, summary in episode.placed_summaries()
        for event in summary.events
    ]
    events += events_between(episode.moments, episode.earlier[-1].waiting if episode.earlier else None)[0]
    if ending := episode.moments[-1].scene.ending:
        events.append(Event(len(episode.moments) - 1, "ended", None, ending))
    return events


def events_between(moments: Sequence["Moment"], waiting: Refusal | None) -> tuple[list[Event], Refusal | None]:
    """Return the events among consecutive moments, and the refusal that the agent is waiting out at the last.

    `ongoing_refusal` is the one that it was waiting out at the first, which is not reported again.
    """
    events: list[Event] = []
    for index, (before, after) in enumerate(pairwise(moments), 1):
        if change := _change_of_stage(before, after):
            events.append(Event(index, "stage", None, change))
        if not isinstance(town := after.universe, Town):
            continue
        ticked = np.flatnonzero(after.state["history.used_at"][0] == after.scene.step).tolist()
        events += [Event(index, "used", name, f"{name} was used.") for name in _begun(town, before, after, ticked)]
        action = int(after.state["agents.action"][0])
        tried = None if ticked else refused(town, before.state, action, allowed=bool(before.allowed[action]))
        waited, waiting = waiting, None if ticked else _kept_waiting(town, before.state, after.state)
        if refusal := tried or (None if _is_same(waited, waiting) else waiting):
            events.append(Event(index, "refused", refusal.affordance, str(refusal), refusal))
    return events, waiting


def _change_of_stage(before: "Moment", after: "Moment") -> str:
    if before.universe.hash != after.universe.hash:
        return "The rules changed."
    if "difficulty" in after.state and (old := before.state["difficulty"][0]) != (new := after.state["difficulty"][0]):
        return f"The difficulty went from {old:.3g} to {new:.3g}."
    return ""


def _begun(town: Town, before: "Moment", after: "Moment", ticked: list[int]) -> Iterator[str]:
    """Yield the names of the affordances in `used` whose use began on this step."""
    place = before.state["agents.activity"][0]
    goes_on = place != NONE and after.state["agents.progress"][0] != 1
    unfinished = town.rules.places[place].affordance if goes_on else NONE
    return (town.affordances[number].name for number in ticked if number != unfinished)


def _kept_waiting(town: Town, before: State, after: State) -> Refusal | None:
    """Return why the affordance at which the agent stood still is masked. Passing by, or having no map, is no wait."""
    if not before["position"].size or (before["position"] != after["position"]).any():
        return None
    places = in_reach(town, before)
    return barred(town, before, places[0]) if places else None


def _is_same(one: Refusal | None, other: Refusal | None) -> bool:
    return bool(one and other and (one.affordance, one.because) == (other.affordance, other.because))
