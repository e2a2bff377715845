"""A network together with where it comes from, which is what every format stores."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import worldloom
from worldloom.agents.networks import Network
from worldloom.migrations import FORMAT
from worldloom.runs import CheckpointChoice, Run
from worldloom.training import load_policy
from worldloom.universe import Universe

FORMAT_KEY = "worldloom_policy"


@dataclass(frozen=True)
class Trained:
    network: Network
    universe: Universe
    """The version of the pack that it last trained on."""
    algorithm: str
    steps: int

    @classmethod
    def of(cls, run: str | PathLike[str], checkpoint: CheckpointChoice = "newest") -> Self:
        opened = Run.open(run)
        chosen = opened.checkpoint(checkpoint)
        universe = opened.universe(chosen.played_in.pack_version)
        return cls(load_policy(opened, chosen.steps).network, universe, opened.algorithm, chosen.steps)

    def caveat(self, file: str | PathLike[str]) -> str:
        """A sentence on what a file of that name lacks, if anything."""
        if self.network.blueprint.search is None or Path(file).suffix.lower() == ".safetensors":
            return ""
        return "It holds the network without its search; `worldloom eval --simulations 0` scores that."

    def metadata(self) -> dict[str, str]:
        """ONNX and safetensors both store only text, so lists are JSON."""
        return {
            FORMAT_KEY: str(FORMAT),
            "worldloom_version": worldloom.__version__,
            "pack": self.universe.name.encode(errors="replace").decode(),  # A folder's name need not be Unicode.
            "pack_hash": self.universe.hash,
            "algorithm": self.algorithm,
            "steps": str(self.steps),
            "input_names": json.dumps(self.universe.observation.names),
            "action_names": json.dumps(self.universe.action_names),
            "action_kind": "continuous" if self.network.gaussian_head else "discrete",
        }
