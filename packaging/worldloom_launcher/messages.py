"""Speak to the user on standard error, which leaves standard output to the command being launched."""

import sys


class LaunchError(Exception):
    """A problem that the user can cure. It is shown without a traceback."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
