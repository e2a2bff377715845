"""Save the episodes that the user plays as demonstrations, in a folder beside the runs."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

from worldloom.ownership import DEMONSTRATIONS
from worldloom.runs.demonstrations import DEMONSTRATION_SUFFIX
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.folders import safe_stem, unique_path

if TYPE_CHECKING:
    from worldloom_studio.models.play.manual_episode import ManualEpisode


def folder_for(runs_dir: Path, pack_name: str) -> Path:
    return runs_dir / DEMONSTRATIONS / (safe_stem(pack_name) or "pack")


def keep(game: "ManualEpisode", folder: Path, jobs: JobManager) -> None:
    """Save the episode so far. Saving it again later replaces that file."""
    file = game.saved_path = game.saved_path or unique_path(folder, "episode", DEMONSTRATION_SUFFIX)
    demonstration = game.demonstration(file.stem)

    def work() -> Generator[None, None, None]:
        demonstration.write(file)
        yield

    text = (
        f"Kept {pluralise(len(demonstration.actions), 'step')} as a demonstration. "
        "To train on it, tick Demonstrations in the learner's menu, beside Stop."
    )
    jobs.add(Job(work()), lambda: Notice(text, folder=folder))
