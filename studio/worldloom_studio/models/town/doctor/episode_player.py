"""Play back the example episode of one of the doctor's players or findings."""

from collections import deque
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING

from worldloom.generators import with_constant_progress
from worldloom.kinds.town.doctor.diagnosis import Diagnosis, ExampleEpisode, Finding, Player
from worldloom.worlds import Scene
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.train.scene_buffer import MAX_BUFFERED_STEPS, SceneBuffer

if TYPE_CHECKING:
    from worldloom.search.planner import Planner, PlannerGoal

SceneLoader = Generator[Iterable[Scene] | None, None, None]
"""A job's generator, which yields None until it has the scenes."""

_GOALS: dict[Player, "PlannerGoal"] = {"planner": "survival", "reward_planner": "reward"}
_GENERATIONS, _ROLLOUT_STEPS = 16, 2e5


class ExampleEpisodePlayer:
    def __init__(self, jobs: JobManager) -> None:
        self._jobs = jobs
        self.example: ExampleEpisode | None = None
        self.scene_buffer: SceneBuffer | None = None
        self.note = ""
        """Why this episode is shown."""
        self._goal: PlannerGoal | None = None
        self._planner: Planner | None = None
        self._episode_number = 1
        self._job: Job[Iterable[Scene] | None] | None = None

    @property
    def is_loading(self) -> bool:
        return self._job is not None

    @property
    def can_show_another(self) -> bool:
        """Whether another episode can be played: the player is a planner, and the town's episodes differ."""
        return self._goal is not None

    def show_player(self, diagnosis: Diagnosis, player: Player) -> None:
        score = diagnosis.scores[player]
        if score.episodes == 1:
            self._show(score.example, "Every episode is like this one")
        else:
            self._show(score.example, f"An episode of middling length, of {score.episodes}", _GOALS.get(player))

    def show_finding(self, finding: Finding) -> None:
        self._show(finding.example, finding.message)

    def show_another(self) -> None:
        if self.example and self._goal and not self.is_loading:
            self._episode_number += 1
            self.note = f"Episode {self._episode_number}, played just now"
            self._job = self._jobs.add(Job(self._play_new_episode(self.example, self._goal, self._episode_number)))

    def clear(self) -> None:
        if self._job:
            self._job.cancel()
        self.example = self.scene_buffer = self._job = self._goal = self._planner = None

    def poll(self) -> None:
        if self._job and self._job.done:
            scenes, self._job = self._job.latest, None
            if scenes and self.example:
                self.scene_buffer = SceneBuffer(
                    self.example.town, scenes, self.scene_buffer.speed if self.scene_buffer else None
                )

    def _show(self, example: ExampleEpisode, note: str, goal: "PlannerGoal | None" = None) -> None:
        before = self.scene_buffer
        self.clear()
        self.example, self.note, self._goal, self._episode_number, self.scene_buffer = example, note, goal, 1, before
        self._job = self._jobs.add(Job(_load_scenes(example)))

    def _play_new_episode(self, example: ExampleEpisode, goal: "PlannerGoal", seed: int) -> SceneLoader:
        from worldloom.kinds.town.doctor.baselines import play_planner
        from worldloom.search.planner import tune

        planner = self._planner
        if planner is None or (planner.town, planner.goal) != (example.town, goal):
            planner = self._planner = yield from with_constant_progress(
                None, tune(example.town, goal, generations=_GENERATIONS)
            )
        play = yield from with_constant_progress(None, play_planner(planner, 1, seed, _ROLLOUT_STEPS))
        yield from _load_scenes(play.example())


def _load_scenes(example: ExampleEpisode) -> SceneLoader:
    """Collect an episode's scenes. Of a very long one, the end is kept."""
    scenes: deque[Scene] = deque(maxlen=MAX_BUFFERED_STEPS)
    for scene in example.scenes():
        scenes.append(scene)
        yield None
    yield scenes
