"""The manifest, run.json, which records how a run was set up."""

import platform
import sys
from collections.abc import Collection
from datetime import UTC, datetime
from importlib.metadata import packages_distributions, version
from typing import Any

from pydantic import Field

from worldloom.learners import learner_title
from worldloom.runs.storage.versioned_json import VersionedRecord


def library_versions(modules: Collection[str] = ()) -> dict[str, str]:
    """Return the versions of Python, of the core libraries, and of the packages that provide `modules`."""
    libraries = {name: version(name) for name in ("worldloom", "torch", "numpy", "numba", "gymnasium")}
    extra = [module for module in modules if module not in libraries]
    packages = packages_distributions() if extra else {}
    for module in extra:
        if module in packages:
            libraries |= {name: version(name) for name in packages[module]}
        elif isinstance(declared := getattr(sys.modules.get(module), "__version__", None), str):
            libraries[module] = declared
    return {"python": platform.python_version(), **libraries}


class Manifest(VersionedRecord):
    """The content of run.json: a run's pack, learner, settings, seed, origins and library versions."""

    migration_key = "run.json"

    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    pack: str
    pack_hash: str
    algorithm: str
    learner_package: str | None = None
    """The package that provided a plug-in's learner. It is only ever shown, to say what to install."""
    seed: int
    threads: int
    device: str | None = None
    """The device that was asked for in place of the pack's."""
    settings: dict[str, Any]
    """The learner's settings with every default filled in, so that new defaults never change an old run."""
    weights_from: tuple[str, int] | None = None
    """The name of the run, and the step, whose weights this one began with."""
    forked_from: tuple[str, int] | None = None
    """The name of the run, and the step, that this one branched off from."""
    teacher: bool = False
    demonstrations: int = 0
    """The number of demonstrations that the run holds copies of."""
    added_offsets: bool = False
    """Whether its copies of the pack observe the teacher's inputs (a town's offsets), though the user's did not."""
    versions: dict[str, str] = Field(default_factory=library_versions)

    @property
    def is_evaluated(self) -> bool:
        """Whether its score comes from the evaluator's episodes, and not from those of training."""
        return bool(self.settings.get("evaluation_episodes") or self.settings.get("self_play"))

    @property
    def uses_imitation(self) -> bool:
        return self.teacher or self.demonstrations > 0

    @property
    def method(self) -> str:
        """The training method's name for display, such as "PPO" or "PPO + teacher"."""
        aids = ["teacher"] * self.teacher + ["demonstrations"] * bool(self.demonstrations)
        return " + ".join([learner_title(self.algorithm), *aids])
