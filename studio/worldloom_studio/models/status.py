"""The studio's state in words."""

import time

from worldloom_studio.models.session import Phase
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.wording import ago, clock, compact, counted, dotted

_PHASE_COLORS = {Phase.TRAINING: "good", Phase.STARTING: "warning", Phase.PAUSED: "warning", Phase.FAILED: "danger"}


def run_state(studio: Studio) -> tuple[str, str]:
    """A line such as "Training · PPO · 0:14 · 1.4M steps", and the name of the theme's colour that goes with it."""
    if studio.engine.error:
        return "The simulation did not load", "danger"
    if not studio.engine.done:
        return f"{'Compiling' if studio.engine.is_compiling else 'Loading'} the simulation…", "warning"
    if not studio.session:
        return ("Ready", "muted") if studio.checker.report.universe else ("The pack has errors", "danger")
    phase, snapshot = studio.session.phase, studio.snapshot
    facts = (
        [snapshot.algorithm.upper(), clock(snapshot.seconds), f"{compact(snapshot.steps)} steps"] if snapshot else []
    )
    return dotted(phase, *facts), _PHASE_COLORS.get(phase, "muted")


def machine_state(studio: Studio) -> str:
    """What trains, how fast, and what is safe on disk."""
    progress = studio.snapshot.progress if studio.snapshot else None
    if progress is None:
        return studio.watched_universe.summary if studio.watched_universe else ""
    return dotted(
        f"{progress.device.upper()}, {counted(progress.threads, 'thread')}",
        f"{compact(progress.steps_per_second)} steps/s" if studio.is_training and progress.steps else "",
        f"checkpoint saved {ago(time.time() - progress.saved_at)}" if progress.saved_at else "",
    )


def pack_state(studio: Studio) -> str:
    universe = studio.checker.universe
    if universe is None:
        return ""
    return dotted(
        universe.summary,
        f"{counted(universe.observation.size, 'input')}, {counted(len(universe.action_names), 'action')}",
        f"lifespan {universe.lifespan:,}",
    )


def problem_count(studio: Studio) -> str:
    """Such as "1 error, 3 warnings". Empty if there are none."""
    severities = [problem.severity for problem in studio.checker.report.diagnostics]
    return ", ".join(counted(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities)


def who_plays(studio: Studio) -> str:
    """Whose choices the watched agent makes."""
    snapshot = studio.snapshot
    if not snapshot or not snapshot.policy:
        return "Untrained: the agent acts at random"
    if studio.run_is_outdated:
        return (
            f"{snapshot.path.name} has older text; {'Pause, then ' if studio.is_training else ''}Train uses your edits"
        )
    return f"Newest policy of {snapshot.path.name}"
