"""The texts of the status bar and of the transport's state."""

import time

from worldloom.universe.schema.learners import learner_title
from worldloom_studio.models.pretrained import pretrained_for
from worldloom_studio.models.session import Phase
from worldloom_studio.models.snapshot import Snapshot
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.wording import ago, clock, compact, counted, dotted

_PHASE_COLORS = {
    Phase.TRAINING: "good",
    Phase.FOLLOWING: "accent",
    Phase.STARTING: "warning",
    Phase.PAUSED: "warning",
    Phase.FAILED: "danger",
}


def run_state(studio: Studio) -> tuple[str, str]:
    """Return a line such as "Training · PPO · 0:14 · 1.4M steps", and the name of its colour in the theme."""
    if studio.engine.error:
        return "The simulation did not load", "danger"
    if not studio.engine.done:
        return f"{'Compiling' if studio.engine.is_compiling else 'Loading'} the simulation…", "warning"
    if not studio.session:
        ready = dotted("Ready", "compiling the planner" if studio.engine.is_compiling_planner else "")
        return (ready, "muted") if studio.checker.report.universe else ("The pack has errors", "danger")
    phase, snapshot = studio.session.phase, studio.snapshot
    if phase is Phase.STARTING and studio.session.setup.teacher and studio.engine.is_compiling_planner:
        return "Compiling the planner…", "warning"
    teaching = snapshot.progress.teaching if snapshot and snapshot.progress and phase is Phase.TRAINING else None
    facts = _facts(snapshot) if snapshot else []
    return dotted(teaching.capitalize() if teaching else phase, *facts), _PHASE_COLORS.get(phase, "muted")


def is_long(learner: str) -> bool:
    """Whether a learner's title is too long for the status line. The button beside the line then shows it alone."""
    return len(learner_title(learner)) > len("PPO")


def _facts(snapshot: Snapshot) -> list[str]:
    learner = "" if is_long(snapshot.run.algorithm) else learner_title(snapshot.run.algorithm)
    return [learner, clock(snapshot.seconds), f"{compact(snapshot.steps)} steps"]


def machine_state(studio: Studio) -> str:
    """Return a line on the threads, the training speed and the latest checkpoint."""
    snapshot = studio.snapshot
    progress = snapshot.progress if snapshot else None
    if snapshot and studio.phase is Phase.FOLLOWING:
        speed = snapshot.metric("steps_per_second")
        return dotted("Another process trains this run", f"{compact(speed.last_value)} steps/s" if speed else "")
    if progress is None:
        return studio.watched_universe.summary if studio.watched_universe else ""
    return dotted(
        counted(progress.threads, "thread"),
        f"{compact(progress.steps_per_second)} steps/s" if studio.is_training and progress.steps else "",
        counted(progress.blow_ups, "blow-up") if progress.blow_ups else "",
        f"checkpoint saved {ago(time.time() - progress.saved_at)}" if progress.saved_at else "",
    )


def inspected(studio: Studio) -> str:
    """Return a line on which episode is inspected, and with which weights."""
    if not (subject := studio.inspection.subject):
        return ""
    source = subject.source
    episode = f"Layout {source.seed}" if source.recording is None else f"Recording {source.recording}"
    weights = f"{'weights' if source.is_live else 'checkpoint'} at {compact(subject.steps)} steps"
    return dotted(episode, weights, "" if subject.fork is None else f"your future from step {subject.fork:,}")


def device_in_use(studio: Studio) -> str:
    """Return the open run's device, or else the one that Train would use. Empty until the engine is loaded.

    It is "auto" if a GPU is available, since that choice is made only when a run starts.
    """
    snapshot, universe = studio.snapshot, studio.checker.universe
    if snapshot and snapshot.progress and studio.can_steer:
        return snapshot.progress.device
    if not studio.engine.succeeded:
        return ""
    from worldloom.training import available_devices

    of_run = studio.run.manifest.device if studio.run and studio.session and studio.session.is_live else None
    wanted = studio.setup.device or of_run or (universe.training.training.device if universe else "auto")
    return wanted if ("cuda" if wanted == "auto" else wanted) in available_devices() else "cpu"


def pack_state(studio: Studio) -> str:
    universe = studio.checker.universe
    if universe is None:
        return ""
    return dotted(
        universe.summary,
        f"{counted(universe.observation.size, 'input')}, {counted(len(universe.action_names), 'action')}",
        f"lifespan {universe.lifespan:,}" if universe.cut_off is None else "no time limit",
    )


def problem_count(studio: Studio) -> str:
    """Return a count such as "1 error, 3 warnings". Empty if there are none."""
    severities = [problem.severity for problem in studio.checker.report.diagnostics]
    return ", ".join(counted(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities)


def who_plays(studio: Studio) -> str:
    """Return a caption on which policy acts in the live view."""
    snapshot = studio.snapshot
    if not studio.session and studio.watched_universe and pretrained_for(studio.watched_universe):
        return "A policy that comes with it. Train begins from nothing"
    if not snapshot or not snapshot.policy:
        return "Untrained: the agent acts at random"
    if studio.edits and not studio.can_steer:
        return f"{snapshot.path.name} has older text"
    lesson = snapshot.lesson
    stage = lesson.universe.stage(lesson.stage).name if len(lesson.universe.stages) > 1 else None
    return dotted(f"Newest {'checkpoint' if snapshot.is_foreign else 'policy'} of {snapshot.path.name}", stage or "")
