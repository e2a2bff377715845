"""Find demonstrations, and simulate them again in a run's pack to get examples for behaviour cloning."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from worldloom.agents.buffers.demonstrations import DemoSteps
from worldloom.errors import WorldloomError
from worldloom.ownership import DEMONSTRATIONS, RUN_MANIFEST
from worldloom.runs import RecordedEpisode, Run
from worldloom.runs.demonstrations import DEMONSTRATION_SUFFIX, Demonstration, read_demonstrations
from worldloom.runs.recordings import open_recording
from worldloom.training.recording.playback import PlaybackWorld
from worldloom.universe import PackError, Universe, load
from worldloom.worlds import open_world

ExampleStep = tuple[np.ndarray, np.ndarray, int]
"""An observation, its action mask and the action that was taken."""


def find_demonstrations(paths: Iterable[str | PathLike[str]]) -> tuple[list[Demonstration], list[str]]:
    """Read the demonstrations at some paths, and return them with notices of any that were skipped.

    Each path is a demonstration, a folder of them, a run or one of a run's recordings.
    """
    found: list[Demonstration] = []
    notices: list[str] = []
    for path in (Path(path).expanduser() for path in paths):
        unreadable: list[str] = []
        if not (at_path := list(_demonstrations_at(path, unreadable))):
            hint = (
                f"hint: give a {DEMONSTRATION_SUFFIX} file from the window's Play, a folder of them, or a run "
                "with kept recordings"
            )
            raise WorldloomError("\n".join([f"{path} holds no demonstrations", *(unreadable or [hint])]))
        found += at_path
        notices += unreadable
    return found, notices


def read_demonstration_folder(folder: Path, notices: list[str]) -> list[Demonstration]:
    return list(read_demonstrations(folder, lambda error: notices.append(f"A demonstration is skipped: {error}.")))


def build_examples(
    demonstrations: Sequence[Demonstration], stage_universe: Universe, device: torch.device
) -> tuple[DemoSteps | None, list[str]]:
    """Return the steps of the demonstrations that fit this universe, and a notice for each that does not."""
    episodes, notices = [], []
    compiled: dict[object, Universe] = {}
    for demonstration in demonstrations:
        try:
            if (text := tuple(demonstration.pack.files.items())) not in compiled:
                compiled[text] = load(demonstration.pack)
            episodes.append(_resimulate(demonstration, compiled[text], stage_universe))
        except WorldloomError as error:
            reason = "the pack that it was played in does not compile" if isinstance(error, PackError) else error
            notices.append(f"The demonstration {demonstration.name} is skipped: {reason}.")
    if not episodes:
        return None, notices
    rows = [(*row, row is episode[-1]) for episode in episodes for row in episode]
    return DemoSteps(*(torch.from_numpy(np.array(column)).to(device) for column in zip(*rows, strict=True))), notices


def _resimulate(demonstration: Demonstration, original: Universe, stage_universe: Universe) -> list[ExampleStep]:
    """Take a demonstration's actions under the rules of `stage_universe`. Raises WorldloomError if it cannot."""
    actions, names = demonstration.actions, original.action_names
    kind = stage_universe.source.kind
    if original.source.kind is not kind or not len(actions) or not 0 <= actions.min() <= actions.max() < len(names):
        raise WorldloomError(f"it holds no steps in {kind.noun}")
    world = open_world(replace(original, lifespan=min(original.lifespan, stage_universe.lifespan)))
    world.set_state(demonstration.start)
    if not world.change_rules(stage_universe):
        raise WorldloomError("it was played with another map, or other meters, affordances or variables")
    rows: list[ExampleStep] = []
    for step, name in enumerate((names[action] for action in actions), 1):
        action_mask = world.action_masks[0] >= world.action_masks[0].any()
        if (
            name not in stage_universe.action_names
            or not action_mask[action := stage_universe.action_names.index(name)]
        ):
            raise WorldloomError(f"its step {step:,}, {name}, is not allowed in this pack")
        rows.append((world.observations[0].copy(), action_mask, action))
        outcome = world.step(np.array([action]))
        if outcome.truncated[0] or (outcome.terminated[0] and outcome.endings[0] == stage_universe.success):
            break
        if outcome.terminated[0] and step < len(actions):
            raise WorldloomError(f"in this pack the agent dies at step {step:,} of its {len(actions):,}")
    return rows


def _demonstrations_at(path: Path, notices: list[str]) -> Iterator[Demonstration]:
    if (path / RUN_MANIFEST).is_file():
        run = Run.open(path)
        yield from read_demonstration_folder(run.path / DEMONSTRATIONS, notices)
        for episode in run.recordings():
            if episode.record.reason == "by_hand":
                yield from _from_recording(run, episode)
    elif path.is_dir():
        yield from read_demonstration_folder(path, notices)
    elif path.suffix == ".zip":
        episode = open_recording(path)
        if not (
            run_folder := next((parent for parent in path.resolve().parents if (parent / RUN_MANIFEST).is_file()), None)
        ):
            raise WorldloomError(f"{path} can be read only within its run, which holds its pack")
        yield from _from_recording(Run.open(run_folder), episode)
    else:
        yield Demonstration.read(path)


def _from_recording(run: Run, episode: RecordedEpisode) -> Iterator[Demonstration]:
    playback = PlaybackWorld(run)
    for index in range(len(episode.record.segments)):
        world, actions = playback.at_recorded_start(episode, index)
        name = f"{run.name}/{episode.record.number}"
        yield Demonstration(name, world.universe.source, world.get_state(), actions)
