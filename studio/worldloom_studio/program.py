"""The entry point of the `worldloom` command. It imports the CLI late, so that even an early Ctrl-C exits quietly."""

import io
import signal
import sys

from worldloom_studio.models.loading import loading

_INTERRUPTED = 130
_ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


def main() -> None:
    for number in signal.Signals:  # These become a Ctrl-C, so that half-written files are cleared away.
        if number.name in _ENDING_SIGNALS and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error does, where a locale lacks a character
    try:
        with loading():
            from worldloom_studio.cli import app

        app(prog_name="worldloom")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
