"""Where in a run an episode comes from: a checkpoint's play, or a recording."""

from collections.abc import Iterator
from dataclasses import dataclass

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment, played, recorded
from worldloom.runs import CheckpointChoice, Run
from worldloom.training import load_policy
from worldloom.universe import lesson_of


@dataclass(frozen=True)
class Showing:
    """An episode that is yet to be played out, and the weights that look at it."""

    policy: Policy
    steps: int
    """How long those weights had trained."""
    moments: Iterator[Moment]


def from_checkpoint(run: Run, choice: CheckpointChoice = "newest", seed: int = 0, stage: int | None = None) -> Showing:
    """Under the pack that the checkpoint trained on: at one of its stages, or else at full difficulty.

    Where the stages are different lessons, the default is the checkpoint's own.
    """
    checkpoint = run.checkpoint(choice)
    universe, policy = run.universe(checkpoint.played_in.pack_version), load_policy(run, checkpoint.steps)
    world, difficulty = lesson_of(universe, universe.stage_to_show(stage, checkpoint.played_in.stage))
    return Showing(policy, checkpoint.steps, played(world, policy, seed, difficulty))


def from_recording(run: Run, number: int, choice: CheckpointChoice | None = None) -> Showing:
    """By default it is seen through the checkpoint that is nearest in time."""
    if choice is None:
        made_at = run.recording(number).record.steps
        choice = min((kept.steps for kept in run.checkpoints()), key=lambda steps: abs(steps - made_at), default=None)
    checkpoint = run.checkpoint("newest" if choice is None else choice)
    policy = load_policy(run, checkpoint.steps)
    return Showing(policy, checkpoint.steps, recorded(run, number, policy))
