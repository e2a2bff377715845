"""The schedule of imitation learning: when PPO takes over, and how the imitation loss's weight then changes."""

from typing import Literal

from worldloom.agents.state import Stateful

ImitationPhase = Literal["imitating", "reinforcing"]

_UPDATE_INTERVAL = 96
_TARGET_AGREEMENT, _TARGET_SUCCESS_RATE = 0.9, 0.95
"""Pure imitation ends at this agreement with the expert, if the success rate is this high too."""
_MIN_IMPROVEMENT, _PATIENCE = 0.02, 3
"""Pure imitation also ends when this many checks in a row have failed to lower its loss by this fraction."""
_SHRINK_FACTOR, _GROWTH_FACTOR = 0.6, 2.0
_MIN_WEIGHT = 0.01
_SUCCESS_TOLERANCE = 0.03
"""How far the success rate may drop below its best before the imitation weight grows again. Each further drop of this
size multiplies the weight by `_GROWTH_FACTOR` once more."""
_SMOOTHING = 0.3


class ImitationSchedule(Stateful):
    """Imitates alone while that improves. Then the imitation weight shrinks while success holds, and grows if not."""

    saved = {
        "phase": "phase",
        "weight": "weight",
        "_last_update": "reviewed_at",
        "_best_loss": "best_loss",
        "_stalls": "stalls",
        "_smoothed_success": "success",
        "_best_success": "best_success",
    }

    weight: float
    """The coefficient of the imitation loss."""

    def __init__(self) -> None:
        self.phase: ImitationPhase = "imitating"
        self._last_update = 0
        self.reset(with_full_weight=True)

    def reset(self, *, with_full_weight: bool) -> None:
        """Forget the measurements so far, as when the universe's rules have changed."""
        if with_full_weight:
            self.weight = 1.0
        self._best_loss: float | None = None
        self._stalls = 0
        self._smoothed_success: float | None = None
        self._best_success = 0.0

    def is_due(self, updates: int) -> bool:
        return updates - self._last_update >= _UPDATE_INTERVAL

    def update(self, updates: int, loss: float, agreement: float, success_rate: float | None) -> None:
        """Update the phase or the weight. `loss` and `agreement` are means since the last call."""
        self._last_update = updates
        if success_rate is not None:
            previous = success_rate if self._smoothed_success is None else self._smoothed_success
            self._smoothed_success = previous + _SMOOTHING * (success_rate - previous)
            self._best_success = max(self._best_success, self._smoothed_success)
        if self.phase == "imitating":
            if self._best_loss is None or loss < (1 - _MIN_IMPROVEMENT) * self._best_loss:
                self._best_loss, self._stalls = loss, 0
            else:
                self._stalls += 1
            is_mastered = agreement >= _TARGET_AGREEMENT and (success_rate or 0) >= _TARGET_SUCCESS_RATE
            if is_mastered or self._stalls >= _PATIENCE:
                self.phase = "reinforcing"
        elif success_rate is not None:
            drop = (self._best_success - success_rate) / _SUCCESS_TOLERANCE
            self.weight = min(
                1.0, max(_MIN_WEIGHT, self.weight * (_SHRINK_FACTOR if drop <= 1 else _GROWTH_FACTOR**drop))
            )
