"""Run checks in another process, so that one which crashes, hangs or ruins its CUDA context does not stop the rest."""

import tempfile
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from worldloom.processes import ChildProcess, ProcessDied, ProcessTimedOut
from worldloom_studio.check import CheckResult

TOTAL_TIMEOUT_SECONDS = 280.0
CHECK_TIMEOUT_SECONDS = 150.0
"""Long enough for a check to compile a kernel, as it must the first time on a machine."""

_RETRY_HINT = "Kernels that were compiled by then are kept, so a second try may get further."


def run_checks(device: str, names: Sequence[str]) -> Generator[CheckResult, None, None]:
    """Yield a result for each name, in order. Closing the generator ends the process and removes all that it wrote."""
    pending, deadline = list(names), time.monotonic() + TOTAL_TIMEOUT_SECONDS
    while pending and time.monotonic() < deadline:
        with closing(_run_until_failure(device, tuple(pending), deadline)) as results:
            for result in results:
                del pending[0]
                yield result
    for _ in pending:
        yield CheckResult("failed", f"no time was left for it. {_RETRY_HINT}")


def _run_until_failure(device: str, names: Sequence[str], deadline: float) -> Generator[CheckResult, None, None]:
    """Yield results from one child process, and stop it after the first failure."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        ChildProcess("worldloom_studio.check.checks:report_check") as process,
    ):
        for number, name in enumerate(names):
            timeout = min(CHECK_TIMEOUT_SECONDS, deadline - time.monotonic())
            try:
                (fields,) = process.call(name, device, str(Path(scratch, str(number))), timeout=timeout)
                result = CheckResult(**fields)
            except ProcessDied as error:
                result = CheckResult("failed", str(error))
            except ProcessTimedOut as error:
                result = CheckResult("failed", f"{error}. {_RETRY_HINT}")
            yield result
            if result.status == "failed":
                return
