"""Run a benchmark in a process of its own, so that it inherits no memory and can be ended at any moment."""

import tempfile
from collections.abc import Generator
from dataclasses import dataclass, replace

from worldloom.errors import WorldloomError
from worldloom.processes import ChildProcess
from worldloom_studio.models.benchmark.measurement import Measurement

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class BenchmarkResult:
    measurements: tuple[Measurement, ...] = ()
    skipped: str = ""
    """Why some or all of the benchmark could not be measured here."""
    error: str = ""


def measure(name: str, pack: str, **environment: str) -> Generator[BenchmarkResult, None, None]:
    """Yield the result so far, and last the complete one. Closing it kills the process and deletes its files."""
    result = BenchmarkResult()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        ChildProcess(
            "worldloom_studio.bench.runner:report_benchmark", environment=environment | {"TMPDIR": scratch}
        ) as process,
    ):
        try:
            for report in process.call(name, pack, poll_seconds=_POLL_SECONDS):
                match report:
                    case {"measurement": fields}:
                        result = replace(result, measurements=(*result.measurements, Measurement(**fields)))
                    case {"skipped": reason}:
                        result = replace(result, skipped=reason)
                yield result
        except WorldloomError as error:
            result = replace(result, error=str(error))
    yield result
