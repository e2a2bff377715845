"""The undo stack that all the editors of a pack share."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, replace

from worldloom.universe import PackSource
from worldloom.universe.findings import Path

_MOST_STEPS = 1000


@dataclass(frozen=True)
class Step:
    """The whole pack before and after one edit. The two share every file that the edit left alone."""

    label: str
    before: PackSource
    after: PackSource
    place: Path
    """The path to select after undoing or redoing the step."""
    gesture: Hashable | None = None


class History:
    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=_MOST_STEPS)
        self.undone: list[Step] = []

    def record(self, step: Step) -> None:
        """Add a step. Consecutive steps with the same `merge_key` become one, or none if they cancel out."""
        if step.gesture is not None and self.done and not self.undone and self.done[-1].gesture == step.gesture:
            step = replace(step, before=self.done.pop().before)
        self.undone.clear()
        if step.before != step.after:
            self.done.append(step)

    def undo(self) -> Step:
        self.undone.append(self.done.pop())
        return self.undone[-1]

    def redo(self) -> Step:
        self.done.append(replace(self.undone.pop(), gesture=None))
        return self.done[-1]
