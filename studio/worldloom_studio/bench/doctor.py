"""A benchmark of the planner's survival, and of how soon the doctor answers."""

import time

from worldloom.analysis.doctor.examination import examine, patient
from worldloom.search.planner import Planner
from worldloom.universe import load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import SEEDS


def examination(pack: str) -> Figures:
    """Examine the pack on three seeds. Times are the slowest seed's, on one core, with the kernels loaded."""
    town, first, whole = patient(load(pack)), 0.0, 0.0
    unit = f"of {town.lifespan} steps"
    Planner(town)
    for seed in SEEDS:
        began = time.process_time()
        for diagnosis in examine(town, seed):
            whole = max(whole, time.process_time() - began)
            first = first if diagnosis.scores else max(first, time.process_time() - began)
        yield Figure(
            f"planner, seed {seed}", diagnosis.scores["planner"].survival.mean, unit, at_least=0.98 * town.lifespan
        )
    yield Figure("best constant action", diagnosis.scores["best_constant"].survival.mean, unit)
    yield Figure("random play", diagnosis.scores["random"].survival.mean, unit)
    yield Figure("first answer", first, "s", at_most=2)
    yield Figure("whole examination", whole, "s", at_most=10)
