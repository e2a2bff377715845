import numpy as np
import pytest

from worldloom.runs import CheckpointSummary, Manifest, RunWriter
from worldloom.universe import load


@pytest.fixture
def start(tmp_path, write_pack):
    """Begin a run of the small pack, and return its writer."""
    writers = []

    def start(name="run", *changes, seed=7):
        universe = load(write_pack(), changes)
        manifest = Manifest(pack="pack", pack_hash=universe.hash, algorithm="ppo", seed=seed, threads=1, settings={})
        writers.append(RunWriter.create(tmp_path / "runs" / name, manifest, universe.source))
        return writers[-1]

    yield start
    for writer in writers:
        writer.close()


@pytest.fixture
def writer(start):
    return start("a run #1 %é")


@pytest.fixture
def save():
    """Save a checkpoint whose weights are its step."""

    def save(writer, steps, **summary):
        policy = {"weights": np.full(2, steps), "sizes": [3, 0.5]}
        writer.save_checkpoint(steps, CheckpointSummary(**summary), policy=policy, training={"replay": np.zeros(9)})

    return save
