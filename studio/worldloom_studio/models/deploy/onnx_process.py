"""Export a policy as ONNX from a subprocess, since importing onnx holds the GIL for over half a second."""

import sys
import tempfile
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from worldloom.deploy import Trained, export_policy, load_policy
from worldloom.errors import WorldloomError
from worldloom.runs.storage.versioned_json import write_export
from worldloom.universe import load, read_pack
from worldloom_studio.models.jobs.process import run_module


def export_onnx(trained: Trained, path: Path) -> Generator[None, None, None]:
    with tempfile.TemporaryDirectory() as temp_dir:
        weights, model = Path(temp_dir, "policy.safetensors"), Path(temp_dir, "policy.onnx")
        export_policy(trained, weights)
        trained.universe.source.write(pack := Path(temp_dir, "pack"))
        arguments = [
            str(part) for part in (weights, pack, trained.universe.name, trained.algorithm, trained.steps, model)
        ]
        for _ in run_module(__name__, arguments, f"{path.name} could not be exported", low_priority=True):
            yield
        write_export(path, model.read_bytes())


def _convert(weights: str, pack: str, name: str, algorithm: str, steps: str, model: str) -> None:
    try:
        universe = load(replace(read_pack(pack), name=name))
        export_policy(Trained(load_policy(weights).network, universe, algorithm, int(steps)), model)
    except WorldloomError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _convert(*sys.argv[1:])
