"""Import large libraries without the garbage collector looking on."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """What is made inside lives for good. Scanning it would take a quarter of the time now, and drop frames later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
