"""The errors that training raises, beyond a plain WorldloomError."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from worldloom.errors import WorldloomError
from worldloom.runs import Checkpoint


class Incompatible(WorldloomError):
    """An edited pack does not fit the running learner."""

    def __init__(self, differences: Sequence[str]) -> None:
        self.differences = tuple(differences)
        super().__init__(f"this edit needs a new run: {'; '.join(differences)}")


class Diverged(WorldloomError):
    """A loss or a weight stopped being finite. The trainer is back at its last good checkpoint, and can go on."""


@contextmanager
def reporting_checkpoint_mismatch(checkpoint: Checkpoint) -> Iterator[None]:
    """Report a missing entry or a tensor of the wrong shape as a problem of the run, not of the program."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise WorldloomError(
            f"the checkpoint {checkpoint.path} does not fit its run. Was it, run.json or the run's pack edited?"
        ) from error
