"""Monitor training in the terminal: print its progress, and apply saved edits of its pack."""

from collections.abc import Sequence

from worldloom import WorldloomError
from worldloom.learners import learner_title
from worldloom.training import Budget, Diverged, Incompatible, Progress, Trainer, default_algorithm, train_until
from worldloom.universe import PackError, Universe, check, read_pack
from worldloom_studio.cli.console import err, print_diagnostics, progress_bar
from worldloom_studio.models.formatting import format_stage, pluralise

_SECONDS_BETWEEN_LOG_LINES = 10


class PackWatcher:
    """Polls a pack's files for saved changes, for `train --watch`."""

    def __init__(self, reference: str, overrides: Sequence[str]) -> None:
        self._reference, self._overrides = reference, overrides
        self._files = read_pack(reference).files

    def poll(self) -> Universe | None:
        """Return the compiled pack if it has changed and is valid. Its diagnostics are printed once for each change."""
        try:
            source = read_pack(self._reference)
        except PackError:
            return None  # an editor may be in the middle of replacing a file
        if source.files == self._files:
            return None
        self._files = source.files
        try:
            report = check(source, self._overrides)
        except WorldloomError as error:
            err.print(f"The edit was not applied: {error}", style="yellow")
            return None
        print_diagnostics(report.diagnostics)
        return report.universe


class TrainingMonitor:
    """Drives a trainer up to a budget, and reports its progress in the terminal."""

    def __init__(self, trainer: Trainer, budget: Budget, watcher: PackWatcher | None) -> None:
        self._trainer, self._budget, self._watcher = trainer, budget, watcher
        self._last_logged = trainer.progress

    def train(self) -> bool:
        """Train, and return whether the budget was spent. A terminal gets a bar, and a log file periodic lines."""
        self._print_intro()
        with progress_bar() as bar:
            task = bar.add_task("Training", total=1 if self._budget else None)

            def on_progress(progress: Progress) -> None:
                bar.update(task, completed=self._budget.fraction_spent(progress), note=self.status(progress))
                self._log(progress)

            try:
                return train_until(self._trainer, self._budget, on_progress, self._apply_pack_edit)
            except Diverged as error:
                hint = f"train --resume {self._trainer.run.path} --set brain.optimizer.learning_rate=1e-4"
                raise WorldloomError(f"{error}\nhint: a value is changed as in `worldloom {hint}`") from error

    def status(self, progress: Progress) -> str:
        universe, curriculum = self._trainer.stage_universe, progress.curriculum
        parts = [f"{progress.steps:,} steps at {progress.steps_per_second:,.0f}/s"]
        basis = "in training" if progress.is_settled else "(partly under earlier rules) in training"
        if progress.mean_length is not None and universe.is_about_survival:
            parts.append(f"survival {progress.mean_length:,.0f} of {universe.lifespan:,} {basis}")
        elif progress.mean_return is not None:
            parts.append(f"return {progress.mean_return:,.1f} {basis}")
        if progress.evaluation is not None:
            digits = 2 if abs(progress.evaluation) < 10 else 1
            parts.append(f"return {progress.evaluation:z,.{digits}f} in evaluation")
        stage = format_stage(
            curriculum.stage, len(curriculum.names), self._trainer.universe.stage(curriculum.stage).difficulty
        )
        parts[-1] = f"{parts[-1]} {stage}".strip()
        if progress.blow_ups:
            parts.append(pluralise(progress.blow_ups, "blow-up"))
        return ", ".join(filter(None, [*parts, progress.teaching]))

    def _print_intro(self) -> None:
        trainer, manifest = self._trainer, self._trainer.run.manifest
        learner, default_learner = map(learner_title, (manifest.algorithm, default_algorithm(trainer.universe)))
        device = trainer.progress.device.upper()
        err.print(f"Training {manifest.pack} with {manifest.method}, device {device}, seed {manifest.seed}.")
        if learner != default_learner:
            err.print(
                f"The pack is for {default_learner}, so worlds, batch, network and optimiser are {learner}'s, "
                "unless set."
            )
        self._print_notices()
        if not self._budget:
            err.print("There is no budget, so training goes on until you press Ctrl-C.")
        elif trainer.has_spent(self._budget):
            err.print("The run has used up its budget. To go on, give --seconds, or more --steps or --episodes.")

    def _log(self, progress: Progress) -> None:
        self._print_notices()
        curriculum = progress.curriculum
        if curriculum.stage != self._last_logged.curriculum.stage:
            err.print(
                f"{progress.seconds:,.0f} s: now at stage {curriculum.stage}, {curriculum.names[curriculum.stage - 1]}"
            )
        elif progress.teaching != self._last_logged.teaching:
            err.print(f"{progress.seconds:,.0f} s: now {progress.teaching}")
        elif not err.is_terminal and progress.seconds - self._last_logged.seconds >= _SECONDS_BETWEEN_LOG_LINES:
            err.print(f"{progress.seconds:,.0f} s: {self.status(progress)}")
        else:
            return
        self._last_logged = progress

    def _print_notices(self) -> None:
        for notice in self._trainer.take_notices():
            err.print(notice, style="yellow")

    def _apply_pack_edit(self) -> None:
        if self._watcher and (universe := self._watcher.poll()):
            try:
                if edit := self._trainer.apply(universe):
                    err.print(f"Applied: {edit}")
            except Incompatible as error:
                hint = "`worldloom train PACK --init-from RUN` starts one from these weights"
                err.print(f"Not applied, as {error}\nhint: {hint}", style="yellow")
