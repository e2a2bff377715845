"""Drive long work that is written as a generator: it yields between steps, and returns its result."""

from collections.abc import Generator
from typing import TypeVar

_Progress = TypeVar("_Progress")
_Result = TypeVar("_Result")


def run_to_end(work: Generator[object, None, _Result]) -> _Result:
    """Run all the work without a pause, and return its result."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


def with_constant_progress(
    progress: _Progress, work: Generator[object, None, _Result]
) -> Generator[_Progress, None, _Result]:
    """Run the work, yielding `progress` in place of whatever it yields, and return its result."""
    try:
        while True:
            next(work)
            yield progress
    except StopIteration as end:
        return end.value
