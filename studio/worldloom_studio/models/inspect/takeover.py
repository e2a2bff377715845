"""Take over the inspected episode: the user drives a branch of it from some moment, and the agent may finish that."""

from collections.abc import Generator
from dataclasses import replace
from itertools import chain, islice

from numpy.typing import ArrayLike

from worldloom.analysis.episodes import Episode, Moment, play_moments_from
from worldloom.errors import WorldloomError
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.play.manual_episode import ManualEpisode


class Takeover:
    """The original episode and the user's branch. Each move goes on from the moment in view, so stepping back or a
    what-if changes the branch too."""

    def __init__(self, inspection: InspectionModel, jobs: JobManager) -> None:
        self.original: InspectedEpisode | None = None
        self.branch: InspectedEpisode | None = None
        self.is_driving = False
        self.message = ""
        """Why the last action was refused, or had no effect."""
        self._inspection, self._jobs = inspection, jobs
        self._game: tuple[Moment, ManualEpisode] | None = None
        """The world that is being driven, with the moment that it is at."""
        self._job: Job[Episode | None] | None = None

    @property
    def other(self) -> InspectedEpisode | None:
        """The original or the user's branch, whichever is not in view."""
        return self.original if self._inspection.inspected is self.branch else self.branch

    @property
    def is_finishing(self) -> bool:
        return self._job is not None

    def begin(self) -> None:
        if self._inspection.moment.scene.ending is not None:
            raise WorldloomError("The episode is over at this moment. Go back a step or more, and take over there.")
        self._branch_here()
        self.is_driving = True

    def act(self, action: ArrayLike) -> None:
        moment = self._inspection.moment
        game = (
            self._game[1]
            if self._game and self._game[0] is moment
            else ManualEpisode(moment.universe, moment.open_worlds())
        )
        self._game = None
        game.act(action)
        if game.scene.step > moment.scene.step:
            assert self.branch
            self._branch_here(
                moment := Moment.of(game.world, self.branch.episode.policy, moment.thought.next_recurrent_state)
            )
            self.is_driving = not game.is_over
        self._game, self.message = (moment, game), game.message

    def undo_step(self) -> None:
        """Undo a step: one of the user's, or before those one of the agent's."""
        self._inspection.timeline.step(-1)
        self._branch_here()

    def hand_back_to_agent(self) -> None:
        """Let the agent play on to the end, with a recurrent state that includes the user's steps."""
        self._branch_here()
        assert self.branch
        self.is_driving = False
        self._job = self._jobs.add(Job(_play_to_end(self.branch.episode)), self._on_finished)

    def stop_driving(self) -> None:
        """Stop driving, and leave the branch unfinished."""
        self.is_driving = False

    def switch_branch(self) -> None:
        """Show the other of the two episodes, at the same step."""
        if other := self.other:
            self.is_driving = False
            self._show(other, self._inspection.step)

    def discard(self) -> None:
        if self.original and self.branch and self._inspection.inspected is self.branch:
            self._show(self.original, self.branch.takeover_step or 0)
        self._clear()

    def poll(self) -> bool:
        """Collect the agent's finished branch. Returns whether another episode has come into view."""
        shown = self._inspection.inspected
        if self.branch and shown not in (self.original, self.branch):
            self._clear()
        if not (job := self._job) or not job.done or not self.branch:
            return False
        self._job = None
        was_shown = shown is self.branch
        if job.latest:
            self.branch = replace(self.branch, episode=job.latest)
            if was_shown:
                self._show(self.branch, self._inspection.step)
        return was_shown

    def _on_finished(self) -> None:
        """Collect the result here too, since a hidden timeline does not poll."""
        self.poll()

    def _branch_here(self, *following: Moment) -> None:
        """Set the user's branch to the moments up to the one in view, followed by `following`."""
        inspection, shown = self._inspection, self._inspection.inspected
        assert shown
        self._cancel()
        if shown is not self.branch:
            self.original = shown
        moments = (*shown.episode.moments[: inspection.timeline.index], inspection.moment, *following)
        step = moments[0].scene.step + inspection.timeline.index
        takeover_step = step if shown.takeover_step is None else min(shown.takeover_step, step)
        self.branch, self.message = (
            replace(shown, episode=replace(shown.episode, moments=moments), takeover_step=takeover_step),
            "",
        )
        inspection.timeline.pause()
        self._show(self.branch, step + len(following))

    def _show(self, inspected: InspectedEpisode, step: int) -> None:
        self._inspection.show_episode(inspected, step - inspected.episode.moments[0].scene.step)
        self._inspection.is_pinned = True

    def _clear(self) -> None:
        self._cancel()
        self.original = self.branch = self._game = None
        self.is_driving = self._inspection.is_pinned = False

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None


def _play_to_end(episode: Episode) -> Generator[Episode | None, None, None]:
    last = episode.moments[-1]
    rest = islice(play_moments_from(last.open_worlds(), episode.policy, last.thought.recurrent_state), 1, None)
    yield (yield from Episode.gather(episode.policy, chain(episode.moments, rest), episode.earlier))
