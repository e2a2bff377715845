"""Create, open and save a sweep's folder, which holds sweep.json, the pack and an ordinary run folder for each run."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors
from worldloom.learners import IMITATION_LEARNER
from worldloom.migrations import FORMAT
from worldloom.ownership import CHECKPOINTS, SWEEP_PACK, SWEEP_RUNS, SWEEP_STATE, refuse_links
from worldloom.runs import Run
from worldloom.runs.checkpoints import list_checkpoints
from worldloom.runs.retraining import universe_to_train
from worldloom.runs.storage.lock import is_locked
from worldloom.runs.storage.versioned_json import VersionedRecord
from worldloom.sweeps.devices import require_device, resolve_device
from worldloom.sweeps.spec import SweepRun, SweepSpec
from worldloom.sweeps.validation import validate_sweep
from worldloom.universe import PackSource, Universe, check, load
from worldloom.universe.source.pack_source import read_unmigrated
from worldloom.universe.storage.archive import staged_folder

DEFAULT_SECONDS = 20.0
"""Each run's budget, if neither the spec nor the pack gives one."""

_STATE, _PACK, _RUNS = SWEEP_STATE, SWEEP_PACK, SWEEP_RUNS
_FOLDER_NAME = re.compile(r"[\w-]+")


class _SweepRecord(VersionedRecord):
    """The content of sweep.json."""

    pack: str
    pack_hash: str
    plan: SweepSpec
    members: list[SweepRun]
    selections: int = 0

    @property
    def is_consistent(self) -> bool:
        """Whether its fields agree with each other. Otherwise the scheduler might replace runs that it should not."""
        return (
            bool(self.members)
            and self.plan.device != "auto"
            and 0 <= self.selections < self.plan.trials_per_run
            and len({sweep_run.name for sweep_run in self.members}) == len(self.members)
            and all(
                _FOLDER_NAME.fullmatch(sweep_run.name)
                and len(sweep_run.values) == len(self.plan.vary)
                and len(sweep_run.scores) <= self.selections + 1
                for sweep_run in self.members
            )
        )


def is_sweep(path: str | PathLike[str]) -> bool:
    return os.path.isfile(Path(os.path.expanduser(path), _STATE))  # noqa: PTH111, PTH113 - these never raise


def is_pack_of_a_sweep(folder: Path) -> bool:
    return folder.parent.name == _PACK and is_sweep(folder.parent.parent)


def _folder_name(name: str) -> str:
    return "-".join(_FOLDER_NAME.findall(name))[:60].strip("-") or "pack"


