"""The model of the Benchmark tool: run benchmarks on the open universe, one after another, and keep their results."""

import tempfile
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from worldloom.universe import Universe
from worldloom_studio.models.benchmark.catalogue import BENCHMARKS, default_benchmarks
from worldloom_studio.models.benchmark.measurement import PERCENT_OF_TRAINING, Measurement
from worldloom_studio.models.benchmark.process import BenchmarkResult, measure
from worldloom_studio.models.formatting import format_clock, join_dotted, pluralise
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.workspace.folders import safe_stem


@dataclass(frozen=True)
class BenchmarkProgress:
    """The results so far of one press of Run."""

    universe: Universe
    names: Sequence[str]
    results: Mapping[str, BenchmarkResult] = field(default_factory=dict)
    """The result of each benchmark that has begun, by name."""
    finished_count: int = 0
    seconds: float = 0.0

    @property
    def current(self) -> str | None:
        return self.names[self.finished_count] if self.finished_count < len(self.names) else None

    @property
    def figures(self) -> list[Measurement]:
        return [figure for result in self.results.values() for figure in result.measurements]

    @property
    def phases(self) -> list[Measurement]:
        """The figures that split training time into phases; empty until those are measured."""
        return [figure for figure in self.figures if figure.unit == PERCENT_OF_TRAINING]


class BenchmarkModel:
    def __init__(self, jobs: JobManager) -> None:
        self.available = sorted(
            default_benchmarks(long=True, on_pack=True), key=lambda name: not BENCHMARKS[name].quick
        )
        self.selected = {name for name in self.available if BENCHMARKS[name].quick}
        self._jobs = jobs
        self._job: Job[BenchmarkProgress] | None = None

    @property
    def progress(self) -> BenchmarkProgress | None:
        return self._job.latest if self._job else None

    @property
    def is_running(self) -> bool:
        return self._job is not None and not self._job.done

    @property
    def status(self) -> str:
        if (progress := self.progress) is None:
            return ""
        if self.is_running and progress.current:
            position = f"{progress.finished_count + 1} of {len(progress.names)}"
            return join_dotted(f"Measuring {progress.current}", position, format_clock(progress.seconds))
        targets_met = [figure.met for figure in progress.figures if figure.met is not None]
        failures = sum(bool(result.error) for result in progress.results.values())
        return join_dotted(
            "Cancelled" if progress.current else f"Done in {format_clock(progress.seconds)}",
            f"{sum(targets_met)} of {pluralise(len(targets_met), 'target')} met" if targets_met else "",
            f"{failures} failed" if failures else "",
        )

    def start(self, universe: Universe) -> None:
        """Run the selected benchmarks on the universe's own text, whether or not that is saved."""
        self.cancel()
        names = [name for name in self.available if name in self.selected]
        self._job = self._jobs.add(Job(_run_benchmarks(BenchmarkProgress(universe, names))))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()


def _run_benchmarks(progress: BenchmarkProgress) -> Generator[BenchmarkProgress, None, None]:
    started_at, source = time.monotonic(), progress.universe.source
    yield progress
    with tempfile.TemporaryDirectory() as temp_dir:
        source.write(pack := Path(temp_dir, safe_stem(source.name) or "pack"))
        for name in progress.names:
            # Those that measure a window must not open theirs over the user's.
            with closing(measure(name, str(pack), QT_QPA_PLATFORM="offscreen")) as results:
                for result in results:
                    progress = replace(
                        progress, results={**progress.results, name: result}, seconds=time.monotonic() - started_at
                    )
                    yield progress
            progress = replace(progress, finished_count=progress.finished_count + 1)
    yield progress
