"""Run the doctor on a town: score quick baselines, then tune the planners, then run the checks."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import TypeVar

from worldloom.errors import WorldloomError
from worldloom.kinds.town.doctor import baselines
from worldloom.kinds.town.doctor.affordances import check_affordances
from worldloom.kinds.town.doctor.context import DoctorContext
from worldloom.kinds.town.doctor.dead_rules import check_cascades, check_terms
from worldloom.kinds.town.doctor.diagnosis import Diagnosis, Player, is_lifespan_capped
from worldloom.kinds.town.doctor.observability import check_observation
from worldloom.kinds.town.doctor.reward_hacking import check_reward
from worldloom.kinds.town.doctor.rollouts import RolloutStats
from worldloom.kinds.town.doctor.survival import RELIABLE_SUCCESS_RATE, check_survival
from worldloom.kinds.town.universe import Town
from worldloom.search.planner import Planner, tune
from worldloom.universe import Universe

MAX_STEPS = 10_000
"""The doctor caps a town's lifespan at this many steps."""
MAX_FINDINGS = 50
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


def town_to_examine(universe: Universe) -> Town:
    """Return the town with its lifespan capped at MAX_STEPS, or raise if the universe is not a town."""
    if not isinstance(universe, Town):
        raise WorldloomError(f"the doctor examines towns, and {universe.name} is {universe.source.kind.noun}")
    lifespan = min(universe.lifespan, MAX_STEPS)
    return replace(universe, lifespan=lifespan, rules=universe.rules._replace(lifespan=lifespan))


def examine(universe: Universe, seed: int = 0) -> Iterator[Diagnosis]:
    """Examine a town at full difficulty. Yields the diagnosis so far, often, so that a caller can cancel.

    The result depends only on the arguments.
    """
    return _Examination(universe, seed).run()


class _Examination:
    def __init__(self, universe: Universe, seed: int) -> None:
        self._town, self._seed = town_to_examine(universe), seed
        note = f"The lifespan is {universe.lifespan:,} steps, and only the first {MAX_STEPS:,} are played."
        self._diagnosis = Diagnosis(self._town, notes=(note,) if is_lifespan_capped(self._town) else ())

    def run(self) -> Iterator[Diagnosis]:
        town, seed = self._town, self._seed
        random = yield from self._run_phase("Playing at random", 0.02, baselines.play_random(town, 1024, seed))
        constant, greedy = yield from self._run_phase(
            "Trying each action", 0.05, baselines.play_best_constants(town, 256, seed)
        )
        first = yield from self._run_phase("Planning", 0.1, baselines.play_planner(Planner(town), 16, seed, 4e5))
        self._add_scores({"random": random, "best_constant": constant, "planner": first})

        survival_planner = yield from self._run_phase(
            "Learning to survive", 0.35, tune(town, seed=seed, generations=16)
        )
        survival = yield from self._run_phase(
            "Playing for survival", 0.38, baselines.play_planner(survival_planner, 64, seed, 3e6)
        )
        if survival.success_rate < RELIABLE_SUCCESS_RATE:
            retuning = tune(town, seed=seed + 1, generations=32, warm_start=survival_planner.parameters)
            retuned = yield from self._run_phase("Trying harder", 0.48, retuning)
            retry = yield from self._run_phase(
                "Playing for survival", 0.5, baselines.play_planner(retuned, 64, seed, 3e6)
            )
            if retry.lengths.mean() > survival.lengths.mean():
                survival_planner, survival = retuned, retry
        self._add_scores({"planner": survival})

        reward_tuning = tune(town, "reward", seed=seed, generations=14, warm_start=survival_planner.parameters)
        reward_planner = yield from self._run_phase("Learning to earn", 0.65, reward_tuning)
        reward = yield from self._run_phase(
            "Playing for reward", 0.88, baselines.play_planner(reward_planner, 16, seed, 1.5e6)
        )
        self._add_scores({"reward_planner": reward})

        context = DoctorContext(
            town, seed, random, constant, greedy, survival_planner, survival, reward_planner, reward
        )
        for check, status in _CHECKS.items():
            findings = yield from self._run_phase(status, self._diagnosis.progress + 0.019, check(context))
            self._diagnosis = replace(self._diagnosis, findings=(*self._diagnosis.findings, *findings[:MAX_FINDINGS]))
            if more := findings[MAX_FINDINGS:]:
                context.notes.append(f"{len(more):,} more findings like the last {more[0].code} are left out.")
        yield replace(self._diagnosis, progress=1.0, status="", notes=(*self._diagnosis.notes, *context.notes))

    def _add_scores(self, rollouts_by_player: dict[Player, RolloutStats]) -> None:
        scores = {player: rollouts.score() for player, rollouts in rollouts_by_player.items()}
        self._diagnosis = replace(self._diagnosis, scores=self._diagnosis.scores | scores)

    def _run_phase(self, status: str, end: float, work: Generator[float, None, _T]) -> Generator[Diagnosis, None, _T]:
        """Run `work` and return its result, yielding the diagnosis as its progress rises to `end`."""
        start, fraction = self._diagnosis.progress, 0.0
        while True:
            yield replace(self._diagnosis, progress=start + fraction * (end - start), status=status)
            try:
                fraction = max(fraction, next(work))
            except StopIteration as finished:
                self._diagnosis = replace(self._diagnosis, progress=end)
                return finished.value
