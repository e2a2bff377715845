"""Save an inspected episode, or any part of one, as a recording in its run."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from worldloom.analysis.episodes import Moment
from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode, Run
from worldloom.runs.recordings import EpisodeRecord, write_by_hand
from worldloom.runs.trees import Arrays
from worldloom.training.replays import stretch_arrays, trace_arrays
from worldloom.universe import Universe, at_stage
from worldloom.universe.gym.environment import GymUniverse
from worldloom.worlds.scene import GymStage
from worldloom.worlds.traces import Frame, Trace

__all__ = ["keep"]

_UNFINISHED = "unfinished"
_LONGEST_STRETCH = 512


def keep(run: Run, moments: Sequence[Moment], steps: int, stage: int | None = None) -> RecordedEpisode:
    """Save consecutive moments as a recording. They must be under packs that the run has trained on.

    `steps` is how long the agent had trained. The stage is inferred from the rules and the difficulty, and `stage`
    decides between stages that have the same.
    """
    if len(moments) < 2:
        raise WorldloomError("There is nothing to keep: a recording needs at least one step.")
    stretches = list(_stretches(moments))
    samples = {_rules_of(stretch[-1]): stretch[-1] for stretch in stretches}
    homes = {rules: _home(run, moment, stage) for rules, moment in samples.items()}
    _, last_stage = homes[_rules_of(moments[-1])]
    record = EpisodeRecord(
        number=0,
        steps=steps,
        stage=last_stage or len(moments[-1].universe.stages),
        reason="by_hand",
        ordinal=0,
        total_reward=sum(moment.scene.reward for moment in moments[1:]),
        length=len(moments) - 1,
        ending=moments[-1].scene.ending or _UNFINISHED,
        segments=[homes[_rules_of(stretch[-1])] for stretch in stretches],
    )
    return write_by_hand(run.path, record, map(_arrays, stretches))


def _stretches(moments: Sequence[Moment]) -> Iterator[Sequence[Moment]]:
    """Split moments into segments of bounded length, each under one set of rules.

    Each later segment opens with a moment that is not replayed: the previous one, if that has the same rules.
    """
    if not moments[0].universe.can_be_copied:
        yield moments
        return
    for index, (_, alike) in enumerate(groupby(moments, _rules_of)):
        part = list(alike)
        part = [part[0], *part] if index else part
        for start in range(0, max(1, len(part) - 1), _LONGEST_STRETCH):
            yield part[start : start + _LONGEST_STRETCH + 1]


def _arrays(stretch: Sequence[Moment]) -> Arrays:
    if isinstance(universe := stretch[0].universe, GymUniverse):
        return trace_arrays(_trace(stretch, with_pictures=not universe.repeats))
    stored = stretch if stretch[0].universe.can_be_copied else stretch[:1]
    # A moment that a what-if moved back to step 0 has no action that led to it.
    actions = [one.thought.choice if one.last_action is None else one.last_action for one in stretch[1:]]
    return stretch_arrays(np.array(actions), [one.state for one in stored])


def _trace(moments: Sequence[Moment], *, with_pictures: bool) -> Trace:
    frames = []
    for moment in moments:
        stage, ending = moment.scene.stage, int(moment.state["endings"][0])
        assert isinstance(stage, GymStage)
        picture = stage.picture if with_pictures and not stage.note else None
        seen = moment.state["observations"][0]  # A what-if may have edited the moment's own.
        frames.append(Frame(seen, moment.allowed, moment.scene.reward, stage.score, ending, picture))
    return Trace(int(moments[-1].state["seeds"][0]), moments[-1].state["actions"][0], frames)


def _rules_of(moment: Moment) -> tuple[str, float | None]:
    difficulty = moment.state.get("difficulty")
    return moment.universe.hash, None if difficulty is None else float(difficulty[0])


def _home(run: Run, moment: Moment, likeliest: int | None) -> tuple[int, int]:
    """Return the newest version of the run's pack that has a moment's rules, and the stage at which it has them."""
    meaning, difficulty = _rules_of(moment)
    for version in reversed(run.pack_versions()):
        pack = run.universe(version)
        for stage in _stages_to_try(pack, difficulty, likeliest):
            if at_stage(pack, stage).hash == meaning:
                return version, stage
        if pack.hash == meaning:
            return version, 0
    raise WorldloomError(f"This episode cannot be kept in {run.name}, which never trained on its pack.")


def _stages_to_try(pack: Universe, difficulty: float | None, likeliest: int | None) -> list[int]:
    def distance(number: int) -> tuple[bool, bool]:
        fits = difficulty is None or np.isclose(pack.stage(number).difficulty, difficulty)
        return not fits, number != likeliest

    return sorted(range(1, len(pack.stages) + 1), key=distance)
