"""Run a benchmark of the catalogue in this process."""

import pkgutil
from collections.abc import Callable
from dataclasses import asdict

from worldloom.processes import report
from worldloom.universe import load
from worldloom_studio.models.benchmark.catalogue import BENCHMARKS
from worldloom_studio.models.benchmark.measurement import BenchmarkSkipped, Measurements


def benchmark_function(name: str) -> Callable[[str], Measurements]:
    """Import a benchmark's function."""
    return pkgutil.resolve_name(f"{__package__}.{BENCHMARKS[name].function}")


def run_benchmark(name: str, pack: str) -> Measurements:
    if BENCHMARKS[name].towns_only and not (universe := load(pack)).source.kind.has_meters:
        raise BenchmarkSkipped(f"its targets are for towns, and {universe.name} is {universe.source.kind.noun}")
    return benchmark_function(name)(pack)


def report_benchmark(name: str, pack: str) -> None:
    """In a child process, report each of a benchmark's measurements, and the reason if the rest are skipped."""
    try:
        for measurement in run_benchmark(name, pack):
            report({"measurement": asdict(measurement)})
    except BenchmarkSkipped as reason:
        report({"skipped": str(reason)})
