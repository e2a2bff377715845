"""Explain a checkpoint whose files open but whose contents are wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from worldloom.errors import WorldloomError
from worldloom.runs import Checkpoint


@contextmanager
def restoring(checkpoint: Checkpoint) -> Iterator[None]:
    """Report a missing entry or a tensor of the wrong shape as a problem of the run, not of the program."""
    try:
        yield
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise WorldloomError(
            f"the checkpoint {checkpoint.path} does not fit its run. Was it, run.json or the run's pack edited?"
        ) from error
