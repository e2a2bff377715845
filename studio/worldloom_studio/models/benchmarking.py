"""The model of the Benchmark tool: run benchmarks on the open universe, one after another, and keep their results."""

import tempfile
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from worldloom.universe import Universe
from worldloom_studio.bench import BENCHMARKS, usual
from worldloom_studio.bench.figures import SHARE_OF_TRAINING, Figure
from worldloom_studio.bench.process import Result, measure
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.folders import safe_stem
from worldloom_studio.models.job import Job
from worldloom_studio.models.wording import clock, counted, dotted


@dataclass(frozen=True)
class Survey:
    """The results so far of one press of Run."""

    universe: Universe
    names: Sequence[str]
    results: Mapping[str, Result] = field(default_factory=dict)
    """The result of each benchmark that has begun, by name."""
    finished: int = 0
    seconds: float = 0.0

    @property
    def present(self) -> str | None:
        return self.names[self.finished] if self.finished < len(self.names) else None

    @property
    def figures(self) -> list[Figure]:
        return [figure for result in self.results.values() for figure in result.figures]

    @property
    def phases(self) -> list[Figure]:
        """The figures that split training time into phases; empty until those are measured."""
        return [figure for figure in self.figures if figure.unit == SHARE_OF_TRAINING]


class Benchmarking:
    def __init__(self, errands: Errands) -> None:
        self.offered = sorted(usual(long=True, on_pack=True), key=lambda name: not BENCHMARKS[name].quick)
        self.chosen = {name for name in self.offered if BENCHMARKS[name].quick}
        self._errands = errands
        self._job: Job[Survey] | None = None

    @property
    def survey(self) -> Survey | None:
        return self._job.latest if self._job else None

    @property
    def is_running(self) -> bool:
        return self._job is not None and not self._job.done

    @property
    def status(self) -> str:
        if (survey := self.survey) is None:
            return ""
        if self.is_running and survey.present:
            place = f"{survey.finished + 1} of {len(survey.names)}"
            return dotted(f"Measuring {survey.present}", place, clock(survey.seconds))
        verdicts = [figure.met for figure in survey.figures if figure.met is not None]
        failures = sum(bool(result.error) for result in survey.results.values())
        return dotted(
            "Cancelled" if survey.present else f"Done in {clock(survey.seconds)}",
            f"{sum(verdicts)} of {counted(len(verdicts), 'target')} met" if verdicts else "",
            f"{failures} failed" if failures else "",
        )

    def start(self, universe: Universe) -> None:
        """Run the selected benchmarks on the universe's own text, whether or not that is saved."""
        self.cancel()
        names = [name for name in self.offered if name in self.chosen]
        self._job = self._errands.add(Job(_survey(Survey(universe, names))))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()


def _survey(survey: Survey) -> Generator[Survey, None, None]:
    began, source = time.monotonic(), survey.universe.source
    yield survey
    with tempfile.TemporaryDirectory() as scratch:
        source.write(pack := Path(scratch, safe_stem(source.name) or "pack"))
        for name in survey.names:
            # Those that measure a window must not open theirs over the user's.
            with closing(measure(name, str(pack), QT_QPA_PLATFORM="offscreen")) as results:
                for result in results:
                    survey = replace(survey, results={**survey.results, name: result}, seconds=time.monotonic() - began)
                    yield survey
            survey = replace(survey, finished=survey.finished + 1)
    yield survey
