"""Decide which episodes a run records, by the criteria under `recording` in training.yaml."""

from worldloom.agents.state import Stateful
from worldloom.runs.recordings import RecordingReason
from worldloom.universe.schema.recording import Criteria, Performance

_MIN_RETURNS = 10


class EpisodeSelector(Stateful):
    """Applies the recording criteria to each episode of the recorded world in turn."""

    saved = {
        "_returns": "returns",
        "_stage": "stage",
        "_episodes_at_stage": "episodes_at_stage",
        "_stage_has_changed": "stage_has_changed",
    }

    def __init__(self, criteria: Criteria) -> None:
        self.criteria = criteria
        self._returns: list[float] = []
        self._stage = 0
        self._episodes_at_stage = 0
        self._stage_has_changed = False

    @property
    def lookback(self) -> int:
        """The number of past episodes that a change of stage may still cause to be kept."""
        return max(self._lookback_by_reason().values())

    def set_stage(self, stage: int) -> bool:
        """Set the present curriculum stage, and return whether it changed."""
        changed, self._stage = self._stage not in (0, stage), stage
        if changed:
            self._episodes_at_stage, self._stage_has_changed = 0, True
        return changed

    def reason_after_stage_change(self, episodes_ago: int) -> RecordingReason | None:
        """Return why a change of stage keeps a past episode, or None. The last to have ended was 1 episode ago."""
        return next(
            (reason for reason, lookback in self._lookback_by_reason().items() if episodes_ago <= lookback), None
        )

    def reason_to_keep(self, number: int, total_reward: float, *, advance_is_near: bool) -> RecordingReason | None:
        """Return why the episode that has just ended is kept, or None. Call it for every episode, in order."""
        criteria, index_at_stage = self.criteria, self._episodes_at_stage
        self._episodes_at_stage += 1
        self._returns = [*self._returns, total_reward][-criteria.performance.window :]
        if criteria.periodic.enabled and number % criteria.periodic.interval == 0:
            return "periodic"
        follows_change = self._stage_has_changed and index_at_stage < criteria.stage_transitions.record_after
        if criteria.stage_transitions.enabled and (follows_change or advance_is_near):
            return "stage_transitions"
        if criteria.performance.enabled and _is_best_or_worst(self._returns, criteria.performance):
            return "performance"
        if criteria.stage_boundaries.enabled and (
            index_at_stage < criteria.stage_boundaries.first_n or advance_is_near
        ):
            return "stage_boundaries"
        return None

    def _lookback_by_reason(self) -> dict[RecordingReason, int]:
        transitions, boundaries = self.criteria.stage_transitions, self.criteria.stage_boundaries
        return {
            "stage_transitions": transitions.record_before if transitions.enabled else 0,
            "stage_boundaries": boundaries.last_n if boundaries.enabled else 0,
        }


def _is_best_or_worst(returns: list[float], criterion: Performance) -> bool:
    """Whether the last return is among the best or worst. Ties lose, or a steady agent would always be recorded."""
    if len(returns) < min(criterion.window, max(_MIN_RETURNS, criterion.window / 10)):
        return False
    rank_from_top = sum(other >= returns[-1] for other in returns)
    rank_from_bottom = sum(other <= returns[-1] for other in returns)
    return any(
        percent > 0 and rank <= max(1, len(returns) * percent / 100)
        for rank, percent in ((rank_from_top, criterion.top_percent), (rank_from_bottom, criterion.bottom_percent))
    )
