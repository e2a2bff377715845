"""Take over the inspected episode: the user drives a branch of it from some moment, and the agent may finish that."""

from collections.abc import Generator
from dataclasses import replace
from itertools import chain, islice

from numpy.typing import ArrayLike

from worldloom.analysis.episodes import Episode, Moment, played_on
from worldloom.errors import WorldloomError
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.inspect.inspection import Inspection, Subject
from worldloom_studio.models.job import Job
from worldloom_studio.models.play.game import Game


class Takeover:
    """The original episode and the user's branch. Each move goes on from the moment in view, so stepping back or a
    what-if changes the branch too."""

    def __init__(self, inspection: Inspection, errands: Errands) -> None:
        self.original: Subject | None = None
        self.yours: Subject | None = None
        self.is_driving = False
        self.remark = ""
        """Why the last action was refused, or had no effect."""
        self._inspection, self._errands = inspection, errands
        self._game: tuple[Moment, Game] | None = None
        """The world that is being driven, with the moment that it is at."""
        self._job: Job[Episode | None] | None = None

    @property
    def other(self) -> Subject | None:
        """The original or the user's branch, whichever is not in view."""
        return self.original if self._inspection.subject is self.yours else self.yours

    @property
    def is_finishing(self) -> bool:
        return self._job is not None

    def begin(self) -> None:
        if self._inspection.moment.scene.ending is not None:
            raise WorldloomError("The episode is over at this moment. Go back a step or more, and take over there.")
        self._branch()
        self.is_driving = True

    def act(self, action: ArrayLike) -> None:
        moment = self._inspection.moment
        game = self._game[1] if self._game and self._game[0] is moment else Game(moment.universe, moment.worlds())
        self._game = None
        game.act(action)
        if game.scene.step > moment.scene.step:
            assert self.yours
            self._branch(moment := Moment.of(game.world, self.yours.episode.policy, moment.thought.next_memory))
            self.is_driving = not game.is_over
        self._game, self.remark = (moment, game), game.remark

    def take_back(self) -> None:
        """Undo a step: one of the user's, or before those one of the agent's."""
        self._inspection.timeline.step(-1)
        self._branch()

    def hand_back(self) -> None:
        """Let the agent play on to the end, with a recurrent state that includes the user's steps."""
        self._branch()
        assert self.yours
        self.is_driving = False
        self._job = self._errands.add(Job(_finish(self.yours.episode)), self._land)

    def let_go(self) -> None:
        """Stop driving, and leave the branch unfinished."""
        self.is_driving = False

    def switch(self) -> None:
        """Show the other of the two episodes, at the same step."""
        if other := self.other:
            self.is_driving = False
            self._show(other, self._inspection.step)

    def discard(self) -> None:
        if self.original and self.yours and self._inspection.subject is self.yours:
            self._show(self.original, self.yours.fork or 0)
        self._forget()

    def poll(self) -> bool:
        """Collect the agent's finished branch. Returns whether another episode has come into view."""
        shown = self._inspection.subject
        if self.yours and shown not in (self.original, self.yours):
            self._forget()
        if not (job := self._job) or not job.done or not self.yours:
            return False
        self._job = None
        was_shown = shown is self.yours
        if job.latest:
            self.yours = replace(self.yours, episode=job.latest)
            if was_shown:
                self._show(self.yours, self._inspection.step)
        return was_shown

    def _land(self) -> None:
        """Collect the result here too, since a hidden timeline does not poll."""
        self.poll()

    def _branch(self, *following: Moment) -> None:
        """Set the user's branch to the moments up to the one in view, followed by `following`."""
        inspection, shown = self._inspection, self._inspection.subject
        assert shown
        self._cancel()
        if shown is not self.yours:
            self.original = shown
        moments = (*shown.episode.moments[: inspection.timeline.index], inspection.moment, *following)
        step = moments[0].scene.step + inspection.timeline.index
        fork = step if shown.fork is None else min(shown.fork, step)
        self.yours, self.remark = replace(shown, episode=replace(shown.episode, moments=moments), fork=fork), ""
        inspection.timeline.pause()
        self._show(self.yours, step + len(following))

    def _show(self, subject: Subject, step: int) -> None:
        self._inspection.adopt(subject, step - subject.episode.moments[0].scene.step)
        self._inspection.is_held = True

    def _forget(self) -> None:
        self._cancel()
        self.original = self.yours = self._game = None
        self.is_driving = self._inspection.is_held = False

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None


def _finish(begun: Episode) -> Generator[Episode | None, None, None]:
    last = begun.moments[-1]
    rest = islice(played_on(last.worlds(), begun.policy, last.thought.memory), 1, None)
    yield (yield from Episode.gather(begun.policy, chain(begun.moments, rest), begun.earlier))