@dataclass
class Sweep:
    """A sweep's state when its folder was opened. Only the scheduler, which holds its lock, changes and saves it."""

    path: Path
    pack_name: str
    pack_hash: str
    spec: SweepSpec
    runs: list[SweepRun]
    selections: int = 0
    """The number of rounds after which the population has gone through selection."""
    format: int = FORMAT
    """The run format that the sweep was created in, which its pack and its varied values stay in."""

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        folder = Path(path).expanduser().resolve()
        folder = folder.parent if folder.name == _STATE else folder
        if not is_sweep(folder):
            raise WorldloomError(f"there is no sweep at {folder}. `worldloom sweep PACK --out DIR` makes one.")
        record = _SweepRecord.read(folder / _STATE)
        if not record.is_consistent:
            raise WorldloomError(f"{folder / _STATE} is damaged")
        sweep = cls(
            folder, record.pack, record.pack_hash, record.plan, record.members, record.selections, record.format
        )
        with wrap_io_errors(f"open {folder}"):
            refuse_links([folder / _PACK, sweep.pack_folder, folder / _RUNS, *map(sweep.folder_of, sweep.runs)])
        return sweep

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        universe: Universe,
        spec: SweepSpec,
        *,
        for_cluster: bool = False,
        overrides: Sequence[str] = (),
    ) -> Self:
        """Create a sweep in a folder that is new or empty. If the folder holds this very sweep, open that.

        Unless it is `for_cluster`, this machine must have the spec's device. `overrides` are those that the universe
        was loaded with, each of which some run must read.
        """
        folder = Path(path).expanduser().resolve()
        algo = IMITATION_LEARNER if spec.teacher else spec.algo
        universe = universe_to_train(universe, algo, [*overrides, *spec.fixed, *spec.vary])
        if not (spec.steps or spec.seconds or spec.episodes):
            episodes = universe.training.training.max_episodes
            spec = spec.model_copy(update={"episodes": episodes} if episodes else {"seconds": DEFAULT_SECONDS})
        if is_sweep(folder):
            sweep, unspecified = cls.open(folder), {"device"} if spec.device in (None, "auto") else set()
            stored, asked = (each.model_dump(exclude=unspecified) for each in (sweep.spec, spec))
            if (sweep.pack_hash, stored) != (universe.hash, asked) or sweep.universe().hash != universe.hash:
                raise WorldloomError(
                    f"{folder} holds another sweep. Choose a new folder, or continue that one with --resume."
                )
            return sweep
        sweep_runs = spec.make_runs(_folder_name(universe.name))
        validate_sweep(universe, spec, sweep_runs, overrides)
        first = load(universe.source, spec.overrides(sweep_runs[0].values))
        spec = spec.model_copy(update={"device": resolve_device(first, spec)})
        if not for_cluster:
            require_device(first, spec.device)
        with wrap_io_errors(f"start a sweep in {folder}"), staged_folder(folder) as draft:
            sweep = cls(draft, universe.name, universe.hash, spec, sweep_runs)
            universe.source.write(sweep.pack_folder)
            (draft / _RUNS).mkdir()
            sweep.save()
        return cls.open(folder)

    @property
    def pack_folder(self) -> Path:
        return self.path / _PACK / _folder_name(self.pack_name)

    @property
    def pack(self) -> PackSource:
        """The pack as it was stored. `load` migrates it after the varied values are set, as those need that too."""
        if not self.pack_folder.is_dir():
            raise WorldloomError(f"the sweep has lost its pack: {self.pack_folder} is missing. Put it back.")
        return replace(read_unmigrated(self.pack_folder), name=self.pack_name, run_format=self.format)

    def universe(self) -> Universe:
        """Compile the sweep's pack. Raises WorldloomError if it has been changed since the sweep began."""
        universe = load(pack := self.pack)
        # The stored hash is that of the text before any migration, which may no longer compile.
        as_written = universe if self.format == FORMAT else check(replace(pack, run_format=FORMAT)).universe
        if as_written and as_written.hash != self.pack_hash:
            raise WorldloomError(
                f"{self.pack_folder} has been changed since the sweep began, so its runs would not compare. "
                "Put it back, or start another sweep."
            )
        return universe

    @property
    def is_running(self) -> bool:
        return is_locked(self.path)

    @property
    def is_finished(self) -> bool:
        return all(len(sweep_run.scores) == self.spec.trials_per_run for sweep_run in self.runs)

    def folder_of(self, sweep_run: SweepRun) -> Path:
        return self.path / _RUNS / sweep_run.name

    def open_run(self, sweep_run: SweepRun) -> Run | None:
        """Open the folder of one of the sweep's runs. None until it has a checkpoint."""
        folder = self.folder_of(sweep_run)
        return Run.open(folder) if list_checkpoints(folder / CHECKPOINTS) else None

    def fraction_done(self) -> float:
        """Return the fraction of all the sweep's training that is done, as far as checkpoints tell."""
        return sum(self._run_fractions()) / len(self.runs)

    def save(self) -> None:
        record = _SweepRecord(
            format=self.format,
            pack=self.pack_name,
            pack_hash=self.pack_hash,
            plan=self.spec,
            members=self.runs,
            selections=self.selections,
        )
        with wrap_io_errors(f"write to {self.path}"):
            record.write(self.path / _STATE)

    def _run_fractions(self) -> Iterator[float]:
        spec = self.spec
        for sweep_run in self.runs:
            done = len(sweep_run.scores) / spec.trials_per_run
            with suppress(WorldloomError):  # The run may be in the middle of being replaced.
                for newest in list_checkpoints(self.folder_of(sweep_run) / CHECKPOINTS)[-1:] if done < 1 else ():
                    summary = newest.summary
                    used = newest.steps, summary.seconds, summary.episodes
                    budgets = zip(used, (spec.steps, spec.seconds, spec.episodes), strict=True)
                    done = max(done, *(min(spent / budget, 1) for spent, budget in budgets if budget))
            yield done
