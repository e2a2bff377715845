"""Follow a run by reading its folder, whichever process is writing it."""

from collections.abc import Callable
from dataclasses import replace

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import Universe
from worldloom_studio.models.plots.metric_history import MetricHistory
from worldloom_studio.models.train.snapshot import ActiveStage, RunSnapshot


class RunFollower:
    """Reads snapshots of a run without taking its lock. `warn` is called once for each unusable checkpoint."""

    def __init__(self, run: Run, universe: Universe, warn: Callable[[str], None]) -> None:
        self._run, self._warn = run, warn
        self._snapshot = RunSnapshot(run, ActiveStage.of(universe, 1))
        self._versions: list[int] = []
        self._newest_steps: int | None = None
        self._saved_stage = 1

    def poll(self) -> RunSnapshot:
        try:
            return self._read_snapshot()
        except WorldloomError as error:
            if self._run.path.is_dir():
                raise
            raise WorldloomError(f"{self._run.path} was moved or deleted. Open the run where it is now.") from error

    def _read_snapshot(self) -> RunSnapshot:
        run, snapshot = self._run, self._snapshot
        is_external, universe = run.is_training, snapshot.active_stage.universe
        # Whoever resumes a run drops the points that came after its last checkpoint.
        history = (snapshot.history if is_external == snapshot.is_external else MetricHistory()).updated(run)
        if (versions := run.pack_versions()) != self._versions:
            self._versions, universe = versions, run.universe()
        if (checkpoints := run.checkpoints()) and checkpoints[-1].steps != self._newest_steps:
            self._newest_steps = checkpoints[-1].steps
            snapshot = self._with_newest_policy(snapshot)
        stages = history.metric("stage")
        stage = round(stages.last_value) if is_external and stages else self._saved_stage
        self._snapshot = replace(snapshot.with_stage(universe, stage), history=history, is_external=is_external)
        return self._snapshot

    def _with_newest_policy(self, snapshot: RunSnapshot) -> RunSnapshot:
        from worldloom.training import load_policy

        try:
            checkpoint, skipped = self._run.newest_intact("policy")
            policy = load_policy(self._run, checkpoint.steps)
            self._saved_stage = checkpoint.summary.next_version_and_stage[1]
        except WorldloomError as error:
            self._warn(str(error))
            return snapshot
        for message in skipped:
            self._warn(message)
        return replace(snapshot, policy=policy)
