"""Export a policy as ONNX from a subprocess, since importing onnx holds the GIL for over half a second."""

import tempfile
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from worldloom.deploy import Trained, export_policy, load_policy
from worldloom.errors import WorldloomError
from worldloom.ownership import write_export
from worldloom.processes import ChildProcess
from worldloom.universe import load, read_pack

_POLL_SECONDS = 0.05


def export_onnx(trained: Trained, path: Path) -> Generator[None, None, None]:
    with tempfile.TemporaryDirectory() as temp_dir:
        weights, model = Path(temp_dir, "policy.safetensors"), Path(temp_dir, "policy.onnx")
        export_policy(trained, weights)
        trained.universe.source.write(pack := Path(temp_dir, "pack"))
        arguments = str(weights), str(pack), trained.universe.name, trained.algorithm, trained.steps, str(model)
        with ChildProcess(f"{__name__}:_convert", low_priority=True) as process:
            try:
                yield from process.call(*arguments, poll_seconds=_POLL_SECONDS)
            except WorldloomError as error:
                raise WorldloomError(f"{path.name} could not be exported: {error}") from None
        write_export(path, model.read_bytes())


def _convert(weights: str, pack: str, name: str, algorithm: str, steps: int, model: str) -> None:
    universe = load(replace(read_pack(pack), name=name))
    export_policy(Trained(load_policy(weights).network, universe, algorithm, steps), model)
