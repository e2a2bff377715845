import json

import numpy as np
import pytest

from worldloom import WorldloomError
from worldloom.agents import Policy
from worldloom.deploy import export, export_policy

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def exported(trained, folder):
    export_policy(trained, file := folder / "policy.onnx")
    assert list(folder.glob("policy*")) == [file]
    onnx.checker.check_model(file, full_check=True)
    return onnxruntime.InferenceSession(file)


@pytest.mark.parametrize("kind", ["feedforward", "dueling", "structured", "continuous", "choices", "residual"])
def test_a_model_takes_the_policys_actions_from_raw_observations(scrambled, situations, tmp_path, kind):
    trained = scrambled(kind)
    observations, masks = situations(trained.universe)

    (actions,) = exported(trained, tmp_path).run(None, {"observation": observations, "action_mask": masks})

    expected = Policy(trained.network).act(observations, masks)
    assert (actions.dtype, actions.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(actions, expected, atol=1e-4)
    assert len(np.unique(actions)) > 2


@pytest.mark.parametrize("kind", ["recurrent", "recurrent in three dimensions"])
def test_a_recurrent_model_hands_its_memory_back_to_the_caller(scrambled, situations, tmp_path, kind):
    trained = scrambled(kind)
    session, policy = exported(trained, tmp_path), Policy(trained.network)
    memory = np.zeros([5, *session.get_inputs()[2].shape[1:]], np.float32)
    assert any(group.image for group in trained.network.spec.input_groups)

    for _ in range(3):
        observations, masks = situations(trained.universe, 5)
        feed = {"observation": observations, "action_mask": masks, "memory": memory}
        actions, memory = session.run(["action", "next_memory"], feed)

        assert actions.tolist() == policy.act(observations, masks).tolist()
        np.testing.assert_allclose(memory, policy.memory, atol=1e-3)


def test_the_metadata_names_the_inputs_the_actions_and_the_pack(scrambled, tmp_path):
    trained = scrambled("feedforward")

    metadata = exported(trained, tmp_path).get_modelmeta().custom_metadata_map

    assert json.loads(metadata["input_names"]) == list(trained.universe.observation.names)
    assert json.loads(metadata["action_names"]) == list(trained.universe.action_names)
    assert (metadata["pack"], metadata["pack_hash"], metadata["steps"]) == ("village", trained.universe.hash, "1234")


def test_scores_that_differ_only_by_rounding_pass_the_check(scrambled, tmp_path):
    trained = scrambled("feedforward")
    head = trained.network.head
    head.weight.copy_(head.weight[0] + 1e-7 * head.weight)
    head.bias.fill_(3)

    assert exported(trained, tmp_path).get_outputs()[0].name == "action"


@pytest.mark.parametrize("kind", ["feedforward", "continuous", "recurrent"])
def test_a_model_that_acts_otherwise_is_not_written(scrambled, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("worldloom.deploy.onnx_graph.INPUT_CLIP", 0.1)
    (earlier := tmp_path / "policy.onnx").write_text("earlier")

    with pytest.raises(WorldloomError, match="does not act as the policy does"):
        export_policy(scrambled(kind), earlier)

    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_without_the_extra_it_says_what_to_install(scrambled, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "find_spec", lambda name: None)

    with pytest.raises(WorldloomError, match=r"worldloom\[onnx\]"):
        export_policy(scrambled("feedforward"), tmp_path / "policy.onnx")
