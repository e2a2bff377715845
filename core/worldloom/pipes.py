"""Detach standard input, so that a child process can read its parent's messages on a thread."""

import os
import sys
from typing import TextIO


def detach_stdin() -> TextIO:
    """Return the stream that was standard input, and leave the null device in its place.

    On Windows a library looks at standard input as it loads, and would wait for any thread that is reading it.
    """
    stream = os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8")
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, sys.stdin.fileno())
    os.close(null)
    return stream
