"""Preview the reward in the background while it is being edited: its response to a meter, and a sample episode."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from worldloom.analysis.rewards import Response, Sample, reward_against, sample_episode
from worldloom.universe import PackSource, Report, Universe, at_stage, check
from worldloom.universe.fit import misfits
from worldloom.universe.town.town import Town
from worldloom_studio.models.job import Job
from worldloom_studio.models.pretrained import pretrained_for
from worldloom_studio.models.snapshot import Snapshot
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.wording import compact

if TYPE_CHECKING:
    from worldloom.training import Actor


@dataclass(frozen=True, eq=False)
class Reading:
    universe: Universe
    response: Response | None
    """The reward as a function of one meter, or None in a world without meters."""
    sample: Sample
    player: str
    """A description of the policy that played the sample."""
    is_stale: bool
    """Whether the text had errors, so that this is of the last universe that compiled."""


@dataclass(frozen=True, eq=False)
class _Wish:
    meter: str | None = None
    others: float | None = None
    seed: int = 0
    stage: int | None = None
    run: Snapshot | None = None
    """The run whose policy plays. It is held fixed while training goes on, so that only edits change the plots."""


class Probe:
    """Computes previews one at a time, always of the newest text, so that a fast drag never piles up work."""

    def __init__(self, studio: Studio) -> None:
        self.reading: Reading | None = None
        self._studio = studio
        self._document, self._session = studio.document, studio.session
        self._wish = _Wish()
        self._asked: tuple[PackSource, _Wish] | None = None
        self._job: Job[Reading] | None = None

    @property
    def others(self) -> float | None:
        """The value of the meters that are not plotted. With None, they have their initial values."""
        return self._wish.others

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def plot_against(self, meter: str) -> None:
        self._wish = replace(self._wish, meter=meter)

    def hold_others_at(self, level: float | None) -> None:
        self._wish = replace(self._wish, others=level)

    def play_stage(self, stage: int | None) -> None:
        if stage != self._wish.stage:
            self._wish = replace(self._wish, stage=stage)

    def another_episode(self) -> None:
        self._wish = replace(self._wish, seed=self._wish.seed + 1, run=None)

    def catch_up(self) -> None:
        self._wish = replace(self._wish, run=None)

    def poll(self) -> None:
        studio, source = self._studio, self._studio.document.source
        if studio.document is not self._document:
            self._document, self._wish, self._job, self.reading = studio.document, _Wish(), None, None
        if studio.session is not self._session:
            self._session = studio.session
            self.catch_up()
        if self._wish.run is None and studio.snapshot and studio.snapshot.policy:
            self._wish = replace(self._wish, run=studio.snapshot)
        if self._job and self._job.done:
            self.reading, self._job = self._job.latest or self.reading, None
        is_answered = self._asked is not None and self._asked[0] is source and self._asked[1] is self._wish
        if not is_answered and not self._job and studio.engine.succeeded:
            self._asked, checker = (source, self._wish), studio.checker
            report = checker.report if checker.is_current(source) else None
            self._job = studio.errands.add(Job(_measure(source, report, checker.universe, self._wish)))


def _measure(
    source: PackSource, report: Report | None, last_good: Universe | None, wish: _Wish
) -> Generator[Reading, None, None]:
    """Yield the preview of `source`. During a drag there is no `report` yet, as `PackChecker` waits for a pause."""
    compiled = (report or check(source)).universe
    if universe := compiled or last_good:
        actor, player = _player(universe, wish)
        if wish.stage and wish.stage <= len(universe.stages):
            universe = at_stage(universe, wish.stage)
        sample = sample_episode(universe, actor, wish.seed)
        yield Reading(universe, _response(universe, wish), sample, player, is_stale=compiled is None)


def _response(universe: Universe, wish: _Wish) -> Response | None:
    if not isinstance(universe, Town):
        return None
    meters = [look.name for look in universe.meters]
    return reward_against(universe, wish.meter if wish.meter in meters else meters[0], wish.others)


def _player(universe: Universe, wish: _Wish) -> tuple["Actor", str]:
    from worldloom.training import Policy, random_policy

    run = wish.run
    if run is None and (ready := pretrained_for(universe)):
        return Policy(ready.policy.network), "The policy that comes with it"
    if run is None or run.policy is None:
        return random_policy(universe, wish.seed), "Random play"
    if misfits(run.lesson.world, universe):
        return random_policy(universe, wish.seed), "Random play (the run no longer fits)"
    # A policy of its own, because the live view's policy holds that view's recurrent state.
    return Policy(run.policy.network), f"The run at step {compact(run.steps)}"
