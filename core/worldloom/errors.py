"""The exception that is shown to the user as a plain message, with no traceback."""


class WorldloomError(Exception):
    """A problem in the user's input or run. The message names the cause and, where there is one, the fix."""
