"""Play many episodes with the inspected policy in the background, once for all the views that count its habits."""

from collections.abc import Generator
from time import monotonic
from weakref import WeakKeyDictionary

from worldloom.analysis.episodes import Episode
from worldloom.analysis.habits import MOST_STEPS, Habits, watch
from worldloom_studio.models.inspect.inspection import Inspection, Subject
from worldloom_studio.models.job import Job
from worldloom_studio.models.wording import counted

_SECONDS_BETWEEN_COUNTS = 0.4
_jobs: WeakKeyDictionary[Subject, Job[Habits | None]] = WeakKeyDictionary()


def habits_of(inspection: Inspection) -> Habits | None:
    """Return the counts so far, starting the job if need be."""
    assert inspection.subject
    job = _jobs.get(inspection.subject)
    was_cancelled = job and job.done and not (job.succeeded or job.error)
    if not job or (was_cancelled and not inspection.is_loading):
        job = _jobs[inspection.subject] = inspection.start(_count(inspection.subject.episode))
    return job.latest


def outing_words(habits: Habits) -> str:
    episodes = counted(habits.episodes, "episode")
    if not habits.is_complete:
        return f"{episodes}, so far"
    return f"{episodes} cut at {MOST_STEPS:,} steps" if habits.steps == MOST_STEPS else episodes


def _count(episode: Episode) -> Generator[Habits | None, None, None]:
    shown, shown_at = None, monotonic()
    for habits in watch(episode.moments[-1], episode.policy):
        if habits.is_complete or monotonic() - shown_at > _SECONDS_BETWEEN_COUNTS:
            shown, shown_at = habits, monotonic()
        yield shown
