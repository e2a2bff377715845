"""Open an episode of a run for inspection, by playing a checkpoint or replaying a recording."""

from collections.abc import Iterator
from dataclasses import dataclass

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment, played, recorded
from worldloom.runs import CheckpointChoice, Run
from worldloom.training import load_policy
from worldloom.universe import lesson_of


@dataclass(frozen=True)
class Showing:
    """A lazy iterator over an episode's moments, with the policy that is run on them."""

    policy: Policy
    steps: int
    """The number of steps that the policy had trained for."""
    moments: Iterator[Moment]


def from_checkpoint(run: Run, choice: CheckpointChoice = "newest", seed: int = 0, stage: int | None = None) -> Showing:
    """Play a checkpoint in the pack that it trained on: at the given stage, or else at full difficulty.

    Where the stages are different tasks, the default is the checkpoint's own stage.
    """
    checkpoint = run.checkpoint(choice)
    universe, policy = run.universe(checkpoint.played_in.pack_version), load_policy(run, checkpoint.steps)
    world, difficulty = lesson_of(universe, universe.stage_to_show(stage, checkpoint.played_in.stage))
    return Showing(policy, checkpoint.steps, played(world, policy, seed, difficulty))


def from_recording(run: Run, number: int, choice: CheckpointChoice | None = None) -> Showing:
    """Replay a recording with a checkpoint's policy: by default, the checkpoint that is nearest in training steps."""
    if choice is None:
        made_at = run.recording(number).record.steps
        choice = min((kept.steps for kept in run.checkpoints()), key=lambda steps: abs(steps - made_at), default=None)
    checkpoint = run.checkpoint("newest" if choice is None else choice)
    policy = load_policy(run, checkpoint.steps)
    return Showing(policy, checkpoint.steps, recorded(run, number, policy))
