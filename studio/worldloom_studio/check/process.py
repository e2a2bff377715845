"""Run checks in another process, so that one which crashes, hangs or ruins its CUDA context does not stop the rest."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress

import psutil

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
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "worldloom_studio.check", device, scratch, *names],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            for _ in names:
                result = _next_result(process, min(CHECK_TIMEOUT_SECONDS, deadline - time.monotonic()))
                if result is None:
                    status = process.wait()
                    log.seek(0)
                    last_line = log.read().strip().splitlines()[-1:]
                    result = CheckResult("failed", ": ".join([f"its process ended with status {status}", *last_line]))
                yield result
                if result.status == "failed":
                    return
        finally:
            _kill(process)


def _next_result(process: subprocess.Popen[str], timeout: float) -> CheckResult | None:
    """Read the child's next result, killing it after `timeout` seconds. Returns None if it died by itself."""
    timed_out = threading.Event()

    def on_timeout() -> None:
        timed_out.set()
        _kill(process)

    assert process.stdout
    (timer := threading.Timer(timeout, on_timeout)).start()
    try:
        line = process.stdout.readline()
    finally:
        timer.cancel()
    if timed_out.is_set():
        return CheckResult("failed", f"it was stopped after {timeout:.0f} s. {_RETRY_HINT}")
    return CheckResult(**json.loads(line)) if line.endswith("\n") else None


def _kill(process: subprocess.Popen[str]) -> None:
    """Kill a process and its descendants, one of which may be building the CUDA kernel."""
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else ():
            child.kill()
    process.kill()
