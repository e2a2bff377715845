"""The run folder: one writer, any number of readers, and nothing in it that can run code."""

from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice, Standing
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import Curves, Mark
from worldloom.runs.records import NewerFormat
from worldloom.runs.run import Run, fresh_run_path
from worldloom.runs.writer import RunWriter

__all__ = [
    "Checkpoint",
    "CheckpointChoice",
    "Curves",
    "Manifest",
    "Mark",
    "NewerFormat",
    "Run",
    "RunWriter",
    "Standing",
    "fresh_run_path",
]
