"""Imitation learning: supply `ImitationPPO` with the teacher's actions, with demonstrations, or with both."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

import torch

from worldloom.agents.ppo.imitation import ImitationPPO
from worldloom.errors import WorldloomError
from worldloom.runs.demonstrations import Demonstration
from worldloom.training.imitation.demonstrations import build_examples
from worldloom.training.imitation.teacher import Teacher
from worldloom.universe import Universe, at_stage
from worldloom.universe.kinds import Kind, built_in_kinds
from worldloom.universe.schema.learners import learner_title
from worldloom.worlds import World


@dataclass(frozen=True)
class ImitationConfig:
    """The sources that a run imitates: the kind's teacher, demonstrations, or both."""

    uses_teacher: bool
    demonstrations: Sequence[Demonstration]

    def check_supported(self, universe: Universe, algo: str | None) -> None:
        """Raise WorldloomError unless imitation can work with this universe and this learner."""
        subject = "the teacher works" if self.uses_teacher else "demonstrations work"
        if not universe.source.kind.teacher:
            taught = " or ".join(kind.noun for kind in built_in_kinds() if kind.teacher)
            raise WorldloomError(f"{subject} only in {taught}, and {universe.name} is {universe.source.kind.noun}")
        if algo not in (None, "ppo"):
            raise WorldloomError(
                f"{subject} with PPO, not with {learner_title(algo)}\n"
                "hint: choose no learner; a later run of another can start from this one's weights"
            )
        if not self.uses_teacher:
            self._check_any_demonstration_fits(universe)

    def _check_any_demonstration_fits(self, universe: Universe) -> None:
        for stage in range(1, len(universe.stages) + 1):
            found, notices = build_examples(self.demonstrations, at_stage(universe, stage), torch.device("cpu"))
            if found:
                return
        raise WorldloomError("\n".join([f"no demonstration fits {universe.name}", *notices]))


class Imitation:
    """Keeps the teacher and the demonstrations' examples in step with the pack and stage that a learner trains in."""

    def __init__(
        self, config: ImitationConfig, learner: ImitationPPO, kind: Kind, seed: int, device: torch.device
    ) -> None:
        self.learner = learner
        self.teacher: Teacher | None = (
            resolve_name(kind.teacher)(seed) if config.uses_teacher and kind.teacher else None
        )
        self._demonstrations, self._device = config.demonstrations, device
        self._notices: list[str] = []
        self._reported: set[str] = set()

    @property
    def phase(self) -> str:
        return "preparing" if self.teacher and not self.teacher.is_ready else self.learner.phase

    def set_universe(self, stage_universe: Universe, difficulty: float, *, is_new_stage: bool) -> None:
        """Prepare the teacher and the examples for another version of the pack, or another stage.

        A new stage brings imitation back to its full weight. An edit does not, so that its effect can show.
        """
        found, self._notices = build_examples(self._demonstrations, stage_universe, self._device)
        self.learner.schedule.reset(with_full_weight=is_new_stage)
        self.learner.set_experts(has_teacher=self.teacher is not None, demo_steps=found)
        if self.teacher:
            self.teacher.set_universe(stage_universe, difficulty)

    def query_teacher(self, world: World) -> None:
        """Give the learner the teacher's action for each world, if there is a teacher."""
        if self.teacher:
            self.learner.store_teacher_actions(torch.from_numpy(self.teacher.act(world)))

    def take_notices(self) -> list[str]:
        """Return the notices of demonstrations that the present stage skips, each only once."""
        notices = [notice for notice in self._notices if notice not in self._reported]
        self._reported.update(notices)
        return notices
