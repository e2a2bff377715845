"""The entry point of the `worldloom` command. It imports the CLI late, so that even an early Ctrl-C exits quietly."""

import io
import signal
import sys

from worldloom_studio.models.jobs.gc_pause import gc_paused

_INTERRUPTED_STATUS = 130
_TERMINATION_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


def main() -> None:
    for signal_number in signal.Signals:  # These become a Ctrl-C, so that half-written files are cleared away.
        # A signal that is ignored, as under nohup, stays ignored.
        if signal_number.name in _TERMINATION_SIGNALS and signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error does, where a locale lacks a character
    try:
        with gc_paused():
            from worldloom_studio.cli import app

        app(prog_name="worldloom")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED_STATUS)
