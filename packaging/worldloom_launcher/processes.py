"""Run other programs so that Ctrl-C reaches them and they have time to finish."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TextIO

Command = Sequence[str | Path]

GRACE_SECONDS = 3


def run(command: Command, *, cwd: Path | None = None, stdout: TextIO | None = None, keep: Sequence[int] = ()) -> int:
    """Return the command's exit status, or raise KeyboardInterrupt once an interrupted command has ended.

    The command inherits the file descriptors in `keep`.
    """
    with started(command, cwd=cwd, stdout=stdout, pass_fds=keep) as child:
        return child.wait()


@contextmanager
def started(command: Command, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a command with Popen's options. If the block is interrupted, so is the command, and it is waited for."""
    child = subprocess.Popen(command, **options)
    try:
        yield child
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            # A terminal interrupts the child too, and a second signal could cut its clean-up short.
            child.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            if sys.platform != "win32":
                child.send_signal(signal.SIGINT)
            child.wait()
        raise


def hand_over(command: Command) -> NoReturn:
    """Let the command take this process's place: its signals, its streams and its exit status."""
    if sys.platform == "win32":
        # There exec would give the prompt back at once. The console sends Ctrl-C to both processes.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call(command))
    os.execv(command[0], tuple(command))
