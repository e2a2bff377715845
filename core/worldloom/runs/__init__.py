"""Read and write run folders. A run has one writer, any number of readers, and nothing in it that can run code."""

from worldloom.runs import compare
from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice, Standing
from worldloom.runs.event_files import write_tensorboard
from worldloom.runs.managing import fork, list_runs, rename, trash
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import Curves, Mark
from worldloom.runs.recordings import RecordedEpisode, RecordingFilter
from worldloom.runs.records import NewerFormat
from worldloom.runs.run import Run, fresh_run_path
from worldloom.runs.table import write_csv
from worldloom.runs.writer import RunWriter

__all__ = [
    "Checkpoint",
    "CheckpointChoice",
    "Curves",
    "Manifest",
    "Mark",
    "NewerFormat",
    "RecordedEpisode",
    "RecordingFilter",
    "Run",
    "RunWriter",
    "Standing",
    "compare",
    "fork",
    "fresh_run_path",
    "list_runs",
    "rename",
    "trash",
    "write_csv",
    "write_tensorboard",
]
