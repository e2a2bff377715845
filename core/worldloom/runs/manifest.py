"""run.json: how a run was set up."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from pydantic import Field

from worldloom.runs.records import Record
from worldloom.universe.schema.learners import learner_title


def _library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("worldloom", "torch", "numpy", "numba")}
    return {"python": platform.python_version(), **libraries}


class Manifest(Record):
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    pack: str
    pack_hash: str
    algorithm: str
    seed: int
    threads: int
    device: str | None = None
    """The one asked for in place of the pack's."""
    settings: dict[str, Any]
    """The learner's settings with every default filled in, so that new defaults never change an old run."""
    weights_from: tuple[str, int] | None = None
    """The name of the run, and the step, whose weights this one began with."""
    forked_from: tuple[str, int] | None = None
    """The name of the run, and the step, that this one branched off from."""
    teacher: bool = False
    demonstrations: int = 0
    """How many the run holds copies of."""
    added_offsets: bool = False
    """Whether its copies of the pack observe the offsets to affordances, though the user's did not."""
    versions: dict[str, str] = Field(default_factory=_library_versions)

    @property
    def is_taught(self) -> bool:
        return self.teacher or self.demonstrations > 0

    @property
    def method(self) -> str:
        """Such as "PPO" or "PPO + teacher"."""
        aids = ["teacher"] * self.teacher + ["demonstrations"] * bool(self.demonstrations)
        return " + ".join([learner_title(self.algorithm), *aids])
