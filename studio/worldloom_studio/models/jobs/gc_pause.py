"""Pause the garbage collector while large libraries are imported."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Disable the collector, and then freeze what was created, which lives for good. Scanning it would take a quarter
    of the time now, and drop frames later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
