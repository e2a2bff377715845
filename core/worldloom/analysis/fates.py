"""Why it died: explain in a sentence how an episode ended and, in a town, what caused the death."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from worldloom.analysis.episodes import Episode, meter_history
from worldloom.analysis.events import EpisodeEvent, events_of
from worldloom.analysis.ledger import Ledger, ledger_of
from worldloom.kinds.town.analysis.causes import Cause, CauseTables
from worldloom.kinds.town.schema.bars import TerminalCondition
from worldloom.kinds.town.simulation.meters import condition_holds
from worldloom.kinds.town.universe import Town
from worldloom.worlds.explainer import explainer_of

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
    is_rising: bool = False
    """Whether that meter kills by rising, and not by falling."""
    safest_index: int = 0
    """The index of the last moment at which that meter was at its safest."""
    cause_fractions: dict[Cause, float] = field(default_factory=dict)
    """Each cause's fraction of the meter's movement towards danger from `safest_index` to `index`, largest first."""
    explanation: str = ""
    remark: str = ""
    refusals: tuple[EpisodeEvent, ...] = ()
    """The refusal events that `remark` mentions."""

    @property
    def cause(self) -> Cause | None:
        return next(iter(self.cause_fractions), None)

    @property
    def details(self) -> str:
        return "; ".join(filter(None, (self.explanation, self.remark)))

    def __str__(self) -> str:
        return f"{self.headline}: {self.details}." if self.details else f"{self.headline}."


def fate_of(episode: Episode, ledger: Ledger | None = None) -> Fate:
    """Explain how an episode ended. Pass its ledger if it is at hand; that may extend past the last moment."""
    last, universe = episode.moments[-1], episode.universe
    scene, index, ledger = last.scene, len(episode.moments) - 1, ledger or ledger_of(episode)
    if described := explainer_of(universe).describe_ending(last.state):
        headline, explanation = described
        return Fate(headline, scene.died, index, explanation=explanation)
    since = f" since step {episode.first_scene.step:,}" if episode.first_scene.step else ""
    if not isinstance(universe, Town):
        earned = f"it earned {sum(ledger.reward.between(last=index).values()):,.5g}{since}"
        ending = f'The episode ended with "{scene.ending}"' if scene.ending else "The episode stops"
        return Fate(f"{ending} at step {scene.step:,}", scene.died, index, explanation=earned)
    values = np.hstack([*(summary.meter_values for summary in episode.earlier), meter_history(episode.moments)])
    conditions = universe.pack.bars.terminal_conditions
    rows = universe.rules.conditions[universe.rules.deaths["condition"]]
    if fatal := [number for number, row in enumerate(rows) if scene.died and condition_holds(row, values, -1)]:
        return _explain_death(episode, universe, ledger, conditions[fatal[0]], values[rows[fatal[0]].meter])
    if scene.died:
        return Fate(f"It died at step {scene.step:,} ({scene.ending})", True, index)
    headline = f"It lived all {scene.step:,} steps" if scene.ending else f"It was alive at step {scene.step:,}"
    if not conditions:
        return Fate(headline, False, index, explanation="nothing in this universe can kill")
    gaps = np.abs(values[rows["meter"]] - np.array([[condition.value] for condition in conditions]))
    nearest, column = map(int, np.unravel_index(gaps.argmin(), gaps.shape))
    condition, history = conditions[nearest], values[rows[nearest].meter, : column + 1]
    index -= values.shape[1] - len(history)
    closest_call = (
        f"the closest call{since} was {condition.meter} at {history[-1]:.2g}, at step {episode.step_at(index):,}"
    )
    return _with_causes(Fate(headline, False, index, explanation=closest_call), ledger, condition, history)


def _with_causes(fate: Fate, ledger: Ledger, condition: TerminalCondition, history: np.ndarray) -> Fate:
    """Add the meter and its causes to a fate. `history` is the meter's value at each moment up to the fate's."""
    is_rising = bool(history[0] < condition.value) if condition.operator == "==" else condition.operator in (">", ">=")
    danger = history if is_rising else -history
    safest_index = fate.index - int(danger[::-1].argmin())
    changes = ledger.meters[condition.meter].between(safest_index, fate.index, 1 if is_rising else -1)
    total = sum(changes.values())
    fractions = {cause: changes[cause] / total for cause in sorted(changes, key=lambda cause: -abs(changes[cause]))}
    return replace(
        fate, meter=condition.meter, is_rising=is_rising, safest_index=safest_index, cause_fractions=fractions
    )


def _explain_death(
    episode: Episode, town: Town, ledger: Ledger, condition: TerminalCondition, history: np.ndarray
) -> Fate:
    moments, value = episode.moments, condition.value
    what = "ran out" if value <= 0 and condition.operator in ("<=", "==") else f"{_VERBS[condition.operator]} {value:g}"
    label = f" ({condition.label})" if condition.label else ""
    headline = f"{condition.meter[0].upper()}{condition.meter[1:]} {what} at step {moments[-1].scene.step:,}{label}"
    fate = _with_causes(Fate(headline, True, len(moments) - 1), ledger, condition, history)
    if not fate.cause:
        return replace(fate, explanation="it was there from the start")
    step = episode.step_at(fate.safest_index)
    explanation = (
        f"{fate.cause_fractions[fate.cause]:.0%} {'came from' if fate.is_rising else 'went to'} {fate.cause.phrase}"
    )
    fate = replace(fate, explanation=f"since step {step:,}, {explanation}" if step else explanation)
    if refusals := _relevant_refusals(episode, town, fate):
        refusal = refusals[0].refusal
        assert refusal
        times = {1: "once", 2: "twice"}.get(len(refusals), f"{len(refusals):,} times")
        return replace(fate, remark=f"{refusal.affordance} was refused {times} {refusal.reason}", refusals=refusals)
    if not ledger.meters[condition.meter].between(fate.safest_index, fate.index, -1 if fate.is_rising else 1):
        return replace(fate, remark="nothing brought it down" if fate.is_rising else "nothing restored it")
    return fate


def _relevant_refusals(episode: Episode, town: Town, fate: Fate) -> tuple[EpisodeEvent, ...]:
    """Return the commonest refusals by an affordance that would have helped the meter, or the meter that drained it."""
    helpful_signs = {fate.meter: -1 if fate.is_rising else 1}
    if fate.cause and fate.cause.kind in ("cascade", "modulation"):
        helpful_signs[fate.cause.source] = 1
    amounts = town.rules.amounts
    helpers = {
        cause.source
        for row, cause in CauseTables.of(town).amounts.items()
        if amounts[row].amount * helpful_signs.get(town.meters[amounts[row].meter].name, 0) > 0
    }
    missed = {
        event: (event.affordance, event.refusal.reason)
        for event in events_of(episode)
        if event.refusal and event.affordance in helpers and event.index > fate.safest_index
    }
    commonest = dict(Counter(missed.values()).most_common(1))
    return tuple(event for event, affordance_and_reason in missed.items() if affordance_and_reason in commonest)
