"""Preview what training would build from a draft: the learner's settings with its tuned defaults, and the network."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from worldloom.errors import WorldloomError
from worldloom.learners import BUILT_IN_LEARNERS, learner_names
from worldloom.universe import Universe
from worldloom_studio.models.jobs.job import Job

if TYPE_CHECKING:
    from worldloom.agents.config import LearnerSettings
    from worldloom.analysis.network.layer_graph import LayerGraph

_WAIT_SECONDS = 0.04
"""How long to wait for a preview. Most are ready within this, and so appear in the same frame as the edit."""


@dataclass(frozen=True)
class LearnerPlan:
    settings: "LearnerSettings"
    layer_graph: "LayerGraph | None"
    """The network's layers, or None if they do not fit their inputs."""
    differs_on_gpu: bool = False
    """Whether some default would be different on a GPU."""


@dataclass(frozen=True)
class LearnerPreview:
    compatible_learners: tuple[str, ...]
    """The learners that support the universe's kind of actions, and the plug-ins that were not loaded to ask."""
    plan: LearnerPlan | None
    """The plan of the pack's learner, or None if that is not compatible."""
    error: str = ""
    """Why training would not start; empty if it would."""


def preview_learner(universe: Universe) -> LearnerPreview:
    """Work out the learner's settings and network without training. This imports torch."""
    from worldloom.analysis.network.layer_graph import LayerGraph
    from worldloom.training.envs.cuda_support import can_step_on_gpu
    from worldloom.training.learner_classes import settings_class

    compatible, errors, layer_graph, differs_on_gpu, learner = {}, {}, None, False, universe.brain.learner
    for name in dict.fromkeys((*BUILT_IN_LEARNERS, learner)):
        try:
            compatible[name] = settings_class(name).for_pack_unchecked(universe)
        except WorldloomError as error:
            errors[name] = str(error)
    if settings := compatible.get(learner):
        try:
            differs_on_gpu = (
                can_step_on_gpu(universe) and settings.for_pack_unchecked(universe, on_gpu=True).tuned_for_gpu
            )
            layer_graph = LayerGraph.from_architecture(
                universe, settings.network, critic=settings.has_critic, search_spec=settings.search_spec(universe)
            )
            settings.refuse_if_too_large(universe)
        except WorldloomError as error:
            errors[learner] = str(error)
    message = errors.get(learner, "")
    return LearnerPreview(
        tuple(name for name in learner_names() if name in compatible or name not in errors),
        LearnerPlan(settings, layer_graph, differs_on_gpu) if settings else None,
        message[:1].upper() + message[1:],
    )


class LearnerPreviewModel:
    """Keeps the preview up to date on a thread, since an observation may have a million inputs to assign."""

    def __init__(self) -> None:
        self.preview: LearnerPreview | None = None
        self._job: Job[LearnerPreview] | None = None
        self._inputs: object = None

    def poll(self, universe: Universe, pack: Any) -> bool:
        """Request the preview of the draft `pack`, and return whether it is ready. `universe` gives only the inputs and
        the actions."""
        self._collect()
        if not self._job and (inputs := (universe, pack.brain, pack.training)) != self._inputs:
            self._inputs = inputs
            self._job = Job(_preview_job(replace(universe, brain=pack.brain, training=pack.training)))
            self._job.wait(_WAIT_SECONDS)
            self._collect()
        return self._job is None

    def _collect(self) -> None:
        if self._job and self._job.done:
            job, self._job = self._job, None
            if job.error:
                raise job.error
            self.preview = job.latest


def _preview_job(universe: Universe) -> Generator[LearnerPreview, None, None]:
    yield preview_learner(universe)
