"""The input of every exporter: a trained network with its provenance."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import worldloom
from worldloom.agents.networks.network import Network
from worldloom.migrations import FORMAT
from worldloom.runs import CheckpointChoice, Run
from worldloom.training import load_policy
from worldloom.universe import Universe

FORMAT_KEY = "worldloom_policy"


@dataclass(frozen=True)
class Trained:
    """A trained network, with the universe, algorithm and number of steps that produced it."""

    network: Network
    universe: Universe
    """The version of the pack that the network last trained on."""
    algorithm: str
    steps: int

    @classmethod
    def of(cls, run: str | PathLike[str], checkpoint: CheckpointChoice = "newest") -> Self:
        """Load the network of one of a run's checkpoints."""
        opened = Run.open(run)
        chosen = opened.checkpoint(checkpoint)
        universe = opened.universe(chosen.default_pack_and_stage.pack_version)
        return cls(load_policy(opened, chosen.steps).network, universe, opened.algorithm, chosen.steps)

    def caveat(self, file: str | PathLike[str]) -> str:
        """Return a warning if this file's format would leave out the policy's search; otherwise an empty string."""
        if self.network.spec.search is None or Path(file).suffix.lower() == ".safetensors":
            return ""
        return "It holds the network without its search; `worldloom eval --simulations 0` scores that."

    def metadata(self) -> dict[str, str]:
        """Return the metadata of an exported file. ONNX and safetensors store only text, so lists are JSON."""
        return {
            FORMAT_KEY: str(FORMAT),
            "worldloom_version": worldloom.__version__,
            "pack": self.universe.name.encode(errors="replace").decode(),  # A folder's name need not be Unicode.
            "pack_hash": self.universe.hash,
            "algorithm": self.algorithm,
            "steps": str(self.steps),
            "input_names": json.dumps(self.universe.observation.names),
            "action_names": json.dumps(self.universe.action_names),
            "action_kind": self.universe.action_spec.form,
            "action_choices": json.dumps([(choice.name, choice.size) for choice in self.universe.action_spec.choices]),
        }
