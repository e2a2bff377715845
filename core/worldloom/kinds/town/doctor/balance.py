"""Measure how survival changes as one number of a pack varies, for `doctor --balance`."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field

from worldloom.kinds.town.doctor import baselines
from worldloom.kinds.town.doctor.diagnosis import Player, PlayerScore, is_lifespan_capped
from worldloom.kinds.town.doctor.examination import town_to_examine
from worldloom.kinds.town.doctor.numbers import PackNumber
from worldloom.kinds.town.universe import Town
from worldloom.search.planner import tune
from worldloom.universe import PackSource, check, editing


@dataclass(frozen=True, eq=False)
class BalancePoint:
    """The players' scores at one value of the varied number."""

    value: float
    lifespan: int = 0
    scores: dict[Player, PlayerScore] = field(default_factory=dict)
    """Each player's score. The reward planner plays only when the number is the reward's, which affects no other."""
    is_lifespan_capped: bool = False
    """Whether `lifespan` is shorter than the pack's, because the doctor capped it."""
    problem: str | None = None
    """Why the pack does not compile with this value. There are then no scores."""


def balance(
    source: PackSource, number: PackNumber, values: Sequence[float], seed: int = 0
) -> Iterator[tuple[BalancePoint, ...]]:
    """Score the players at each value. Yields the points so far, often, so that a caller can cancel."""
    points: tuple[BalancePoint, ...] = ()
    for value in values:
        report = check(editing.put(source, number.path, value))
        if report.universe is None:
            points += (BalancePoint(value, problem=report.diagnostics[0].message),)
        else:
            town, scores = town_to_examine(report.universe), dict[Player, PlayerScore]()
            yield from (
                points for _ in _score_players(town, seed, scores, for_reward=number.path[0] == "drive_as_code")
            )
            points += (BalancePoint(value, town.lifespan, scores, is_lifespan_capped(town)),)
        yield points


def _score_players(
    town: Town, seed: int, scores: dict[Player, PlayerScore], *, for_reward: bool
) -> Generator[float, None, None]:
    """Fill `scores`, with fewer episodes and less tuning than a full examination."""
    scores["random"] = (yield from baselines.play_random(town, 128, seed)).score()
    scores["best_constant"] = (yield from baselines.play_best_constants(town, 128, seed))[0].score()
    survival_planner = yield from tune(town, seed=seed, generations=6)
    scores["planner"] = (yield from baselines.play_planner(survival_planner, 32, seed, 8e5)).score()
    if for_reward:
        reward_planner = yield from tune(
            town, "reward", seed=seed, generations=8, warm_start=survival_planner.parameters
        )
        scores["reward_planner"] = (yield from baselines.play_planner(reward_planner, 8, seed, 4e5)).score()
