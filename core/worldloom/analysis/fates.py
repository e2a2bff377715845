"""Explain in a sentence how an episode ended and why, such as the cause of a death."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from worldloom.analysis.causes import Cause, Causes
from worldloom.analysis.events import Event, events_of
from worldloom.analysis.ledger import Ledger, ledger_of
from worldloom.analysis.summaries import meter_levels
from worldloom.analysis.verdicts import verdict_in_words
from worldloom.universe.ragdoll.ragdoll import Ragdoll
from worldloom.universe.schema.bars import TerminalCondition
from worldloom.universe.town.town import Town
from worldloom.worlds.town.meters import holds

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode

__all__ = ["Fate", "fate_of"]

_VERBS = {"<=": "fell to", "<": "fell below", ">=": "rose to", ">": "rose above", "==": "hit"}


@dataclass(frozen=True)
class Fate:
    """How an episode ended, and what caused it. `str` gives the whole sentence."""

    headline: str
    died: bool
    index: int
    """The index of the decisive moment: the death, or a survivor's closest call."""
    meter: str | None = None
    """The meter that killed the agent, or that came closest to it."""
    rose: bool = False
    """Whether that meter kills by rising, and not by falling."""
    since: int = 0
    """The index of the last moment at which that meter was at its safest."""
    shares: dict[Cause, float] = field(default_factory=dict)
    """Each cause's fraction of the meter's movement towards danger from `safest_index` to `index`, largest first."""
    blame: str = ""
    remark: str = ""
    refusals: tuple[Event, ...] = ()
    """The refusal events that `remark` mentions."""

    @property
    def cause(self) -> Cause | None:
        return next(iter(self.shares), None)

    @property
    def details(self) -> str:
        return "; ".join(filter(None, (self.blame, self.remark)))

    def __str__(self) -> str:
        return f"{self.headline}: {self.details}." if self.details else f"{self.headline}."


def fate_of(episode: "Episode", ledger: Ledger | None = None) -> Fate:
    """Explain how an episode ended. Pass its ledger if it is at hand; that may extend past the last moment."""
    last, town = episode.moments[-1], episode.universe
    scene, index, ledger = last.scene, len(episode.moments) - 1, ledger or ledger_of(episode)
    if isinstance(town, Ragdoll):
        headline, reasons = verdict_in_words(town, last.state)
        return Fate(headline, scene.died, index, blame=reasons)
    since = f" since step {episode.opening.step:,}" if episode.opening.step else ""
    if not isinstance(town, Town):
        earned = f"it earned {sum(ledger.reward.between(last=index).values()):,.5g}{since}"
        ending = f'The episode ended with "{scene.ending}"' if scene.ending else "The episode stops"
        return Fate(f"{ending} at step {scene.step:,}", scene.died, index, blame=earned)
    values = np.hstack([*(summary.levels for summary in episode.earlier), meter_levels(episode.moments)])
    tests = town.pack.bars.terminal_conditions
    rows = town.rules.conditions[town.rules.deaths["condition"]]
    if fatal := [number for number, row in enumerate(rows) if scene.died and holds(row, values, -1)]:
        return _death(episode, town, ledger, tests[fatal[0]], values[rows[fatal[0]].meter])
    if scene.died:
        return Fate(f"It died at step {scene.step:,} ({scene.ending})", True, index)
    headline = f"It lived all {scene.step:,} steps" if scene.ending else f"It was alive at step {scene.step:,}"
    if not tests:
        return Fate(headline, False, index, blame="nothing in this universe can kill")
    gaps = np.abs(values[rows["meter"]] - np.array([[test.value] for test in tests]))
    nearest, column = map(int, np.unravel_index(gaps.argmin(), gaps.shape))
    test, course = tests[nearest], values[rows[nearest].meter, : column + 1]
    index -= values.shape[1] - len(course)
    call = f"the closest call{since} was {test.meter} at {course[-1]:.2g}, at step {episode.step_at(index):,}"
    return _traced(Fate(headline, False, index, blame=call), ledger, test, course)


def _traced(fate: Fate, ledger: Ledger, test: TerminalCondition, course: np.ndarray) -> Fate:
    """Add the meter and its causes to a fate. `history` is the meter's value at each moment up to the fate's."""
    rose = bool(course[0] < test.value) if test.operator == "==" else test.operator in (">", ">=")
    danger = course if rose else -course
    since = fate.index - int(danger[::-1].argmin())
    pushes = ledger.meters[test.meter].between(since, fate.index, 1 if rose else -1)
    total = sum(pushes.values())
    shares = {cause: pushes[cause] / total for cause in sorted(pushes, key=lambda cause: -abs(pushes[cause]))}
    return replace(fate, meter=test.meter, rose=rose, since=since, shares=shares)


def _death(episode: "Episode", town: Town, ledger: Ledger, test: TerminalCondition, course: np.ndarray) -> Fate:
    moments, value = episode.moments, test.value
    what = "ran out" if value <= 0 and test.operator in ("<=", "==") else f"{_VERBS[test.operator]} {value:g}"
    label = f" ({test.label})" if test.label else ""
    headline = f"{test.meter[0].upper()}{test.meter[1:]} {what} at step {moments[-1].scene.step:,}{label}"
    fate = _traced(Fate(headline, True, len(moments) - 1), ledger, test, course)
    if not fate.cause:
        return replace(fate, blame="it was there from the start")
    step = episode.step_at(fate.since)
    blame = f"{fate.shares[fate.cause]:.0%} {'came from' if fate.rose else 'went to'} {fate.cause.phrase}"
    fate = replace(fate, blame=f"since step {step:,}, {blame}" if step else blame)
    if refusals := _missed_help(episode, town, fate):
        refusal = refusals[0].refusal
        assert refusal
        times = {1: "once", 2: "twice"}.get(len(refusals), f"{len(refusals):,} times")
        return replace(fate, remark=f"{refusal.affordance} was refused {times} {refusal.because}", refusals=refusals)
    if not ledger.meters[test.meter].between(fate.since, fate.index, -1 if fate.rose else 1):
        return replace(fate, remark="nothing brought it down" if fate.rose else "nothing restored it")
    return fate


def _missed_help(episode: "Episode", town: Town, fate: Fate) -> tuple[Event, ...]:
    """Return the commonest refusals by an affordance that would have helped the meter, or the meter that drained it."""
    wanted = {fate.meter: -1 if fate.rose else 1}
    if fate.cause and fate.cause.kind in ("cascade", "modulation"):
        wanted[fate.cause.source] = 1
    amounts = town.rules.amounts
    helpers = {
        cause.source
        for row, cause in Causes.of(town).amounts.items()
        if amounts[row].amount * wanted.get(town.meters[amounts[row].meter].name, 0) > 0
    }
    missed = {
        event: (event.affordance, event.refusal.because)
        for event in events_of(episode)
        if event.refusal and event.affordance in helpers and event.index > fate.since
    }
    commonest = [reason for reason, _ in Counter(missed.values()).most_common(1)]
    return tuple(event for event, reason in missed.items() if reason in commonest)
