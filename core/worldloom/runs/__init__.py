"""Read and write run folders. A run has one writer, any number of readers, and nothing in it that can run code."""

from worldloom.runs import compare
from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice, CheckpointSummary
from worldloom.runs.exports.csv_export import write_csv
from worldloom.runs.exports.tensorboard_export import write_tensorboard
from worldloom.runs.manage import fork, list_runs, rename, trash
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics.log import Curves, Mark
from worldloom.runs.recordings import RecordedEpisode, RecordingFilter
from worldloom.runs.run import Run, next_run_path
from worldloom.runs.storage.versioned_json import NewerFormat
from worldloom.runs.writer import RunWriter

__all__ = [
    "Checkpoint",
    "CheckpointChoice",
    "CheckpointSummary",
    "Curves",
    "Manifest",
    "Mark",
    "NewerFormat",
    "RecordedEpisode",
    "RecordingFilter",
    "Run",
    "RunWriter",
    "compare",
    "fork",
    "list_runs",
    "next_run_path",
    "rename",
    "trash",
    "write_csv",
    "write_tensorboard",
]
