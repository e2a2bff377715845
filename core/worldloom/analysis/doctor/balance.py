"""Measure how survival changes as one number of a pack varies, for `doctor --balance`."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field

from worldloom.analysis.doctor import players
from worldloom.analysis.doctor.diagnosis import Player, Score, is_cut_short
from worldloom.analysis.doctor.examination import patient
from worldloom.analysis.doctor.numbers import Number
from worldloom.search.planner import tune
from worldloom.universe import PackSource, check, editing
from worldloom.universe.town.town import Town


@dataclass(frozen=True, eq=False)
class Point:
    """The players' scores at one value of the varied number."""

    value: float
    lifespan: int = 0
    scores: dict[Player, Score] = field(default_factory=dict)
    """Each player's score. The reward planner plays only when the number is the reward's, which affects no other."""
    is_cut_short: bool = False
    """Whether `lifespan` is shorter than the pack's, because the doctor capped it."""
    problem: str | None = None
    """Why the pack does not compile with this value. There are then no scores."""


def balance(source: PackSource, number: Number, values: Sequence[float], seed: int = 0) -> Iterator[tuple[Point, ...]]:
    """Score the players at each value. Yields the points so far, often, so that a caller can cancel."""
    points: tuple[Point, ...] = ()
    for value in values:
        report = check(editing.put(source, number.path, value))
        if report.universe is None:
            points += (Point(value, problem=report.diagnostics[0].message),)
        else:
            town, scores = patient(report.universe), dict[Player, Score]()
            yield from (points for _ in _measure(town, seed, scores, paid=number.path[0] == "drive_as_code"))
            points += (Point(value, town.lifespan, scores, is_cut_short(town)),)
        yield points


def _measure(town: Town, seed: int, scores: dict[Player, Score], *, paid: bool) -> Generator[float, None, None]:
    """Fill `scores`, with fewer episodes and less tuning than a full examination."""
    scores["random"] = (yield from players.at_random(town, 128, seed)).score()
    scores["best_constant"] = (yield from players.constantly(town, 128, seed))[0].score()
    survivor = yield from tune(town, seed=seed, generations=6)
    scores["planner"] = (yield from players.planning(survivor, 32, seed, 8e5)).score()
    if paid:
        earner = yield from tune(town, "reward", seed=seed, generations=8, start=survivor.genes)
        scores["reward_planner"] = (yield from players.planning(earner, 8, seed, 4e5)).score()
