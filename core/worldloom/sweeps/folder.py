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
from worldloom.migrations import FORMAT
from worldloom.ownership import CHECKPOINTS, SWEEP_PACK, SWEEP_RUNS, SWEEP_STATE, refuse_links
from worldloom.runs import Run
from worldloom.runs.checkpoints import list_checkpoints
from worldloom.runs.lock import is_locked
from worldloom.runs.records import Record, explained
from worldloom.runs.retraining import universe_to_train
from worldloom.sweeps.devices import require_device, settled_device
from worldloom.sweeps.plan import Member, Plan
from worldloom.sweeps.vetting import vet
from worldloom.universe import PackSource, Universe, check, load
from worldloom.universe.archive import new_folder
from worldloom.universe.source import read_as_written

USUAL_SECONDS = 20.0
"""Each run's budget, if neither the spec nor the pack gives one."""

_STATE, _PACK, _RUNS = SWEEP_STATE, SWEEP_PACK, SWEEP_RUNS
_FOLDER_NAME = re.compile(r"[\w-]+")


class _State(Record):
    """The content of sweep.json."""

    pack: str
    pack_hash: str
    plan: Plan
    members: list[Member]
    selections: int = 0

    @property
    def is_sound(self) -> bool:
        """Whether its fields agree with each other. Otherwise the scheduler might replace runs that it should not."""
        return (
            bool(self.members)
            and self.plan.device != "auto"
            and 0 <= self.selections < self.plan.legs
            and len({member.name for member in self.members}) == len(self.members)
            and all(
                _FOLDER_NAME.fullmatch(member.name)
                and len(member.values) == len(self.plan.vary)
                and len(member.scores) <= self.selections + 1
                for member in self.members
            )
        )


def is_sweep(path: str | PathLike[str]) -> bool:
    return os.path.isfile(Path(os.path.expanduser(path), _STATE))  # noqa: PTH111, PTH113 - these never raise


def is_pack_of_a_sweep(folder: Path) -> bool:
    return folder.parent.name == _PACK and is_sweep(folder.parent.parent)


def _stem(name: str) -> str:
    return "-".join(_FOLDER_NAME.findall(name))[:60].strip("-") or "pack"


@dataclass
class Sweep:
    """A sweep's state when its folder was opened. Only the scheduler, which holds its lock, changes and saves it."""

    path: Path
    pack_name: str
    pack_hash: str
    plan: Plan
    members: list[Member]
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
        state = _State.read(folder / _STATE)
        if not state.is_sound:
            raise WorldloomError(f"{folder / _STATE} is damaged")
        sweep = cls(folder, state.pack, state.pack_hash, state.plan, state.members, state.selections, state.format)
        with explained(f"open {folder}"):
            refuse_links([folder / _PACK, sweep.pack_folder, folder / _RUNS, *map(sweep.folder_of, sweep.members)])
        return sweep

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        universe: Universe,
        plan: Plan,
        *,
        for_cluster: bool = False,
        overrides: Sequence[str] = (),
    ) -> Self:
        """Create a sweep in a folder that is new or empty. If the folder holds this very sweep, open that.

        Unless it is `for_cluster`, this machine must have the spec's device. `overrides` are those that the universe
        was loaded with, each of which some run must read.
        """
        folder = Path(path).expanduser().resolve()
        algo = "ppo" if plan.teacher else plan.algo
        universe = universe_to_train(universe, algo, [*overrides, *plan.fixed, *plan.vary])
        if not (plan.steps or plan.seconds or plan.episodes):
            episodes = universe.training.training.max_episodes
            plan = plan.model_copy(update={"episodes": episodes} if episodes else {"seconds": USUAL_SECONDS})
        if is_sweep(folder):
            sweep, left_open = cls.open(folder), {"device"} if plan.device in (None, "auto") else set()
            stored, asked = (each.model_dump(exclude=left_open) for each in (sweep.plan, plan))
            if (sweep.pack_hash, stored) != (universe.hash, asked) or sweep.universe().hash != universe.hash:
                raise WorldloomError(
                    f"{folder} holds another sweep. Choose a new folder, or continue that one with --resume."
                )
            return sweep
        members = plan.members(_stem(universe.name))
        vet(universe, plan, members, overrides)
        first = load(universe.source, plan.overrides(members[0].values))
        plan = plan.model_copy(update={"device": settled_device(first, plan)})
        if not for_cluster:
            require_device(first, plan.device)
        with explained(f"start a sweep in {folder}"), new_folder(folder) as draft:
            sweep = cls(draft, universe.name, universe.hash, plan, members)
            universe.source.write(sweep.pack_folder)
            (draft / _RUNS).mkdir()
            sweep.save()
        return cls.open(folder)

    @property
    def pack_folder(self) -> Path:
        return self.path / _PACK / _stem(self.pack_name)

    @property
    def pack(self) -> PackSource:
        """The pack as it was stored. `load` migrates it after the varied values are set, as those need that too."""
        if not self.pack_folder.is_dir():
            raise WorldloomError(f"the sweep has lost its pack: {self.pack_folder} is missing. Put it back.")
        return replace(read_as_written(self.pack_folder), name=self.pack_name, run_format=self.format)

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
        return all(len(member.scores) == self.plan.legs for member in self.members)

    def folder_of(self, member: Member) -> Path:
        return self.path / _RUNS / member.name

    def run_of(self, member: Member) -> Run | None:
        """Open the folder of one of the sweep's runs. None until it has a checkpoint."""
        folder = self.folder_of(member)
        return Run.open(folder) if list_checkpoints(folder / CHECKPOINTS) else None

    def share_done(self) -> float:
        """Return the fraction of all the sweep's training that is done, as far as checkpoints tell."""
        return sum(self._shares()) / len(self.members)

    def save(self) -> None:
        state = _State(
            format=self.format,
            pack=self.pack_name,
            pack_hash=self.pack_hash,
            plan=self.plan,
            members=self.members,
            selections=self.selections,
        )
        with explained(f"write to {self.path}"):
            state.write(self.path / _STATE)

    def _shares(self) -> Iterator[float]:
        plan = self.plan
        for member in self.members:
            done = len(member.scores) / plan.legs
            with suppress(WorldloomError):  # The run may be in the middle of being replaced.
                for newest in list_checkpoints(self.folder_of(member) / CHECKPOINTS)[-1:] if done < 1 else ():
                    standing = newest.standing
                    used = newest.steps, standing.seconds, standing.episodes
                    budgets = zip(used, (plan.steps, plan.seconds, plan.episodes), strict=True)
                    done = max(done, *(min(spent / budget, 1) for spent, budget in budgets if budget))
            yield done
