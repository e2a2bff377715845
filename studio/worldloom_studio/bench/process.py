"""Run a benchmark in a process of its own, so that it inherits no memory and can be ended at any moment."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from worldloom_studio.bench.measurement import Measurement

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class BenchmarkResult:
    measurements: tuple[Measurement, ...] = ()
    skipped: str = ""
    """Why some or all of the benchmark could not be measured here."""
    error: str = ""


def measure(name: str, pack: str, **environment: str) -> Generator[BenchmarkResult, None, None]:
    """Yield the result so far, and last the complete one. Closing it kills the process and deletes its files."""
    command = [sys.executable, "-P", "-m", "worldloom_studio.bench", name, pack]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        reports, log = Path(scratch, "reports"), Path(scratch, "log")
        variables = os.environ | environment | {"TMPDIR": scratch}
        with (
            reports.open("wb") as out,
            log.open("wb") as err,
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=out, stderr=err, env=variables, start_new_session=True
            ) as process,
        ):
            try:
                while process.poll() is None:
                    yield _read_reports(reports)
                    time.sleep(_POLL_SECONDS)
            finally:
                if process.poll() is None:
                    _kill_process_tree(process.pid)
        result = _read_reports(reports)
        if process.returncode:
            last_line = log.read_text(errors="replace").strip().splitlines()[-1:]
            result = replace(result, error=": ".join(["the benchmark's process died", *last_line]))
    yield result


def _read_reports(reports: Path) -> BenchmarkResult:
    """Parse the reports written so far. An incomplete last line is left for the next call."""
    result = BenchmarkResult()
    for line in reports.read_bytes().split(b"\n")[:-1]:
        if line.startswith(b'{"'):  # A native library may print too.
            report = json.loads(line)
            measurements = (Measurement(**report.pop("figure")),) if "figure" in report else ()
            result = replace(result, measurements=result.measurements + measurements, **report)
    return result


def _kill_process_tree(pid: int) -> None:
    """Kill a process and its descendants, suspending each first so that it cannot start another meanwhile."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.suspend()
        for child in process.children():
            _kill_process_tree(child.pid)
        process.kill()
