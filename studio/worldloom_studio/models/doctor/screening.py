"""Play back the example episode of one of the doctor's players or findings."""

from collections import deque
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING, TypeVar

from worldloom.analysis.doctor.diagnosis import Diagnosis, Finding, Player, Witness
from worldloom.worlds import Scene
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.job import Job
from worldloom_studio.models.reel import KEPT_STEPS, Reel

if TYPE_CHECKING:
    from worldloom.search.planner import Goal, Planner

Filming = Generator[Iterable[Scene] | None, None, None]
"""A job's generator, which yields None until it has the scenes."""

_GOALS: dict[Player, "Goal"] = {"planner": "survival", "reward_planner": "reward"}
_GENERATIONS, _IMAGINED_STEPS = 16, 2e5
_T = TypeVar("_T")


class Screening:
    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self.witness: Witness | None = None
        self.reel: Reel | None = None
        self.note = ""
        """Why this episode is shown."""
        self._goal: Goal | None = None
        self._planner: Planner | None = None
        self._episode = 1
        self._job: Job[Iterable[Scene] | None] | None = None

    @property
    def is_filming(self) -> bool:
        return self._job is not None

    @property
    def has_others(self) -> bool:
        """Whether another episode can be played: the player is a planner, and the town's episodes differ."""
        return self._goal is not None

    def show_player(self, diagnosis: Diagnosis, player: Player) -> None:
        score = diagnosis.scores[player]
        if score.episodes == 1:
            self._show(score.witness, "Every episode is like this one")
        else:
            self._show(score.witness, f"An episode of middling length, of {score.episodes}", _GOALS.get(player))

    def show_finding(self, finding: Finding) -> None:
        self._show(finding.witness, finding.message)

    def show_another(self) -> None:
        if self.witness and self._goal and not self.is_filming:
            self._episode += 1
            self.note = f"Episode {self._episode}, played just now"
            self._job = self._errands.add(Job(self._play_anew(self.witness, self._goal, self._episode)))

    def clear(self) -> None:
        if self._job:
            self._job.cancel()
        self.witness = self.reel = self._job = self._goal = self._planner = None

    def poll(self) -> None:
        if self._job and self._job.done:
            scenes, self._job = self._job.latest, None
            if scenes and self.witness:
                self.reel = Reel(self.witness.town, scenes, self.reel.speed if self.reel else None)

    def _show(self, witness: Witness, note: str, goal: "Goal | None" = None) -> None:
        before = self.reel
        self.clear()
        self.witness, self.note, self._goal, self._episode, self.reel = witness, note, goal, 1, before
        self._job = self._errands.add(Job(_film(witness)))

    def _play_anew(self, witness: Witness, goal: "Goal", seed: int) -> Filming:
        from worldloom.analysis.doctor.players import planning
        from worldloom.search.planner import tune

        planner = self._planner
        if planner is None or (planner.town, planner.goal) != (witness.town, goal):
            planner = self._planner = yield from _quietly(tune(witness.town, goal, generations=_GENERATIONS))
        play = yield from _quietly(planning(planner, 1, seed, _IMAGINED_STEPS))
        yield from _film(play.witness())


def _film(witness: Witness) -> Filming:
    """Collect an episode's scenes. Of a very long one, the end is kept."""
    scenes: deque[Scene] = deque(maxlen=KEPT_STEPS)
    for scene in witness.scenes():
        scenes.append(scene)
        yield None
    yield scenes


def _quietly(work: Generator[float, None, _T]) -> Generator[None, None, _T]:
    """Run a generator, yielding None in place of its progress, and return its result."""
    try:
        while True:
            next(work)
            yield None
    except StopIteration as end:
        result: _T = end.value
        return result
