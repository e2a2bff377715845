"""A message, warning or error for the notice bar, which does not block the user."""

import traceback
from dataclasses import dataclass, replace
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.plugins import describe_plugin_failure
from worldloom.universe import PackError

_MAX_LINES = 6


@dataclass(frozen=True)
class Notice:
    text: str
    is_error: bool = False
    is_warning: bool = False
    folder: Path | None = None
    """A folder that the user may want to look in."""
    detail: str = ""
    """The traceback of an unexpected error."""

    @property
    def is_info(self) -> bool:
        return not self.is_error and not self.is_warning

    def merged_with(self, earlier: "Notice | None") -> "Notice":
        """Return the notice to show when this one follows `earlier`. Warnings come in bursts, so a warning is joined to
        the warning or error before or after it."""
        if not earlier or earlier.is_info or self.is_info or not (self.is_warning or earlier.is_warning):
            return self
        lines = dict.fromkeys([*earlier.text.splitlines(), *self.text.splitlines()])
        return replace(earlier if earlier.is_error else self, text="\n".join(list(lines)[-_MAX_LINES:]))

    @classmethod
    def from_error(cls, error: BaseException) -> "Notice":
        if isinstance(error, PackError):
            first = next(problem for problem in error.diagnostics if problem.severity == "error")
            return cls(f"{first.message}\n{first.hint}", is_error=True)
        if isinstance(error, WorldloomError | OSError):
            return cls(str(error), is_error=True)
        text = describe_plugin_failure(error) or (
            f"Something went wrong inside Worldloom. Your edits are kept.\n{type(error).__name__}: {error}"
        )
        return cls(text[:500], is_error=True, detail="".join(traceback.format_exception(error)))
