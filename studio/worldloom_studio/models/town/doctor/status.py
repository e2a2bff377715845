"""The doctor's state as text, for its tab and its toolbar."""

from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.town.doctor.formatting import COMPILING
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace

_STOPPED = "Stopped before the end"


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
