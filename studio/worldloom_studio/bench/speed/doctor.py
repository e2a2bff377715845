"""A benchmark of the planner's survival, and of how soon the doctor answers."""

import time

from worldloom.kinds.town.doctor.examination import examine, town_to_examine
from worldloom.search.planner import Planner
from worldloom.universe import load
from worldloom_studio.bench.scratch_runs import SEEDS
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements


def examination(pack: str) -> Measurements:
    """Examine the pack on three seeds. Times are the slowest seed's, on one core, with the kernels loaded."""
    town, first_answer_seconds, total_seconds = town_to_examine(load(pack)), 0.0, 0.0
    unit = f"of {town.lifespan} steps"
    Planner(town)
    for seed in SEEDS:
        start = time.process_time()
        for diagnosis in examine(town, seed):
            total_seconds = max(total_seconds, time.process_time() - start)
            first_answer_seconds = (
                first_answer_seconds if diagnosis.scores else max(first_answer_seconds, time.process_time() - start)
            )
        yield Measurement(
            f"planner, seed {seed}", diagnosis.scores["planner"].survival.mean, unit, at_least=0.98 * town.lifespan
        )
    yield Measurement("best constant action", diagnosis.scores["best_constant"].survival.mean, unit)
    yield Measurement("random play", diagnosis.scores["random"].survival.mean, unit)
    yield Measurement("first answer", first_answer_seconds, "s", at_most=2)
    yield Measurement("whole examination", total_seconds, "s", at_most=10)
