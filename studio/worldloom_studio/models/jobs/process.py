"""Run a module in a subprocess, for work that would hold the GIL and so freeze the window."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Sequence

from worldloom.errors import WorldloomError
from worldloom.processes import lower_priority

_POLL_SECONDS = 0.05


def run_module(
    module: str, arguments: Sequence[str], error_prefix: str, *, low_priority: bool = False
) -> Generator[bool, None, None]:
    """Run `python -m module`, yielding whether it is still running. Closing the generator kills it. If it fails, this
    raises WorldloomError with `error_prefix` and the end of its output."""
    # -P keeps a file in the working folder, say numba.py, from being imported.
    command = [sys.executable, "-P", "-m", module, *arguments]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, stdout=log, stderr=log, process_group=0) as process:
            try:
                if low_priority:
                    lower_priority(process.pid)
                while process.poll() is None:
                    yield True
                    time.sleep(_POLL_SECONDS)
            finally:
                process.kill()
        if process.returncode:
            log.seek(0)
            raise WorldloomError(f"{error_prefix}:\n{log.read().strip()[-600:]}")
    yield False
