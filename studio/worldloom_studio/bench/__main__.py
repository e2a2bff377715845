"""The child process that runs one benchmark. It prints a line of JSON for each measurement, skip or error."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Any, TextIO

from worldloom import WorldloomError
from worldloom.pipes import detach_stdin
from worldloom_studio.bench import BENCHMARKS
from worldloom_studio.bench.measurement import BenchmarkSkipped


def _reports(name: str, pack: str) -> Iterator[dict[str, Any]]:
    try:
        for measurement in BENCHMARKS[name].measure(pack):
            yield {"figure": asdict(measurement)}
    except BenchmarkSkipped as reason:
        yield {"skipped": str(reason)}
    except WorldloomError as error:
        yield {"error": str(error)}


def _exit_with_parent(pipe: TextIO) -> None:
    """Exit when the parent's end of the pipe closes, which happens however that process ends."""
    os.read(pipe.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, args=[detach_stdin()], daemon=True).start()
    parent = sys.stdout
    with redirect_stdout(sys.stderr):
        for report in _reports(*sys.argv[1:]):
            print(json.dumps(report, default=float), file=parent, flush=True)
