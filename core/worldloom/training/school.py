"""Imitation learning: supply `ImitationPPO` with the teacher's actions, with demonstrations, or with both."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from worldloom.agents.pupil import Pupil
from worldloom.errors import WorldloomError
from worldloom.runs.demonstrations import Demonstration
from worldloom.training.demonstrations import examples
from worldloom.universe import Universe, at_stage
from worldloom.universe.schema.learners import learner_title
from worldloom.worlds import World


@dataclass(frozen=True)
class Tuition:
    """The sources that a run imitates: the planner as a teacher, demonstrations, or both."""

    planner: bool
    demonstrations: Sequence[Demonstration]

    def refuse_if_unfit(self, universe: Universe, algo: str | None) -> None:
        """Raise WorldloomError unless imitation can work with this universe and this learner."""
        subject = "the teacher works" if self.planner else "demonstrations work"
        if universe.kind != "town":
            raise WorldloomError(f"{subject} only in a town, and {universe.name} is {universe.source.kind.noun}")
        if algo not in (None, "ppo"):
            raise WorldloomError(
                f"{subject} with PPO, not with {learner_title(algo)}\n"
                "hint: choose no learner; a later run of another can start from this one's weights"
            )
        if not self.planner:
            self._refuse_if_none_fits(universe)

    def _refuse_if_none_fits(self, universe: Universe) -> None:
        for stage in range(1, len(universe.stages) + 1):
            found, notices = examples(self.demonstrations, at_stage(universe, stage), torch.device("cpu"))
            if found:
                return
        raise WorldloomError("\n".join([f"no demonstration fits {universe.name}", *notices]))


class School:
    """Keeps the teacher and the demonstrations' examples in step with the pack and stage that a learner trains in."""

    def __init__(self, tuition: Tuition, pupil: Pupil, seed: int, device: torch.device) -> None:
        self.pupil, self.teacher = pupil, None
        if tuition.planner:
            from worldloom.training.teacher import Teacher  # numba takes a while to import

            self.teacher = Teacher(seed)
        self._demonstrations, self._device = tuition.demonstrations, device
        self._notices: list[str] = []
        self._said: set[str] = set()

    @property
    def phase(self) -> str:
        return "preparing" if self.teacher and not self.teacher.is_ready else self.pupil.phase

    def turn_to(self, lesson: Universe, difficulty: float, *, is_new_stage: bool) -> None:
        """Prepare the teacher and the examples for another version of the pack, or another stage.

        A new stage brings imitation back to its full weight. An edit does not, so that its effect can show.
        """
        found, self._notices = examples(self._demonstrations, lesson, self._device)
        self.pupil.weaning.start_over(with_full_weight=is_new_stage)
        self.pupil.enrol(is_advised=self.teacher is not None, examples=found)
        if self.teacher:
            self.teacher.turn_to(lesson, difficulty)

    def advise(self, world: World) -> None:
        """Give the learner the teacher's action for each world, if there is a teacher."""
        if self.teacher:
            self.pupil.advise(torch.from_numpy(self.teacher.advice(world)))

    def take_notices(self) -> list[str]:
        """Return the notices of demonstrations that the present stage skips, each only once."""
        notices = [notice for notice in self._notices if notice not in self._said]
        self._said.update(notices)
        return notices
