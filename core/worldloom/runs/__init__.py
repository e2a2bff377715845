"""The run folder: one writer, any number of readers, and nothing in it that can run code."""

from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import Curves
from worldloom.runs.run import Run, fresh_run_path
from worldloom.runs.writer import RunWriter

__all__ = ["Checkpoint", "CheckpointChoice", "Curves", "Manifest", "Run", "RunWriter", "fresh_run_path"]
