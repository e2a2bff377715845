"""The undo stack that all the editors of a pack share."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, replace

from worldloom.universe import PackSource
from worldloom.universe.findings import PackPath

_UNDO_LIMIT = 1000


@dataclass(frozen=True)
class UndoStep:
    """The whole pack before and after one edit. The two share every file that the edit left alone."""

    label: str
    before: PackSource
    after: PackSource
    path: PackPath
    """The path to select after undoing or redoing the step."""
    merge_key: Hashable | None = None


class UndoStack:
    def __init__(self) -> None:
        self.done: deque[UndoStep] = deque(maxlen=_UNDO_LIMIT)
        self.undone: list[UndoStep] = []

    def push(self, step: UndoStep) -> None:
        """Add a step. Consecutive steps with the same `merge_key` become one, or none if they cancel out."""
        if step.merge_key is not None and self.done and not self.undone and self.done[-1].merge_key == step.merge_key:
            step = replace(step, before=self.done.pop().before)
        self.undone.clear()
        if step.before != step.after:
            self.done.append(step)

    def undo(self) -> UndoStep:
        self.undone.append(self.done.pop())
        return self.undone[-1]

    def redo(self) -> UndoStep:
        self.done.append(replace(self.undone.pop(), merge_key=None))
        return self.done[-1]
