"""Imitation learning: supply `ImitationPPO` with the teacher's actions, with demonstrations, or with both."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import cast

import torch

from worldloom.agents.config import LearnerSettings
from worldloom.agents.ppo.imitation import ImitationPPO, ImitationPPOSettings
from worldloom.agents.state import State
from worldloom.errors import WorldloomError
from worldloom.learners import IMITATION_LEARNER, learner_title
from worldloom.runs.demonstrations import Demonstration
from worldloom.training.imitation.demonstrations import build_examples
from worldloom.training.imitation.teacher import Teacher
from worldloom.universe import Universe, at_stage
from worldloom.universe.kinds import built_in_kinds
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
        if (form := universe.action_spec.form) != "discrete":
            raise WorldloomError(f"{subject} only with discrete actions, and those of {universe.name} are {form}")
        if algo not in (None, IMITATION_LEARNER):
            raise WorldloomError(
                f"{subject} with {learner_title(IMITATION_LEARNER)}, not with {learner_title(algo)}\n"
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


class ExpertGuidedPPO(ImitationPPO):
    """`ImitationPPO` with its experts: it keeps the teacher and the demonstrations in step with the pack and stage."""

    capturable = True

    def __init__(
        self,
        universe: Universe,
        settings: LearnerSettings,
        generator: torch.Generator,
        config: ImitationConfig,
        teacher_seed: int,
    ) -> None:
        super().__init__(universe, cast(ImitationPPOSettings, settings), generator)
        self._demonstrations, teacher = config.demonstrations, config.uses_teacher and universe.source.kind.teacher
        self._teacher: Teacher | None = resolve_name(teacher)(teacher_seed) if teacher else None

    @property
    def imitation_phase(self) -> str:
        return "preparing" if self._teacher and not self._teacher.is_ready else self.phase

    def set_stage(self, universe: Universe, *, difficulty: float, is_new: bool) -> None:
        """A new stage brings imitation back to its full weight. An edit does not, so that its effect can show."""
        found, self._skipped = build_examples(self._demonstrations, universe, self.generator.device)
        self.schedule.reset(with_full_weight=is_new)
        self.set_experts(has_teacher=self._teacher is not None, demo_steps=found)
        if self._teacher:
            self._teacher.set_universe(universe, difficulty)

    def prepare_step(self, world: World) -> bool:
        """Let the teacher prepare for the stage, or once it is ready, ask it for its action in each world."""
        if self._teacher and not self._teacher.is_ready:
            self._teacher.prepare()
            return True
        if self._teacher:
            self.store_teacher_actions(torch.from_numpy(self._teacher.act(world)))
        return False

    def take_notices(self) -> list[str]:
        """These include the demonstrations that the present stage skips, each only once."""
        for notice in self._skipped:
            self.notify_once(notice)
        return super().take_notices()

    def state(self) -> State:
        return super().state() | ({"teacher": self._teacher.state()} if self._teacher else {})

    def restore(self, state: State) -> None:
        super().restore(state)
        if self._teacher:
            self._teacher.restore(state["teacher"])
