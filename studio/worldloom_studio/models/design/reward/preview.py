"""Preview the reward in the background while it is being edited: its response to a meter, and a sample episode."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from worldloom.analysis.reward_preview import SampleEpisode, sample_episode
from worldloom.universe import CompileResult, PackSource, Universe, at_stage, check
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.worlds.reward_curve import RewardCurve
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.kind_hooks import kind_hook
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.pretrained import pretrained_for
from worldloom_studio.models.workspace.workspace import Workspace

if TYPE_CHECKING:
    from worldloom.training import Actor


@dataclass(frozen=True, eq=False)
class RewardPreview:
    universe: Universe
    response: RewardCurve | None
    """The reward as a function of one meter, or None in a world without meters."""
    sample: SampleEpisode
    player: str
    """A description of the policy that played the sample."""
    is_stale: bool
    """Whether the text had errors, so that this is of the last universe that compiled."""


@dataclass(frozen=True, eq=False)
class _PreviewRequest:
    meter: str | None = None
    other_meters_level: float | None = None
    seed: int = 0
    stage: int | None = None
    snapshot: RunSnapshot | None = None
    """The run whose policy plays. It is held fixed while training goes on, so that only edits change the plots."""


class RewardPreviewModel:
    """Computes previews one at a time, always of the newest text, so that a fast drag never piles up work."""

    def __init__(self, workspace: Workspace, engine: EngineLoader, jobs: JobManager, training: TrainingModel) -> None:
        self._workspace, self._engine, self._jobs, self._training = workspace, engine, jobs, training
        self.preview: RewardPreview | None = None
        self._document, self._session = workspace.document, training.session
        self._request = _PreviewRequest()
        self._submitted: tuple[PackSource, _PreviewRequest] | None = None
        self._job: Job[RewardPreview] | None = None

    @property
    def other_meters_level(self) -> float | None:
        """The value of the meters that are not plotted. With None, they have their initial values."""
        return self._request.other_meters_level

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def plot_against(self, meter: str) -> None:
        self._request = replace(self._request, meter=meter)

    def set_other_meters_level(self, level: float | None) -> None:
        self._request = replace(self._request, other_meters_level=level)

    def set_stage(self, stage: int | None) -> None:
        if stage != self._request.stage:
            self._request = replace(self._request, stage=stage)

    def next_episode(self) -> None:
        self._request = replace(self._request, seed=self._request.seed + 1, snapshot=None)

    def use_latest_policy(self) -> None:
        self._request = replace(self._request, snapshot=None)

    def poll(self) -> None:
        source = self._workspace.document.source
        if self._workspace.document is not self._document:
            self._document = self._workspace.document
            self._request = _PreviewRequest()
            self._job = None
            self.preview = None
        if self._training.session is not self._session:
            self._session = self._training.session
            self.use_latest_policy()
        if self._request.snapshot is None and self._training.snapshot and self._training.snapshot.policy:
            self._request = replace(self._request, snapshot=self._training.snapshot)
        if self._job and self._job.done:
            self.preview, self._job = self._job.latest or self.preview, None
        is_submitted = (
            self._submitted is not None and self._submitted[0] is source and self._submitted[1] is self._request
        )
        if not is_submitted and not self._job and self._engine.succeeded:
            self._submitted, checker = (source, self._request), self._workspace.checker
            report = checker.report if checker.is_current(source) else None
            self._job = self._jobs.add(Job(_compute_preview(source, report, checker.universe, self._request)))


def _compute_preview(
    source: PackSource, report: CompileResult | None, last_good: Universe | None, request: _PreviewRequest
) -> Generator[RewardPreview, None, None]:
    """Yield the preview of `source`. During a drag there is no `report` yet, as `PackChecker` waits for a pause."""
    compiled = (report or check(source)).universe
    if universe := compiled or last_good:
        actor, player = _player(universe, request)
        if request.stage and request.stage <= len(universe.stages):
            universe = at_stage(universe, request.stage)
        sample = sample_episode(universe, actor, request.seed)
        curve = kind_hook(universe.source.kind, "reward_curve", _no_curve)
        response = curve(universe, request.meter, request.other_meters_level)
        yield RewardPreview(universe, response, sample, player, is_stale=compiled is None)


def _no_curve(universe: Universe, meter: str | None, other_meters: float | None) -> RewardCurve | None:
    return None


def _player(universe: Universe, request: _PreviewRequest) -> tuple["Actor", str]:
    from worldloom.training import Policy, random_policy

    snapshot = request.snapshot
    if snapshot is None and (pretrained := pretrained_for(universe)):
        return Policy(pretrained.policy.network), "The policy that comes with it"
    if snapshot is None or snapshot.policy is None:
        return random_policy(universe, request.seed), "Random play"
    if find_incompatibilities(snapshot.active_stage.stage_universe, universe):
        return random_policy(universe, request.seed), "Random play (the run no longer fits)"
    # A policy of its own, because the live view's policy holds that view's recurrent state.
    return Policy(snapshot.policy.network), f"The run at step {format_compact(snapshot.steps)}"
