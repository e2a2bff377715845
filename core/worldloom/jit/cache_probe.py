"""Find out whether numba's cache holds all that some code needs, without compiling anything."""

import threading
from collections.abc import Callable

from numba.core import event


class _NotCached(BaseException):
    """Stops a compilation. As no `Exception`, it passes through numba's own handlers."""


class _CompileRefuser(event.Listener):
    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, _event: object) -> None:
        if threading.current_thread() is self._thread:
            raise _NotCached

    def on_end(self, _event: object) -> None: ...


def run_unless_it_compiles(function: Callable[[], None]) -> bool:
    """Call a function, and stop it if it would compile a kernel. Return whether it ran to its end."""
    try:
        with event.install_listener("numba:compile", _CompileRefuser()):
            function()
    except _NotCached:
        return False
    return True
