"""Export a policy in the format that a file's suffix names, and load a policy from a run or a file."""

from collections.abc import Callable
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from worldloom import training
from worldloom.agents import Policy
from worldloom.deploy.c_source import c_source
from worldloom.deploy.safetensors_file import read_safetensors, safetensors_bytes
from worldloom.deploy.trained import Trained
from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors
from worldloom.ownership import write_export
from worldloom.runs import CheckpointChoice


def onnx_bytes(trained: Trained) -> bytes:
    """Return the serialised ONNX model, after checking that it acts as the network does."""
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise WorldloomError('ONNX export needs onnx and onnxruntime: pip install "worldloom[onnx]"')
    from worldloom.deploy import onnx_check, onnx_graph

    model = onnx_graph.onnx_model(trained).SerializeToString()
    onnx_check.check_onnx_model(model, trained)
    return model


_SERIALISERS: dict[str, Callable[[Trained], bytes]] = {
    ".onnx": onnx_bytes,
    ".safetensors": safetensors_bytes,
    ".c": lambda trained: c_source(trained).encode("ascii"),
}
SUFFIXES = tuple(_SERIALISERS)


def export_policy(trained: Trained, path: str | PathLike[str]) -> None:
    """Write a policy to a .onnx, .safetensors or .c file, atomically: a failure leaves any old file intact."""
    file = Path(path).expanduser()
    if file.suffix.lower() not in _SERIALISERS:
        raise WorldloomError(f"the name of a policy's file must end in .onnx, .safetensors or .c, and {file} does not")
    write_export(file, _SERIALISERS[file.suffix.lower()](trained))


def load_policy(run: str | PathLike[str], checkpoint: CheckpointChoice = "newest") -> Policy:
    """Load the policy of a run's newest checkpoint, its best one, or the one saved at a given step.

    `run` may also be an exported safetensors file.
    """
    path = Path(run).expanduser()
    with wrap_io_errors(f"open {path}"):
        is_file = path.is_file() or (path.suffix == ".safetensors" and not path.exists())
    if not is_file:
        return training.load_policy(run, checkpoint)
    if checkpoint != "newest":
        raise WorldloomError(f"{path} holds one policy, so there is no checkpoint to choose")
    return read_safetensors(path)
