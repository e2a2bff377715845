"""The texts of the status bar and of the transport's state."""

import time

from worldloom.learners import learner_title
from worldloom_studio.models.formatting import format_ago, format_clock, format_compact, join_dotted, pluralise
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.session import SessionPhase
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.pretrained import pretrained_for
from worldloom_studio.models.workspace.workspace import Workspace

_PHASE_COLORS = {
    SessionPhase.TRAINING: "good",
    SessionPhase.FOLLOWING: "accent",
    SessionPhase.STARTING: "warning",
    SessionPhase.PAUSED: "warning",
    SessionPhase.FAILED: "danger",
}


def run_status(workspace: Workspace, engine: EngineLoader, training: TrainingModel) -> tuple[str, str]:
    """Return a line such as "Training · PPO · 0:14 · 1.4M steps", and the name of its colour in the theme."""
    if engine.error:
        return "The simulation did not load", "danger"
    if not engine.done:
        return f"{'Compiling' if engine.is_compiling else 'Loading'} the simulation…", "warning"
    if not training.session:
        ready = join_dotted("Ready", "compiling the planner" if engine.is_compiling_planner else "")
        return (ready, "muted") if workspace.checker.report.universe else ("The pack has errors", "danger")
    phase, snapshot = training.session.phase, training.snapshot
    if phase is SessionPhase.STARTING and training.session.setup.teacher and engine.is_compiling_planner:
        return "Compiling the planner…", "warning"
    teaching = snapshot.progress.teaching if snapshot and snapshot.progress and phase is SessionPhase.TRAINING else None
    details = _run_details(snapshot) if snapshot else []
    return join_dotted(teaching.capitalize() if teaching else phase, *details), _PHASE_COLORS.get(phase, "muted")


def has_long_title(learner: str) -> bool:
    """Whether a learner's title is too long for the status line. The button beside the line then shows it alone."""
    return len(learner_title(learner)) > len("PPO")


def _run_details(snapshot: RunSnapshot) -> list[str]:
    learner = "" if has_long_title(snapshot.run.algorithm) else learner_title(snapshot.run.algorithm)
    return [learner, format_clock(snapshot.seconds), f"{format_compact(snapshot.steps)} steps"]


def machine_status(training: TrainingModel) -> str:
    """Return a line on the threads, the training speed and the latest checkpoint."""
    snapshot = training.snapshot
    progress = snapshot.progress if snapshot else None
    if snapshot and training.phase is SessionPhase.FOLLOWING:
        speed = snapshot.metric("steps_per_second")
        return join_dotted(
            "Another process trains this run", f"{format_compact(speed.last_value)} steps/s" if speed else ""
        )
    if progress is None:
        return training.shown_universe.summary if training.shown_universe else ""
    return join_dotted(
        pluralise(progress.threads, "thread"),
        f"{format_compact(progress.steps_per_second)} steps/s" if training.is_training and progress.steps else "",
        pluralise(progress.blow_ups, "blow-up") if progress.blow_ups else "",
        f"checkpoint saved {format_ago(time.time() - progress.saved_at)}" if progress.saved_at else "",
    )


def device_in_use(workspace: Workspace, engine: EngineLoader, training: TrainingModel) -> str:
    """Return the open run's device, or else the one that Train would use. Empty until the engine is loaded.

    It is "auto" if a GPU is available, since that choice is made only when a run starts.
    """
    snapshot, universe = training.snapshot, workspace.checker.universe
    if snapshot and snapshot.progress and training.can_control_run:
        return snapshot.progress.device
    if not engine.succeeded:
        return ""
    from worldloom.training import available_devices

    run_device = (
        training.run.manifest.device if training.run and training.session and training.session.is_live else None
    )
    wanted = training.setup.device or run_device or (universe.training.training.device if universe else "auto")
    return wanted if ("cuda" if wanted == "auto" else wanted) in available_devices() else "cpu"


def pack_status(workspace: Workspace) -> str:
    universe = workspace.checker.universe
    if universe is None:
        return ""
    return join_dotted(
        universe.summary,
        f"{pluralise(universe.observation.size, 'input')}, {pluralise(len(universe.action_names), 'action')}",
        f"lifespan {universe.lifespan:,}" if universe.cut_off is None else "no time limit",
    )


def problem_count(workspace: Workspace) -> str:
    """Return a count such as "1 error, 3 warnings". Empty if there are none."""
    severities = [problem.severity for problem in workspace.checker.report.diagnostics]
    return ", ".join(pluralise(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities)


def policy_caption(training: TrainingModel) -> str:
    """Return a caption on which policy acts in the live view."""
    snapshot = training.snapshot
    if not training.session and training.shown_universe and pretrained_for(training.shown_universe):
        return "A policy that comes with it. Train begins from nothing"
    if not snapshot or not snapshot.policy:
        return "Untrained: the agent acts at random"
    if training.pending_edits and not training.can_control_run:
        return f"{snapshot.path.name} has older text"
    active_stage = snapshot.active_stage
    stage = active_stage.universe.stage(active_stage.stage).name if len(active_stage.universe.stages) > 1 else None
    return join_dotted(
        f"Newest {'checkpoint' if snapshot.is_external else 'policy'} of {snapshot.path.name}", stage or ""
    )
