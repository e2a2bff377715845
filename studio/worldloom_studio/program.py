"""The `worldloom` program. It imports the command line itself, so that even an early Ctrl-C ends it quietly."""

import io
import signal
import sys

from worldloom_studio.models.loading import loading

_INTERRUPTED = 130


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written files are cleared away
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error does, where a locale lacks a character
    try:
        with loading():
            from worldloom_studio.cli import app

        app(prog_name="worldloom")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
