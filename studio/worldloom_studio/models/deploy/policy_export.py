"""Export the open run's policy in the background."""

from collections.abc import Generator
from pathlib import Path

from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.workspace import Workspace


def export_policy(workspace: Workspace, jobs: JobManager, snapshot: RunSnapshot, path: Path) -> None:
    """Export the current weights if this window is training the run, or else those of its newest checkpoint."""
    is_onnx = path.suffix.lower() == ".onnx"

    def work() -> Generator[tuple[int, str] | None, None, None]:
        from worldloom import deploy
        from worldloom_studio.models.deploy.onnx_process import export_onnx

        if snapshot.progress and snapshot.policy:
            universe, progress = snapshot.active_stage.universe, snapshot.progress
            trained = deploy.Trained(snapshot.policy.network, universe, progress.algorithm, progress.steps)
        else:
            trained = deploy.Trained.of(snapshot.run)
        if is_onnx:
            yield from export_onnx(trained, path)
        else:
            deploy.export_policy(trained, path)
        yield trained.steps, trained.caveat(path)

    def on_success() -> Notice:
        checked = ", and onnxruntime acts as torch does" if is_onnx else ""
        steps, caveat = job.latest or (0, "")
        saved = f"The policy at step {steps:,} is saved as {path}{checked}"
        return Notice(". ".join(filter(None, (saved, caveat))), folder=path.parent)

    workspace.notice = Notice(f"Exporting the policy as {path.name}…")
    job = jobs.add(Job(work()), on_success)
