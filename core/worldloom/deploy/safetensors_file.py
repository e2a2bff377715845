"""Write and read a policy as a safetensors file: tensors under torch's names, and all else in the metadata."""

import json
import zlib
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from worldloom.agents import Policy
from worldloom.deploy.trained import FORMAT_KEY, Trained
from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors
from worldloom.migrations import FORMAT, migrate

_EXPORT_HINT = "`worldloom export RUN --safetensors FILE` makes one."


def safetensors_bytes(trained: Trained) -> bytes:
    # Tied weights share their memory, which the format does not allow.
    weights = {name: tensor.contiguous().clone() for name, tensor in trained.network.state_dict().items()}
    metadata = trained.metadata() | {"blueprint": trained.network.spec.model_dump_json()}
    return save(weights, metadata | {"crc32": _checksum(metadata, weights)})


def read_safetensors(file: Path) -> Policy:
    if not file.exists():
        raise WorldloomError(f"there is no file {file}")
    try:
        with wrap_io_errors(f"read {file}"), safe_open(file, "pt") as opened:
            metadata = opened.metadata() or {}
            _require_known_format(file, metadata)
            weights = {name: opened.get_tensor(name) for name in opened.offset_keys()}
        if metadata.pop("crc32") != _checksum(metadata, weights):
            raise ValueError("the checksum differs")
        state = {"blueprint": json.loads(metadata["blueprint"]), "weights": weights, "reward_scale": None}
        return Policy.from_state(migrate("policy", state, int(metadata[FORMAT_KEY])))
    except SafetensorError as error:
        raise WorldloomError(f"{file} is not a safetensors file, or is damaged. {_EXPORT_HINT}") from error
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise WorldloomError(f"{file} is damaged. Export the policy again.") from error


def _require_known_format(file: Path, metadata: dict[str, str]) -> None:
    if FORMAT_KEY not in metadata:
        raise WorldloomError(f"{file} is not a policy that Worldloom exported. {_EXPORT_HINT}")
    if (found := int(metadata[FORMAT_KEY])) > FORMAT:
        raise WorldloomError(
            f"{file} is in policy format {found}, and this Worldloom reads up to format {FORMAT}. "
            "Update Worldloom to open it."
        )


def _checksum(metadata: dict[str, str], weights: dict[str, torch.Tensor]) -> str:
    checksum = zlib.crc32(json.dumps(metadata, sort_keys=True).encode())
    for name in sorted(weights):
        array = weights[name].numpy()
        checksum = zlib.crc32(f"{name} {array.dtype.name} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.tobytes(), checksum)
    return str(checksum)
