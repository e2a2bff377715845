"""Run the doctor on a town: score quick baselines, then tune the planners, then run the checks."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import TypeVar

from worldloom.analysis.doctor import players
from worldloom.analysis.doctor.affordances import check_affordances
from worldloom.analysis.doctor.blindfolds import check_observation
from worldloom.analysis.doctor.case import Case
from worldloom.analysis.doctor.diagnosis import Diagnosis, Player, is_cut_short
from worldloom.analysis.doctor.hacks import check_reward
from worldloom.analysis.doctor.inertia import check_cascades, check_terms
from worldloom.analysis.doctor.plays import Play
from worldloom.analysis.doctor.survival import NEARLY_ALWAYS, check_survival
from worldloom.errors import WorldloomError
from worldloom.search.planner import Planner, tune
from worldloom.universe import Universe
from worldloom.universe.town.town import Town

MOST_STEPS = 10_000
"""The doctor caps a town's lifespan at this many steps."""
MOST_FINDINGS = 50
"""The most findings that one check may report."""

_CHECKS = {
    check_survival: "Looking at survival",
    check_reward: "Looking at the reward",
    check_affordances: "Trying each affordance",
    check_cascades: "Trying each cascade",
    check_terms: "Trying each reward term",
    check_observation: "Looking at the observation",
}
_T = TypeVar("_T")


def patient(universe: Universe) -> Town:
    """Return the town with its lifespan capped at MAX_STEPS, or raise if the universe is not a town."""
    if not isinstance(universe, Town):
        raise WorldloomError(f"the doctor examines towns, and {universe.name} is {universe.source.kind.noun}")
    lifespan = min(universe.lifespan, MOST_STEPS)
    return replace(universe, lifespan=lifespan, rules=universe.rules._replace(lifespan=lifespan))


def examine(universe: Universe, seed: int = 0) -> Iterator[Diagnosis]:
    """Examine a town at full difficulty. Yields the diagnosis so far, often, so that a caller can cancel.

    The result depends only on the arguments.
    """
    return _Examination(universe, seed).run()


class _Examination:
    def __init__(self, universe: Universe, seed: int) -> None:
        self._town, self._seed = patient(universe), seed
        cut = f"The lifespan is {universe.lifespan:,} steps, and only the first {MOST_STEPS:,} are played."
        self._known = Diagnosis(self._town, notes=(cut,) if is_cut_short(self._town) else ())

    def run(self) -> Iterator[Diagnosis]:
        town, seed = self._town, self._seed
        random = yield from self._during("Playing at random", 0.02, players.at_random(town, 1024, seed))
        constant, greedy = yield from self._during("Trying each action", 0.05, players.constantly(town, 256, seed))
        first = yield from self._during("Planning", 0.1, players.planning(Planner(town), 16, seed, 4e5))
        self._score({"random": random, "best_constant": constant, "planner": first})

        survivor = yield from self._during("Learning to survive", 0.35, tune(town, seed=seed, generations=16))
        survival = yield from self._during("Playing for survival", 0.38, players.planning(survivor, 64, seed, 3e6))
        if survival.success_rate < NEARLY_ALWAYS:
            retuning = tune(town, seed=seed + 1, generations=32, start=survivor.genes)
            other = yield from self._during("Trying harder", 0.48, retuning)
            again = yield from self._during("Playing for survival", 0.5, players.planning(other, 64, seed, 3e6))
            if again.lengths.mean() > survival.lengths.mean():
                survivor, survival = other, again
        self._score({"planner": survival})

        earning = tune(town, "reward", seed=seed, generations=14, start=survivor.genes)
        earner = yield from self._during("Learning to earn", 0.65, earning)
        reward = yield from self._during("Playing for reward", 0.88, players.planning(earner, 16, seed, 1.5e6))
        self._score({"reward_planner": reward})

        case = Case(town, seed, random, constant, greedy, survivor, survival, earner, reward)
        for check, doing in _CHECKS.items():
            found = yield from self._during(doing, self._known.done + 0.019, check(case))
            self._known = replace(self._known, findings=(*self._known.findings, *found[:MOST_FINDINGS]))
            if more := found[MOST_FINDINGS:]:
                case.notes.append(f"{len(more):,} more findings like the last {more[0].code} are left out.")
        yield replace(self._known, done=1.0, doing="", notes=(*self._known.notes, *case.notes))

    def _score(self, plays: dict[Player, Play]) -> None:
        scores = {player: play.score() for player, play in plays.items()}
        self._known = replace(self._known, scores=self._known.scores | scores)

    def _during(self, doing: str, end: float, work: Generator[float, None, _T]) -> Generator[Diagnosis, None, _T]:
        """Run `work` and return its result, yielding the diagnosis as its progress rises to `end`."""
        start, share = self._known.done, 0.0
        while True:
            yield replace(self._known, done=start + share * (end - start), doing=doing)
            try:
                share = max(share, next(work))
            except StopIteration as finished:
                self._known = replace(self._known, done=end)
                return finished.value
