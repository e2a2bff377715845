"""Format the doctor's status and scores for display."""

from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval, Diagnosis, Player, PlayerScore
from worldloom_studio.models.formatting import format_compact, pluralise
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace

PLAYERS: tuple[Player, ...] = ("planner", "reward_planner", "best_constant", "random")
"""The doctor's players, in the order in which they are shown."""

COMPILING = "Compiling the planner, which happens once…"

_STOPPED = "Stopped before the end"
_NAMES = {"planner": "planner", "reward_planner": "reward planner", "random": "random"}


def player_name(player: Player, score: PlayerScore | None = None) -> str:
    """Return a player's name, such as "planner" or "always WAIT"."""
    return _NAMES.get(player) or (score.label[:1].lower() + score.label[1:] if score else "constant action")


def format_score(number: float) -> str:
    return f"{number:,.0f}".replace("-", "−") if 100 <= abs(number) < 1e5 else format_compact(number).replace("-", "−")


def format_margin(estimate: ConfidenceInterval) -> str:
    """Format the wider side of a confidence interval, such as "±4.2". Empty where episodes hardly differ."""
    half = max(estimate.high - estimate.mean, estimate.mean - estimate.low)
    return f"±{format_compact(half, 2 if half >= 1 else 1)}" if half > max(2e-3 * abs(estimate.mean), 1e-3) else ""


def format_interval(estimate: ConfidenceInterval) -> str:
    """Format a mean with its confidence interval, such as "135 (131 to 139)"."""
    ends = f" ({format_score(estimate.low)} to {format_score(estimate.high)})" if format_margin(estimate) else ""
    return format_score(estimate.mean) + ends


def player_details(player: Player, score: PlayerScore) -> str:
    """Return all of one player's results, a line each."""
    lines = [
        f"{score.label}, over {pluralise(score.episodes, 'episode')}, with 95% confidence intervals",
        f"Survival: {format_interval(score.survival)} steps",
        f"Return: {format_interval(score.returns)}",
        f"Lived to the end: {score.success_rate:.0%}",
    ]
    return "\n".join([*lines, *["This much is known to be reachable. More may be."] * ("planner" in player)])


def no_findings_text(diagnosis: Diagnosis) -> str:
    """Return the message for an examination without findings."""
    score = diagnosis.scores["planner"]
    lived = f"{round(score.success_rate * score.episodes)} of {pluralise(score.episodes, 'episode')}"
    return f"The planner lived to the end in {lived}, and none of the checks found a flaw."


def doctor_title(doctor: DoctorModel) -> str:
    if not (diagnosis := doctor.diagnosis):
        return "Doctor"
    is_known = not doctor.is_stale and (diagnosis.is_final or diagnosis.findings)
    return f"Doctor ({len(diagnosis.findings) if is_known else '…'})"


def doctor_status(
    workspace: Workspace, engine: EngineLoader, training: TrainingModel, doctor: DoctorModel
) -> tuple[str, float | None]:
    """Return the doctor's status, empty if it is up to date, and the fraction done of a running examination."""
    examination = doctor.examination
    if workspace.checker.report.universe is None:
        return "Stale: the text has errors", None
    if examination is None and doctor.is_automatic:
        return "Examining…", 0.0
    if examination is None:
        return "Stale: the text has changed" if doctor.is_stale else _STOPPED, None
    if examination.is_final:
        return "", None
    if not examination.is_running:
        return examination.error or _STOPPED, None
    if not examination.diagnosis:
        return COMPILING if engine.is_compiling_planner else "Loading the planner…", 0.0
    if examination.is_paused:
        return f"A first answer, while {'it trains' if training.is_training else 'Balance works'}", None
    return f"{examination.diagnosis.status}…", examination.diagnosis.progress
