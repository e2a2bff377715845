"""Save an inspected episode, or any part of one, as a recording in its run."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from worldloom.analysis.episodes import Moment
from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode, Run
from worldloom.runs.recordings import EpisodeRecord, write_manual_recording
from worldloom.runs.storage.state_io import Arrays
from worldloom.training.recording.playback import stack_segment, trace_arrays
from worldloom.universe import Universe, at_stage
from worldloom.worlds.explainer import explainer_of

__all__ = ["keep"]

_UNFINISHED = "unfinished"
_MAX_SEGMENT_STEPS = 512


def keep(run: Run, moments: Sequence[Moment], steps: int, stage: int | None = None) -> RecordedEpisode:
    """Save consecutive moments as a recording. They must be under packs that the run has trained on.

    `steps` is how long the agent had trained. The stage is inferred from the rules and the difficulty, and `stage`
    decides between stages that have the same.
    """
    if len(moments) < 2:
        raise WorldloomError("There is nothing to keep: a recording needs at least one step.")
    segments = list(_split_segments(moments))
    samples = {_rules_key(segment[-1]): segment[-1] for segment in segments}
    versions_and_stages = {rules: _find_version_and_stage(run, moment, stage) for rules, moment in samples.items()}
    _, last_stage = versions_and_stages[_rules_key(moments[-1])]
    record = EpisodeRecord(
        number=0,
        steps=steps,
        stage=last_stage or len(moments[-1].universe.stages),
        reason="by_hand",
        ordinal=0,
        total_reward=sum(moment.scene.reward for moment in moments[1:]),
        length=len(moments) - 1,
        ending=moments[-1].scene.ending or _UNFINISHED,
        segments=[versions_and_stages[_rules_key(segment[-1])] for segment in segments],
    )
    return write_manual_recording(run.path, record, map(_segment_arrays, segments))


def _split_segments(moments: Sequence[Moment]) -> Iterator[Sequence[Moment]]:
    """Split moments into segments of bounded length, each under one set of rules.

    Each later segment opens with a moment that is not replayed: the previous one, if that has the same rules.
    """
    if not moments[0].universe.can_be_copied:
        yield moments
        return
    for index, (_, group) in enumerate(groupby(moments, _rules_key)):
        part = list(group)
        part = [part[0], *part] if index else part
        for start in range(0, max(1, len(part) - 1), _MAX_SEGMENT_STEPS):
            yield part[start : start + _MAX_SEGMENT_STEPS + 1]


def _segment_arrays(segment: Sequence[Moment]) -> Arrays:
    if trace := explainer_of(segment[0].universe).trace(segment):
        return trace_arrays(trace)
    stored = segment if segment[0].universe.can_be_copied else segment[:1]
    # A moment that a what-if moved back to step 0 has no action that led to it.
    actions = [moment.thought.choice if moment.last_action is None else moment.last_action for moment in segment[1:]]
    return stack_segment(np.array(actions), [moment.state for moment in stored])


def _rules_key(moment: Moment) -> tuple[str, float | None]:
    difficulty = moment.state.get("difficulty")
    return moment.universe.hash, None if difficulty is None else float(difficulty[0])


def _find_version_and_stage(run: Run, moment: Moment, preferred_stage: int | None) -> tuple[int, int]:
    """Return the newest version of the run's pack that has a moment's rules, and the stage at which it has them."""
    universe_hash, difficulty = _rules_key(moment)
    for version in reversed(run.pack_versions()):
        pack = run.universe(version)
        for stage in _stages_to_try(pack, difficulty, preferred_stage):
            if at_stage(pack, stage).hash == universe_hash:
                return version, stage
        if pack.hash == universe_hash:
            return version, 0
    raise WorldloomError(f"This episode cannot be kept in {run.name}, which never trained on its pack.")


def _stages_to_try(universe: Universe, difficulty: float | None, preferred_stage: int | None) -> list[int]:
    def distance(number: int) -> tuple[bool, bool]:
        fits = difficulty is None or np.isclose(universe.stage(number).difficulty, difficulty)
        return not fits, number != preferred_stage

    return sorted(range(1, len(universe.stages) + 1), key=distance)
