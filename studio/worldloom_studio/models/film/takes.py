"""The episodes that a film shows: one alone, or one layout as several checkpoints play it.

The functions that play are generators which yield after each step, so that a caller can give up, and return the film.
"""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

from worldloom.agents import Policy
from worldloom.analysis.episodes import Episode, Moment, play_moments
from worldloom.analysis.fates import fate_of
from worldloom.analysis.ledger import Ledger
from worldloom.analysis.sources import EpisodeStream, from_recording
from worldloom.errors import WorldloomError
from worldloom.generators import run_to_end
from worldloom.runs import CheckpointChoice, Run
from worldloom.training import load_policy
from worldloom.training.evaluation import run_episodes
from worldloom.universe import Universe, at_stage
from worldloom_studio.models.formatting import format_compact

__all__ = ["Film", "Take", "completed", "montage", "shoot", "shoot_episode", "shoot_recording"]

MAX_TAKES = 12
_MIN_EVALUATION_STEPS = 2_000
"""However early a montage ends, its checkpoints are compared over at least this many steps."""

FilmGenerator = Generator[None, None, "Film"]


@dataclass(frozen=True, eq=False)
class Take:
    """One episode of a film, with its ledger and its label in a montage."""

    episode: Episode
    ledger: Ledger
    label: str = ""

    @classmethod
    def gather(cls, episode: Episode) -> Generator[None, None, Self]:
        return cls(episode, (yield from Ledger.gather(episode)))

    @cached_property
    def ending(self) -> str:
        """A sentence on how the episode ended."""
        return str(fate_of(self.episode, self.ledger))

    def caption(self, first: int, last: int) -> str:
        """Return a sentence on those steps alone, or on the ending if the episode was over before them."""
        end = min(last, self.last) - self.first
        start = first - self.first if first < self.last else 0
        if start > 0:
            clip = Episode(self.episode.policy, self.episode.moments[start : end + 1])
            return str(fate_of(clip, self.ledger.sliced(start, end)))
        if last >= self.last:
            return self.ending
        clip = replace(self.episode, moments=self.episode.moments[: end + 1])
        return str(fate_of(clip, self.ledger))

    @property
    def first(self) -> int:
        return self.episode.moments[0].scene.step

    @property
    def last(self) -> int:
        return self.first + len(self.episode.moments) - 1


@dataclass(frozen=True)
class Film:
    """Takes that run side by side from step `first` to step `last`. One that has ended holds its last scene."""

    title: str
    takes: tuple[Take, ...]
    first: int
    last: int
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, title: str, takes: Sequence[Take], notices: Sequence[str] = ()) -> Self:
        first, last = max(take.first for take in takes), max(take.last for take in takes)
        notes = dict.fromkeys(take.episode.moments[0].scene.render_notice for take in takes)
        return cls(title, tuple(takes), first, last, (*notices, *filter(None, notes)))

    @property
    def is_montage(self) -> bool:
        return bool(self.takes[0].label)

    @property
    def pace(self) -> float:
        return self.takes[0].episode.moments[0].scene.pace

    @cached_property
    def captions(self) -> list[str]:
        """For each take, a sentence on the steps that are shown."""
        return [take.caption(self.first, self.last) for take in self.takes]

    def trimmed(self, first: int | None, last: int | None) -> Self:
        """Return the film cut to the steps from `first` to `last`, as far as it has them."""
        start = self.first if first is None else min(max(first, self.first), self.last)
        return replace(self, first=start, last=self.last if last is None else min(max(last, start), self.last))


def completed(shooting: FilmGenerator) -> Film:
    """Run one of this module's generators to its end, and return the film."""
    return run_to_end(shooting)


def shoot_episode(title: str, episode: Episode) -> FilmGenerator:
    return Film.of(title, [(yield from Take.gather(episode))])


def shoot(title: str, source: Callable[[], EpisodeStream], until: int | None = None) -> FilmGenerator:
    """Film one episode, no further than the step `until`. If it is too long to keep, the film has its last steps."""
    return Film.of(title, [(yield from _play_take(source, until))])


def shoot_recording(run: Run, number: int, until: int | None = None) -> FilmGenerator:
    return shoot(recording_title(run, number), lambda: from_recording(run, number), until)


def recording_title(run: Run, number: int) -> str:
    return f"{run.manifest.pack}, recording {number}"


def montage(
    run: Run, choices: Sequence[CheckpointChoice] = (), seed: int = 0, until: int | None = None
) -> FilmGenerator:
    """Film several checkpoints on the same layout. With no `choices`, they are the first, the newest, and the one whose
    result here is nearest to halfway between those."""
    if len(choices) > MAX_TAKES:
        raise WorldloomError(f"A montage has room for {MAX_TAKES} checkpoints, not {len(choices)}.")
    named = [run.checkpoint(choice) for choice in choices]
    newest = max(named, key=lambda checkpoint: checkpoint.steps) if named else run.checkpoint()
    universe, notices = run.universe(newest.default_pack_and_stage.pack_version), []
    if stage := universe.stage_to_show(None, newest.default_pack_and_stage.stage):
        universe = at_stage(universe, stage)
    if named:
        policies = {checkpoint.steps: load_policy(run, checkpoint.steps) for checkpoint in named}
    else:
        policies = yield from _pick_three_checkpoints(run, universe, seed, until)
        if len(policies) < 3:
            kept = "one checkpoint" if len(policies) == 1 else "two checkpoints"
            notices.append(f"The run has only {kept} to show. Train for longer to get three.")
    takes = []
    for steps, policy in policies.items():
        take = yield from _play_take(partial(_open_source, universe, policy, steps, seed), until)
        takes.append(replace(take, label=checkpoint_label(steps)))
    return Film.of(f"Learning {run.manifest.pack}", takes, notices)


def checkpoint_label(steps: int) -> str:
    return f"After {format_compact(steps)} steps" if steps else "Before training"


def _open_source(universe: Universe, policy: Policy, steps: int, seed: int) -> EpisodeStream:
    return EpisodeStream(policy, steps, play_moments(universe, policy, seed))


def _play_take(source: Callable[[], EpisodeStream], until: int | None) -> Generator[None, None, Take]:
    stream = source()
    moments = stream.moments if until is None else _up_to(until, stream.moments)
    return (yield from Take.gather((yield from Episode.gather(stream.policy, moments))))


def _up_to(step: int, moments: Iterable[Moment]) -> Iterator[Moment]:
    for moment in moments:
        yield moment
        if moment.scene.step >= step:
            return


def _pick_three_checkpoints(
    run: Run, universe: Universe, seed: int, until: int | None
) -> Generator[None, None, dict[int, Policy]]:
    policies = {}
    for checkpoint in run.checkpoints():
        with suppress(WorldloomError):  # It is damaged, or training has thinned it out meanwhile.
            policies[checkpoint.steps] = load_policy(run, checkpoint.steps)
        yield
    if len(policies) <= 3:
        return policies
    lengths, returns = {}, {}
    for steps, policy in policies.items():
        for log in run_episodes(
            universe, policy, 1, seed, max_steps=None if until is None else max(until, _MIN_EVALUATION_STEPS)
        ):
            result = log.summary()
            yield
        assert result is not None
        lengths[steps], returns[steps] = math.log(result.mean_length), result.mean_return
    early, *between, late = policies
    metric = returns if lengths[early] == lengths[late] else lengths  # A viewer sees first how long each lasts.
    middle = min(between, key=lambda steps: abs(metric[steps] - (metric[early] + metric[late]) / 2))
    return {steps: policies[steps] for steps in (early, middle, late)}
