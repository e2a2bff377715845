"""Decide, from measured progress alone, how much a pupil still imitates."""

from typing import Literal

from worldloom.agents.state import Stateful

Phase = Literal["imitating", "reinforcing"]

_UPDATES_BETWEEN_REVIEWS = 96
_MASTERED, _THRIVING = 0.9, 0.95
"""Imitation ends at this agreement, if this share of episodes succeeds too."""
_LEAST_GAIN, _PATIENCE = 0.02, 3
"""It also ends once so many reviews in a row have failed to lower its loss by that share."""
_FADE, _RECALL = 0.6, 2.0
_LEAST_WEIGHT = 0.01
_SLACK = 0.03
"""How far the share of successful episodes may fall below its best before imitation is called back. Each further
fall of this size calls it back as much again."""
_SMOOTHING = 0.3


class Weaning(Stateful):
    """Imitation goes on while it gains. Then its weight fades for as long as success holds, and grows when not."""

    saved = {
        "phase": "phase",
        "weight": "weight",
        "_reviewed_at": "reviewed_at",
        "_least_loss": "best_loss",
        "_stalls": "stalls",
        "_success": "success",
        "_best_success": "best_success",
    }

    weight: float
    """Of the imitation loss."""

    def __init__(self) -> None:
        self.phase: Phase = "imitating"
        self._reviewed_at = 0
        self.start_over(with_full_weight=True)

    def start_over(self, *, with_full_weight: bool) -> None:
        """Forget the measurements, which say nothing of other rules."""
        if with_full_weight:
            self.weight = 1.0
        self._least_loss: float | None = None
        self._stalls = 0
        self._success: float | None = None
        self._best_success = 0.0

    def is_due(self, updates: int) -> bool:
        return updates - self._reviewed_at >= _UPDATES_BETWEEN_REVIEWS

    def review(self, updates: int, loss: float, agreement: float, success: float | None) -> None:
        """`loss` and `agreement` are means since the last review. `success` is a share of recent episodes."""
        self._reviewed_at = updates
        if success is not None:
            earlier = success if self._success is None else self._success
            self._success = earlier + _SMOOTHING * (success - earlier)
            self._best_success = max(self._best_success, self._success)
        if self.phase == "imitating":
            if self._least_loss is None or loss < (1 - _LEAST_GAIN) * self._least_loss:
                self._least_loss, self._stalls = loss, 0
            else:
                self._stalls += 1
            is_mastered = agreement >= _MASTERED and (success or 0) >= _THRIVING
            if is_mastered or self._stalls >= _PATIENCE:
                self.phase = "reinforcing"
        elif success is not None:
            fall = (self._best_success - success) / _SLACK
            self.weight = min(1.0, max(_LEAST_WEIGHT, self.weight * (_FADE if fall <= 1 else _RECALL**fall)))
