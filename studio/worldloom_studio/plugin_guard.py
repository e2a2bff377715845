"""Turn an exception in a plug-in's painter, editor or hooks into a message."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType


@dataclass(frozen=True)
class PluginGuard:
    """A context that passes a plug-in's exception to `report` as a sentence. The studio's own errors pass through."""

    name: str
    """The `module:Class` whose code runs in the context."""
    report: Callable[[str], object]

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        package = self.name.replace(":", ".").partition(".")[0]
        if not isinstance(error, Exception) or package == __package__:
            return False
        frames = [frame for frame in traceback.extract_tb(trace) if package in Path(frame.filename).parts]
        where = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
        self.report(f"The plug-in's {self.name} failed{where}. {type(error).__name__}: {error}")
        return True
