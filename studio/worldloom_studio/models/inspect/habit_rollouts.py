"""Play many episodes with the inspected policy in the background, once for all the views that count its habits."""

from collections.abc import Generator
from time import monotonic
from weakref import WeakKeyDictionary

from worldloom.analysis.episodes import Episode
from worldloom.analysis.habits import MAX_STEPS, VisitStats, watch
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.jobs.job import Job

_PUBLISH_SECONDS = 0.4
_jobs: WeakKeyDictionary[InspectedEpisode, Job[VisitStats | None]] = WeakKeyDictionary()


def habits_of(inspection: InspectionModel) -> VisitStats | None:
    """Return the counts so far, starting the job if need be."""
    assert inspection.inspected
    job = _jobs.get(inspection.inspected)
    was_cancelled = job and job.done and not (job.succeeded or job.error)
    if not job or (was_cancelled and not inspection.is_loading):
        job = _jobs[inspection.inspected] = inspection.start_job(_collect_habits(inspection.inspected.episode))
    return job.latest


def episodes_text(habits: VisitStats) -> str:
    episodes = pluralise(habits.episodes, "episode")
    if not habits.is_complete:
        return f"{episodes}, so far"
    return f"{episodes} cut at {MAX_STEPS:,} steps" if habits.steps == MAX_STEPS else episodes


def _collect_habits(episode: Episode) -> Generator[VisitStats | None, None, None]:
    shown, shown_at = None, monotonic()
    for habits in watch(episode.moments[-1], episode.policy):
        if habits.is_complete or monotonic() - shown_at > _PUBLISH_SECONDS:
            shown, shown_at = habits, monotonic()
        yield shown
