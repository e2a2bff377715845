"""The training loop: step the worlds, update the learner, evaluate and follow the curriculum. It touches no file."""

import time
from collections.abc import Callable, Iterator, Mapping

import torch

from worldloom.agents import Transition
from worldloom.agents.config import LearnerSettings
from worldloom.agents.intrinsic import ExplorationBonus
from worldloom.agents.state import State, to_arrays, to_tensors
from worldloom.notices import Notifier
from worldloom.training.curriculum import CurriculumState, CurriculumStatus
from worldloom.training.devices import world_growth
from worldloom.training.endless_episodes import EndlessEpisodeMonitor
from worldloom.training.envs.cuda_support import make_cuda_env
from worldloom.training.envs.host_to_device_env import HostToDeviceEnv
from worldloom.training.envs.task_mix import open_task_mix, scored_world_count
from worldloom.training.envs.tensor_env import CpuTensorEnv, HostStep, TensorEnv
from worldloom.training.periodic_evaluation import Evaluator, StageConfig
from worldloom.training.stats import TrainingStats
from worldloom.training.trainer_setup import TrainerSetup
from worldloom.universe import Universe, at_stage, universe_and_difficulty
from worldloom.worlds import World
from worldloom.worlds.traces import ReplayMismatch


class TrainingLoop(Notifier):
    """Everything that a run holds in memory while it trains. Each `advance` does one small piece of work."""

    def __init__(self, setup: TrainerSetup, universe: Universe, stage: int = 1, worlds: int | None = None) -> None:
        """`worlds` defaults to the number that the run begins with."""
        self._setup = setup
        self.universe = universe
        self.stage_universe = at_stage(universe, stage)
        """The universe with the present stage's overrides applied."""
        self.on_step: Callable[[HostStep], object] = lambda step: None
        self._endless_monitor = EndlessEpisodeMonitor()
        settings = setup.hyperparameters.settings(self.stage_universe, worlds)
        self.learner = setup.new_learner(self.stage_universe, settings)
        self.learner.set_stage(self.stage_universe, difficulty=universe.stage(stage).difficulty, is_new=True)
        self.growth_factor = (
            max(1, settings.worlds // setup.hyperparameters.settings(self.stage_universe).worlds) if worlds else 1
        )
        """The number of worlds, as a multiple of the number that the run began with."""
        self._is_out_of_memory = False
        log_interval = self.learner.log_interval * min(self.growth_factor, world_growth.GROWTH_FACTOR)
        self.stats = TrainingStats(self.stage_universe, settings.worlds, log_interval)
        self.evaluator: Evaluator | None = None
        if settings.has_evaluator:
            self.evaluator = Evaluator(settings.worlds, setup.seed_for("evaluator"), timed=setup.device.type != "cpu")
        self.curriculum = CurriculumState(universe.stages, settings.worlds, stage)
        self._intrinsic = self._make_intrinsic(settings)
        self._set_world(self._open_world(stage))

    def advance(self) -> None:
        """Make one gradient update if one is due, or else step the worlds, once the learner has prepared for that."""
        if self.learner.due:
            self.learner.learn()
        elif self.evaluator and (episodes := self._episodes_to_evaluate()):
            stage_config = self.stage_universe, self.universe.stage(self.curriculum.stage).difficulty
            self.evaluator.advance(stage_config, self._earlier_stages, self.learner.policy, episodes, self.stats.steps)
        elif not (self.learner.reads_worlds and self.learner.prepare_step(self._env.world())):
            self._step_worlds()

    @property
    def log_due(self) -> bool:
        """Whether it is time to log metrics. Logging waits for any evaluation that is due."""
        return self.stats.log_due and not self._episodes_to_evaluate()

    @property
    def growth_due(self) -> bool:
        settings = self.learner.settings
        is_time = world_growth.is_time_to_grow(self.stats.steps, settings.worlds, settings.max_worlds)
        return is_time and not self._is_out_of_memory and self.learner.is_between_rollouts

    def with_more_worlds(self) -> "TrainingLoop":
        """Return a loop with more worlds to replace this one, or this one if memory is short.

        Call it after `take_metrics`.
        """
        worlds = world_growth.GROWTH_FACTOR * self.learner.settings.worlds
        bytes_needed = self._setup.hyperparameters.settings(self.stage_universe, worlds).memory_needed(
            self.stage_universe
        )
        try:
            torch.empty(bytes_needed, dtype=torch.uint8, device=self._setup.device)
            larger = TrainingLoop(self._setup, self.universe, self.curriculum.stage, worlds)
            larger.restore(world_growth.grow_state(self.state(), larger.state()))
        except torch.OutOfMemoryError:
            self._is_out_of_memory = True
            self.notify(f"There is no memory for {worlds:,} worlds, so training goes on with fewer.")
            return self
        if not self.stats.is_settled:
            larger.stats.mark_window_stale()
        return larger

    def score(self) -> float | None:
        """Return the mean return that checkpoints are ranked by: from evaluation, or else from recent episodes."""
        if self.evaluator and (self.learner.settings.evaluation_episodes or self.learner.is_self_play):
            return self.evaluator.score if self.evaluator.steps == self.stats.steps else None
        recent = self.stats.episode_log.summary()
        return recent.mean_return if recent and self.stats.is_settled else None

    def switch_to(self, universe: Universe, stage: int) -> None:
        """Switch to another version of the pack, or to another stage. Episodes continue if they fit the new rules."""
        stage_universe = at_stage(universe, stage)
        settings, world = (
            self._setup.hyperparameters.settings(stage_universe, self.learner.settings.worlds),
            self.world(),
        )
        self.universe, self.stage_universe = universe, stage_universe
        continues = world.change_rules(settings.training_universe(stage_universe))
        if not continues:
            self.learner.truncate_episodes(self._env.observations)
            world = self._open_world(stage)
        self.learner.apply_settings(settings)
        is_new = stage != self.curriculum.stage
        self.learner.set_stage(stage_universe, difficulty=universe.stage(stage).difficulty, is_new=is_new)
        if self.evaluator:
            self.evaluator.reset()
        self.stats.set_universe(stage_universe, episodes_continue=continues)
        self.curriculum.stages = universe.stages
        self.curriculum.start_stage(stage, mid_episode=continues)
        earlier, self._intrinsic = self._intrinsic, self._make_intrinsic(settings)
        if earlier and self._intrinsic:
            self._intrinsic.copy_from(earlier)
        self._set_world(world)

    def world(self) -> World:
        """Return the worlds on the host, after recording every step so far."""
        self._record_steps(flush=True)
        return self._env.world()

    def flush(self) -> None:
        """Record every step so far, and wait for the device. Both count as training time."""
        started = time.perf_counter()
        self._record_steps(flush=True)
        self.stats.seconds += time.perf_counter() - started
        self.synchronize()

    def synchronize(self) -> None:
        """Wait for the work queued on the device, and count that as training time, which reading a tensor would not."""
        if self._setup.device.type != "cpu":
            started = time.perf_counter()
            torch.accelerator.current_stream(self._setup.device).synchronize()
            self.stats.seconds += time.perf_counter() - started

    def take_notices(self) -> list[str]:
        parts = self.learner, self._intrinsic, self.evaluator, self._endless_monitor
        return super().take_notices() + [notice for part in parts if part is not None for notice in part.take_notices()]

    def find_non_finite(self) -> str | None:
        """Return the name of the first tensor that holds a NaN or an infinity, or None.

        The intrinsic reward is checked first, as it would spoil the learner's rewards.
        """
        return (self._intrinsic and self._intrinsic.non_finite()) or self.learner.non_finite()

    def curriculum_status(self) -> CurriculumStatus:
        return self.curriculum.status(self._entropy(), self._evaluation_results())

    def next_stage(self) -> int:
        return self.curriculum.next_stage(self._entropy(), self._evaluation_results())

    def take_metrics(self) -> dict[str, float]:
        """Return the metrics of every part of the loop since the last call."""
        self._record_steps(flush=True)
        metrics = self.stats.take_metrics() | self.learner.take_metrics()
        if len(self.universe.stages) > 1:
            metrics["stage"] = self.curriculum.stage
        recent = self.stats.episode_log.summary() if self.stats.is_settled else None
        self.learner.after_log(recent.success_rate if recent else None)
        metrics |= self.evaluator.take_metrics() if self.evaluator else {}
        return metrics | (self._intrinsic.take_metrics() if self._intrinsic else {})

    def state(self) -> State:
        """Return everything that a checkpoint needs of the loop, as NumPy arrays and JSON values."""
        world = self.world().get_state()
        return {"world": world} | {name: to_arrays(part.state()) for name, part in self._stateful_parts().items()}

    def restore(self, state: State) -> None:
        """Load a saved state. Episodes that the world cannot reproduce end where they were, and are not counted."""
        world, restore_error = self._env.world(), None
        try:
            world.set_state(state["world"])
        except ReplayMismatch as error:
            restore_error = error
        for name, part in self._stateful_parts().items():
            part.restore(to_tensors(state[name]))
        if restore_error:
            next_observations = state["world"].get("observations", world.observations)
            self.learner.truncate_episodes(torch.tensor(next_observations, device=self._setup.device))
            self.stats.episode_log.abandon_episodes()
            self.notify(f"{restore_error}. Training goes on with new episodes.")
        self._set_world(world)

    def _stateful_parts(self) -> State:
        parts = {
            "learner": self.learner,
            "stats": self.stats,
            "curriculum": self.curriculum,
            "intrinsic": self._intrinsic,
            "evaluator": self.evaluator,
        }
        return {name: part for name, part in parts.items() if part is not None}

    def _step_worlds(self) -> None:
        env = self._env
        self.stats.steps += self.learner.settings.worlds
        if env.capturable:
            self.learner.run_step(self._step, env, variant=self._intrinsic and self._intrinsic.model.updates_next_call)
            self._record_steps()
        else:
            self._step(env)

    def _step(self, env: TensorEnv) -> None:
        intrinsic, observations = self._intrinsic, env.observations
        actions = self.learner.act(observations, env.action_mask)
        if intrinsic:
            intrinsic.model.before_step(observations)
        result = env.step(actions)
        if not env.capturable:  # Such an environment's record of the step is valid only until the reset.
            self._record_steps()
        next_observations, rewards = result.observations, result.rewards
        if intrinsic:
            rewards = intrinsic(actions, next_observations, result.factors, result.terminated).add_(rewards)
        transition = Transition(
            rewards=rewards,
            terminated=result.terminated,
            ended=result.ended,
            observations=next_observations,
            allowed=result.action_mask,
            any_truncated=result.any_truncated,
            episodes=self.stats.episodes,
            chance=result.chance,
        )
        self.learner.observe(transition)
        env.reset_ended()

    def _record_steps(self, *, flush: bool = False) -> None:
        for step in self._env.take_steps(flush=flush):
            finished = self.stats.record(step.outcome)
            self.curriculum.record(finished, self.stage_universe.full_length, self.stage_universe.success)
            self._endless_monitor.record(self.stage_universe, finished)
            if finished and self._intrinsic:
                self._intrinsic.record_episodes(finished.lengths)
            self.on_step(step)

    def _episodes_to_evaluate(self) -> int:
        is_due = self.evaluator and self.stats.log_due and self.evaluator.is_due(self.stats.steps)
        return self.learner.settings.evaluation_episodes if is_due else 0

    def _earlier_stages(self, results: Mapping[str, float]) -> Iterator[StageConfig]:
        """Yield the earlier stages for evaluation. They are slow to play, so only once all other milestones are met."""
        if self.curriculum.status(self._entropy(), results).waits_only_for("kept"):
            for stage in range(1, self.curriculum.stage):
                yield universe_and_difficulty(self.universe, stage)

    def _evaluation_results(self) -> dict[str, float] | None:
        """Return the evaluator's results if the curriculum goes by them, or None if it goes by training's episodes."""
        settings = self.learner.settings
        uses_evaluation = settings.stages_follow_evaluation or (
            self.universe.has_lessons and settings.evaluation_episodes
        )
        return self.evaluator.results if self.evaluator and uses_evaluation else None

    def _entropy(self) -> float | None:
        if len(self.universe.stages) == 1:
            return None
        self.synchronize()
        return self.learner.uncertainty()

    def _set_world(self, world: World) -> None:
        """Train in these worlds from now on, through the `TensorEnv` that suits the device."""
        world.difficulty[:] = self.universe.stage(self.curriculum.stage).difficulty
        self.stats.scored_worlds = self.curriculum.scored_worlds = scored_world_count(world)
        device = self._setup.device
        on_gpu = None if self.learner.reads_worlds else make_cuda_env(world, device)
        self._env: TensorEnv = on_gpu or (
            CpuTensorEnv(world) if device.type == "cpu" else HostToDeviceEnv(world, device)
        )

    def _open_world(self, stage: int) -> World:
        seed, settings = self._setup.seed_for("world", self.stats.steps), self.learner.settings
        stage_universe = settings.training_universe(self.stage_universe)
        return open_task_mix(stage_universe, self.universe, stage, settings.worlds, seed, self._setup.threads)

    def _make_intrinsic(self, settings: LearnerSettings) -> ExplorationBonus | None:
        if self.stage_universe.intrinsic.strategy == "none":
            return None
        return ExplorationBonus(self.stage_universe, settings, self._setup.seed_for("novelty"), self._setup.device)
