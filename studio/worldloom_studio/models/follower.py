"""Follow a run by reading its folder, whichever process is writing it."""

from collections.abc import Callable
from dataclasses import replace

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import Universe
from worldloom_studio.models.history import History
from worldloom_studio.models.snapshot import Lesson, Snapshot


class Follower:
    """Reads snapshots of a run without taking its lock. `warn` is called once for each unusable checkpoint."""

    def __init__(self, run: Run, universe: Universe, warn: Callable[[str], None]) -> None:
        self._run, self._warn = run, warn
        self._snapshot = Snapshot(run, Lesson.of(universe, 1))
        self._versions: list[int] = []
        self._newest_steps: int | None = None
        self._saved_stage = 1

    def look(self) -> Snapshot:
        try:
            return self._look()
        except WorldloomError as error:
            if self._run.path.is_dir():
                raise
            raise WorldloomError(f"{self._run.path} was moved or deleted. Open the run where it is now.") from error

    def _look(self) -> Snapshot:
        run, snapshot = self._run, self._snapshot
        is_foreign, universe = run.is_training, snapshot.lesson.universe
        # Whoever resumes a run drops the points that came after its last checkpoint.
        history = (snapshot.history if is_foreign == snapshot.is_foreign else History()).updated(run)
        if (versions := run.pack_versions()) != self._versions:
            self._versions, universe = versions, run.universe()
        if (checkpoints := run.checkpoints()) and checkpoints[-1].steps != self._newest_steps:
            self._newest_steps = checkpoints[-1].steps
            snapshot = self._with_newest_policy(snapshot)
        stages = history.metric("stage")
        stage = round(stages.last_value) if is_foreign and stages else self._saved_stage
        self._snapshot = replace(snapshot.at(universe, stage), history=history, is_foreign=is_foreign)
        return self._snapshot

    def _with_newest_policy(self, snapshot: Snapshot) -> Snapshot:
        from worldloom.training import load_policy

        try:
            checkpoint, passed_over = self._run.newest_good("policy")
            policy = load_policy(self._run, checkpoint.steps)
            self._saved_stage = checkpoint.standing.goes_on_in[1]
        except WorldloomError as error:
            self._warn(str(error))
            return snapshot
        for sentence in passed_over:
            self._warn(sentence)
        return replace(snapshot, policy=policy)
