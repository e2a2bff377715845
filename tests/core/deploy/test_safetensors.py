import numpy as np
import pytest
import torch
from safetensors.numpy import save

import worldloom
from worldloom import WorldloomError
from worldloom.deploy import export_policy


@pytest.mark.parametrize("kind", ["dueling", "continuous", "recurrent"])
def test_load_policy_builds_the_same_network_from_the_file_alone(scrambled, tmp_path, kind):
    trained = scrambled(kind)
    export_policy(trained, file := tmp_path / "policy.safetensors")

    network = worldloom.load_policy(file).network

    assert network.spec == trained.network.spec
    torch.testing.assert_close(network.state_dict(), trained.network.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "is damaged"),
        (lambda content: content.replace(b"gelu", b"relu"), "is damaged"),
        (lambda content: content[:-40], "not a safetensors file, or is damaged"),
        (lambda content: b"", "not a safetensors file"),
        (lambda content: save({"weights": np.zeros(3)}), "not a policy that Worldloom exported"),
        (lambda content: content.replace(b'"worldloom_policy":"2"', b'"worldloom_policy":"9"'), "Update Worldloom"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused(scrambled, tmp_path, spoil, message):
    export_policy(scrambled("feedforward"), file := tmp_path / "policy.safetensors")
    file.write_bytes(spoil(file.read_bytes()))

    with pytest.raises(WorldloomError, match=message):
        worldloom.load_policy(file)


def test_a_missing_file_and_a_checkpoint_of_a_file_are_explained(tmp_path):
    with pytest.raises(WorldloomError, match="there is no file"):
        worldloom.load_policy(tmp_path / "policy.safetensors")
    with pytest.raises(WorldloomError, match="no checkpoint to choose"):
        worldloom.load_policy(tmp_path / "policy.safetensors", "best")
