"""Something to tell the user without stopping them."""

import traceback
from dataclasses import dataclass
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.universe import PackError


@dataclass(frozen=True)
class Notice:
    text: str
    is_error: bool = False
    folder: Path | None = None
    """A folder that the user may want to look in."""
    detail: str = ""
    """The traceback of an error that nobody foresaw."""

    @classmethod
    def of_error(cls, error: BaseException) -> "Notice":
        if isinstance(error, PackError):
            first = next(problem for problem in error.diagnostics if problem.severity == "error")
            return cls(f"{first.message}\n{first.hint}", is_error=True)
        if isinstance(error, WorldloomError | OSError):
            return cls(str(error), is_error=True)
        text = f"Something went wrong inside Worldloom. Your edits are kept.\n{type(error).__name__}: {error}"
        return cls(text[:500], is_error=True, detail="".join(traceback.format_exception(error)))
