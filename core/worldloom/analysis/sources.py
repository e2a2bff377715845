"""Open an episode of a run for inspection, by playing a checkpoint or replaying a recording."""

from collections.abc import Iterator
from dataclasses import dataclass

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment, play_moments, replay_moments
from worldloom.runs import CheckpointChoice, Run
from worldloom.training import load_policy
from worldloom.universe import universe_and_difficulty


@dataclass(frozen=True)
class EpisodeStream:
    """A lazy iterator over an episode's moments, with the policy that is run on them."""

    policy: Policy
    steps: int
    """The number of steps that the policy had trained for."""
    moments: Iterator[Moment]


def from_checkpoint(
    run: Run, choice: CheckpointChoice = "newest", seed: int = 0, stage: int | None = None
) -> EpisodeStream:
    """Play a checkpoint in the pack that it trained on: at the given stage, or else at full difficulty.

    Where the stages are different tasks, the default is the checkpoint's own stage.
    """
    checkpoint = run.checkpoint(choice)
    universe, policy = run.universe(checkpoint.default_pack_and_stage.pack_version), load_policy(run, checkpoint.steps)
    stage_universe, difficulty = universe_and_difficulty(
        universe, universe.stage_to_show(stage, checkpoint.default_pack_and_stage.stage)
    )
    return EpisodeStream(policy, checkpoint.steps, play_moments(stage_universe, policy, seed, difficulty))


def from_recording(run: Run, number: int, choice: CheckpointChoice | None = None) -> EpisodeStream:
    """Replay a recording with a checkpoint's policy: by default, the checkpoint that is nearest in training steps."""
    if choice is None:
        recorded_at = run.recording(number).record.steps
        choice = min(
            (each.steps for each in run.checkpoints()), key=lambda steps: abs(steps - recorded_at), default=None
        )
    checkpoint = run.checkpoint("newest" if choice is None else choice)
    policy = load_policy(run, checkpoint.steps)
    return EpisodeStream(policy, checkpoint.steps, replay_moments(run, number, policy))
