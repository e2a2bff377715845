"""The schedule of imitation learning: when PPO takes over, and how the imitation loss's weight then changes."""

from typing import Literal

from worldloom.agents.state import Stateful

Phase = Literal["imitating", "reinforcing"]

_UPDATES_BETWEEN_REVIEWS = 96
_MASTERED, _THRIVING = 0.9, 0.95
"""Pure imitation ends at this agreement with the expert, if the success rate is this high too."""
_LEAST_GAIN, _PATIENCE = 0.02, 3
"""Pure imitation also ends when this many checks in a row have failed to lower its loss by this fraction."""
_FADE, _RECALL = 0.6, 2.0
_LEAST_WEIGHT = 0.01
_SLACK = 0.03
"""How far the success rate may drop below its best before the imitation weight grows again. Each further drop of this
size multiplies the weight by `_GROWTH_FACTOR` once more."""
_SMOOTHING = 0.3


class Weaning(Stateful):
    """Imitates alone while that improves. Then the imitation weight shrinks while success holds, and grows if not."""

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
    """The coefficient of the imitation loss."""

    def __init__(self) -> None:
        self.phase: Phase = "imitating"
        self._reviewed_at = 0
        self.start_over(with_full_weight=True)

    def start_over(self, *, with_full_weight: bool) -> None:
        """Forget the measurements so far, as when the universe's rules have changed."""
        if with_full_weight:
            self.weight = 1.0
        self._least_loss: float | None = None
        self._stalls = 0
        self._success: float | None = None
        self._best_success = 0.0

    def is_due(self, updates: int) -> bool:
        return updates - self._reviewed_at >= _UPDATES_BETWEEN_REVIEWS

    def review(self, updates: int, loss: float, agreement: float, success: float | None) -> None:
        """Update the phase or the weight. `loss` and `agreement` are means since the last call."""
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
