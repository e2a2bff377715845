"""Save the episodes that the user plays as demonstrations, in a folder beside the runs."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

from worldloom.ownership import DEMONSTRATIONS
from worldloom.runs.demonstrations import SUFFIX
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.folders import free_path, safe_stem
from worldloom_studio.models.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.wording import counted

if TYPE_CHECKING:
    from worldloom_studio.models.play.game import Game


def folder_for(runs: Path, pack_name: str) -> Path:
    return runs / DEMONSTRATIONS / (safe_stem(pack_name) or "pack")


def keep(game: "Game", folder: Path, errands: Errands) -> None:
    """Save the episode so far. Saving it again later replaces that file."""
    file = game.kept_as = game.kept_as or free_path(folder, "episode", SUFFIX)
    demonstration = game.demonstration(file.stem)

    def work() -> Generator[None, None, None]:
        demonstration.write(file)
        yield

    text = (
        f"Kept {counted(len(demonstration.actions), 'step')} as a demonstration. "
        "To train on it, tick Demonstrations in the learner's menu, beside Stop."
    )
    errands.add(Job(work()), lambda: Notice(text, folder=folder))
