"""The training loop: step the worlds, update the learner, evaluate and follow the curriculum. It touches no file."""

import time
from collections.abc import Callable, Iterator, Mapping

import torch

from worldloom.agents import Transition
from worldloom.agents.novelty import NoveltyReward
from worldloom.agents.planning.learner import Searcher
from worldloom.agents.pupil import Pupil
from worldloom.agents.settings import LearnerSettings
from worldloom.agents.state import State, to_arrays, to_tensors
from worldloom.training import growth
from worldloom.training.arena import Arena, HostArena, Step
from worldloom.training.cuda_arena import CudaArena, cuda_arena
from worldloom.training.curriculum import Course, CurriculumStatus
from worldloom.training.endless import EndlessWatch
from worldloom.training.evaluator import Evaluator, Lesson
from worldloom.training.journal import Journal
from worldloom.training.practice import open_practice, playing_the_lesson
from worldloom.training.school import School
from worldloom.training.setup import Setup
from worldloom.training.staged_arena import StagedArena
from worldloom.universe import Universe, at_stage, lesson_of
from worldloom.worlds import World
from worldloom.worlds.traces import NotRepeated


class Loop:
    """Everything that a run holds in memory while it trains. Each `advance` does one small piece of work."""

    def __init__(self, setup: Setup, universe: Universe, stage: int = 1, worlds: int | None = None) -> None:
        """`worlds` defaults to the number that the run begins with."""
        self._setup = setup
        self.universe = universe
        self.lesson = at_stage(universe, stage)
        """The universe with the present stage's overrides applied."""
        self.on_step: Callable[[Step], object] = lambda step: None
        self._notices: list[str] = []
        self._endless = EndlessWatch()
        settings = setup.tuning.settings(self.lesson, worlds)
        generator = torch.Generator(setup.device).manual_seed(self._setup.seed_for("learner"))
        self.learner = setup.tuning.learner(self.lesson, settings, generator)
        self.growth = max(1, settings.worlds // setup.tuning.settings(self.lesson).worlds) if worlds else 1
        """The number of worlds, as a multiple of the number that the run began with."""
        self._lacks_room = False
        ticks_between_points = self.learner.ticks_between_points * min(self.growth, growth.FACTOR)
        self.journal = Journal(self.lesson, settings.worlds, ticks_between_points)
        self._searcher = self.learner if isinstance(self.learner, Searcher) else None
        self.evaluator: Evaluator | None = None
        if settings.evaluates:
            self.evaluator = Evaluator(settings.worlds, setup.seed_for("evaluator"), timed=setup.device.type != "cpu")
        self.course = Course(universe.stages, settings.worlds, stage)
        self._novelty = self._novelty_for(settings)
        self.school: School | None = None
        if setup.tuition and isinstance(self.learner, Pupil):
            self.school = School(setup.tuition, self.learner, setup.seed_for("teacher"), setup.device)
            self.school.turn_to(self.lesson, universe.stage(stage).difficulty, is_new_stage=True)
        self._occupy(self._fresh_world(stage))

    def advance(self) -> None:
        """Make one gradient update if one is due, or else step the worlds, once any teacher or search is ready."""
        if self.learner.due:
            self.learner.learn()
        elif self.school and self.school.teacher and not self.school.teacher.is_ready:
            self.school.teacher.prepare()
        elif self.evaluator and (episodes := self._episodes_to_evaluate()):
            lesson = self.lesson, self.universe.stage(self.course.stage).difficulty
            self.evaluator.advance(lesson, self._revision, self.learner.policy, episodes, self.journal.steps)
        elif not (self._searcher and self._searcher.ponder(self._arena.world())):
            self._step_worlds()

    @property
    def is_self_play(self) -> bool:
        """Whether the agent plays both sides, so that training's episodes say nothing of its strength."""
        return self._searcher is not None and self._searcher.settings.self_play

    @property
    def point_due(self) -> bool:
        """Whether it is time to log metrics. Logging waits for any evaluation that is due."""
        return self.journal.point_due and not self._episodes_to_evaluate()

    @property
    def growth_due(self) -> bool:
        settings = self.learner.settings
        is_time = growth.is_time_to_grow(self.journal.steps, settings.worlds, settings.most_worlds)
        return is_time and not self._lacks_room and self.learner.is_between_rounds

    def grown(self) -> "Loop":
        """Return a loop with more worlds to replace this one, or this one if memory is short.

        Call it after `take_metrics`.
        """
        worlds = growth.FACTOR * self.learner.settings.worlds
        needed = self._setup.tuning.settings(self.lesson, worlds).memory_needed(self.lesson)
        try:
            torch.empty(needed, dtype=torch.uint8, device=self._setup.device)
            larger = Loop(self._setup, self.universe, self.course.stage, worlds)
            larger.restore(growth.multiplied(self.state(), larger.state()))
        except torch.OutOfMemoryError:
            self._lacks_room = True
            self._notices.append(f"There is no memory for {worlds:,} worlds, so training goes on with fewer.")
            return self
        if not self.journal.is_settled:
            larger.journal.unsettle()
        return larger

    def score(self) -> float | None:
        """Return the mean return that checkpoints are ranked by: from evaluation, or else from recent episodes."""
        if self.evaluator and (self.learner.settings.evaluation_episodes or self.is_self_play):
            return self.evaluator.score if self.evaluator.steps == self.journal.steps else None
        recent = self.journal.log.summary()
        return recent.mean_return if recent and self.journal.is_settled else None

    def enter(self, universe: Universe, stage: int) -> None:
        """Switch to another version of the pack, or to another stage. Episodes continue if they fit the new rules."""
        lesson = at_stage(universe, stage)
        settings, world = self._setup.tuning.settings(lesson, self.learner.settings.worlds), self.world()
        self.universe, self.lesson = universe, lesson
        continues = world.change_rules(settings.as_played(lesson))
        if not continues:
            self.learner.interrupt(self._arena.observations)
            world = self._fresh_world(stage)
        self.learner.retune(settings)
        if self._searcher:
            self._searcher.turn_to(lesson)
        if self.evaluator:
            self.evaluator.abandon()
        self.journal.turn_to(lesson, episodes_continue=continues)
        if self.school:
            self.school.turn_to(lesson, universe.stage(stage).difficulty, is_new_stage=stage != self.course.stage)
        self.course.stages = universe.stages
        self.course.begin(stage, mid_episode=continues)
        earlier, self._novelty = self._novelty, self._novelty_for(settings)
        if earlier and self._novelty:
            self._novelty.take_over(earlier)
        self._occupy(world)

    def world(self) -> World:
        """Return the worlds on the host, after recording every step so far."""
        self._keep_books(flush=True)
        return self._arena.world()

    def catch_up(self) -> None:
        """Record every step so far, and wait for the device. Both count as training time."""
        began = time.perf_counter()
        self._keep_books(flush=True)
        self.journal.seconds += time.perf_counter() - began
        self.wait()

    def wait(self) -> None:
        """Wait for the work queued on the device, and count that as training time, which reading a tensor would not."""
        if self._setup.device.type != "cpu":
            began = time.perf_counter()
            torch.accelerator.current_stream(self._setup.device).synchronize()
            self.journal.seconds += time.perf_counter() - began

    def take_notices(self) -> list[str]:
        own, self._notices = self._notices, []
        parts = self.learner, self.school, self._novelty, self.evaluator, self._endless
        return own + [notice for part in parts if part is not None for notice in part.take_notices()]

    def non_finite(self) -> str | None:
        """Return the name of the first tensor that holds a NaN or an infinity, or None.

        The intrinsic reward is checked first, as it would spoil the learner's rewards.
        """
        return (self._novelty and self._novelty.non_finite()) or self.learner.non_finite()

    def curriculum(self) -> CurriculumStatus:
        return self.course.status(self._entropy(), self._evaluated())

    def stage_due(self) -> int:
        return self.course.verdict(self._entropy(), self._evaluated())

    def take_point(self) -> dict[str, float]:
        """Return the metrics of every part of the loop since the last call."""
        self._keep_books(flush=True)
        point = self.journal.take_point() | self.learner.take_metrics()
        if len(self.universe.stages) > 1:
            point["stage"] = self.course.stage
        if self.school:
            recent = self.journal.log.summary() if self.journal.is_settled else None
            self.school.pupil.review(recent.success_rate if recent else None)
        point |= self.evaluator.take_metrics() if self.evaluator else {}
        return point | (self._novelty.take_metrics() if self._novelty else {})

    def state(self) -> State:
        """Return everything that a checkpoint needs of the loop, as NumPy arrays and JSON values."""
        world = self.world().get_state()
        return {"world": world} | {name: to_arrays(part.state()) for name, part in self._parts().items()}

    def restore(self, state: State) -> None:
        """Load a saved state. Episodes that the world cannot reproduce end where they were, and are not counted."""
        world, lost = self._arena.world(), None
        try:
            world.set_state(state["world"])
        except NotRepeated as error:
            lost = error
        for name, part in self._parts().items():
            part.restore(to_tensors(state[name]))
        if lost:
            reached = state["world"].get("observations", world.observations)
            self.learner.interrupt(torch.tensor(reached, device=self._setup.device))
            self.journal.log.abandon_episodes()
            self._notices.append(f"{lost}. Training goes on with new episodes.")
        self._occupy(world)

    def _parts(self) -> State:
        parts = {
            "learner": self.learner,
            "stats": self.journal,
            "curriculum": self.course,
            "intrinsic": self._novelty,
            "evaluator": self.evaluator,
            "teacher": self.school and self.school.teacher,
        }
        return {name: part for name, part in parts.items() if part is not None}

    def _step_worlds(self) -> None:
        arena = self._arena
        if self.school:
            self.school.advise(arena.world())
        self.journal.steps += self.learner.settings.worlds
        if isinstance(arena, CudaArena):
            self.learner.run_step(self._step, arena, variant=self._novelty and self._novelty.measure.learns_next)
            self._keep_books()
        else:
            self._step(arena, after_stepping=self._keep_books)

    def _step(self, arena: Arena, after_stepping: Callable[[], None] = lambda: None) -> None:
        novelty, observations = self._novelty, arena.observations
        actions = self.learner.act(observations, arena.allowed)
        if novelty:
            novelty.measure.look(observations)
        result = arena.step(actions)
        after_stepping()
        reached, rewards = result.observations, result.rewards
        if novelty:
            rewards = novelty(actions, reached, result.factors, result.terminated).add_(rewards)
        transition = Transition(
            rewards=rewards,
            terminated=result.terminated,
            ended=result.ended,
            observations=reached,
            allowed=result.allowed,
            any_truncated=result.any_truncated,
            episodes=self.journal.episodes,
            chance=result.chance,
        )
        self.learner.observe(transition)
        arena.reset_ended()

    def _keep_books(self, *, flush: bool = False) -> None:
        for step in self._arena.take_steps(flush=flush):
            finished = self.journal.record(step.outcome)
            self.course.record(finished, self.lesson.full_length, self.lesson.success)
            self._endless.record(self.lesson, finished)
            if finished and self._novelty:
                self._novelty.note_episodes(finished.lengths)
            self.on_step(step)

    def _episodes_to_evaluate(self) -> int:
        is_due = self.evaluator and self.journal.point_due and self.evaluator.is_due(self.journal.steps)
        return self.learner.settings.evaluation_episodes if is_due else 0

    def _revision(self, readings: Mapping[str, float]) -> Iterator[Lesson]:
        """Yield the earlier stages for evaluation. They are slow to play, so only once all other milestones are met."""
        if self.course.status(self._entropy(), readings).waits_only_for("kept"):
            for stage in range(1, self.course.stage):
                yield lesson_of(self.universe, stage)

    def _evaluated(self) -> dict[str, float] | None:
        """Return the evaluator's results if the curriculum goes by them, or None if it goes by training's episodes."""
        settings = self.learner.settings
        follows = settings.stages_follow_evaluation or (self.universe.has_lessons and settings.evaluation_episodes)
        return self.evaluator.readings if self.evaluator and follows else None

    def _entropy(self) -> float | None:
        if len(self.universe.stages) == 1:
            return None
        self.wait()
        return self.learner.uncertainty()

    def _occupy(self, world: World) -> None:
        """Train in these worlds from now on, through the `TensorEnv` that suits the device."""
        world.difficulty[:] = self.universe.stage(self.course.stage).difficulty
        self.journal.judged = self.course.judged = playing_the_lesson(world)
        is_read_on_host = self.school or self._searcher
        device = self._setup.device
        on_gpu = None if is_read_on_host else cuda_arena(world, device)
        self._arena: Arena = on_gpu or (HostArena(world) if device.type == "cpu" else StagedArena(world, device))

    def _fresh_world(self, stage: int) -> World:
        seed, settings = self._setup.seed_for("world", self.journal.steps), self.learner.settings
        lesson = settings.as_played(self.lesson)
        return open_practice(lesson, self.universe, stage, settings.worlds, seed, self._setup.threads)

    def _novelty_for(self, settings: LearnerSettings) -> NoveltyReward | None:
        if self.lesson.intrinsic.strategy == "none":
            return None
        return NoveltyReward(self.lesson, settings, self._setup.seed_for("novelty"), self._setup.device)
