"""A policy takes the observation as its Gymnasium environment gives it, in every form that the policy can have."""

import ctypes
import shutil
import subprocess

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector.utils import concatenate, create_empty_array

import worldloom
from quirky_environments import quirky
from toy_environments import OBSERVATIONS, toy
from worldloom import WorldloomError
from worldloom.agents import Policy
from worldloom.agents.networks.network import Network
from worldloom.deploy import Trained, export_policy
from worldloom.runs.storage.state_io import read_tree, write_tree
from worldloom.universe import load
from worldloom.universe.schema.brain import Architecture

SMALL = Architecture(feedforward={"hidden_layers": [16]})
FLAT = {
    "colour": lambda image: image.transpose(2, 0, 1).ravel() / 255,
    "planes": lambda image: image.ravel() / 255,
    "grey": lambda image: image.ravel() / 255,
    "matrix": np.ravel,
    "offset": lambda value: np.eye(3)[value + 1],
    "mixed": lambda whole: [*np.eye(3)[whole["compass"] - 1], *FLAT["colour"](whole["view"]), *whole["weight"]],
}


class Case:
    """A policy whose continuous actions depend on every input, and what it does for some observations."""

    def __init__(self, sees, does="matrix", *, dark=False):
        universe, self.space = load(*toy(sees, does)), OBSERVATIONS[sees]
        network = Network.untrained(universe, SMALL, torch.Generator().manual_seed(0), critic=True)
        network.requires_grad_(False).head.weight.mul_(50)
        self.trained, self.policy = Trained(network, universe, "ppo", 1), Policy(network)
        self.space.seed(0)
        self.own = [self.space.sample() for _ in range(5)]
        if dark:
            self.own = [image % 2 for image in self.own]
        self.stacked = concatenate(self.space, self.own, create_empty_array(self.space, 5))
        self.flat = np.float32([FLAT[sees](one) for one in self.own])
        if dark:
            network.normaliser.update(torch.tensor(self.flat))
        self.flattened = np.float32([gymnasium.spaces.flatten(self.space, one) for one in self.own])
        members = [one.values() if isinstance(one, dict) else [one] for one in self.own]
        self.values = np.float32([np.concatenate([np.ravel(part) for part in parts]) for parts in members])
        self.actions = pytest.approx(
            network.action_head.to_world(network(network.preprocess(torch.tensor(self.flat)))[0][:, :4]), abs=1e-4
        )


@pytest.fixture(params=[*FLAT, "zeros and ones"])
def case(request):
    return Case(request.param) if request.param in FLAT else Case("colour", dark=True)


def test_a_loaded_policy_takes_every_form(case, tmp_path):
    export_policy(case.trained, tmp_path / "policy.safetensors")
    policy = worldloom.load_policy(tmp_path / "policy.safetensors")
    for batch in (case.flat, case.flattened, case.own, case.stacked):
        assert policy.act(batch) == case.actions
    assert np.array([policy.act(one) for one in case.own]) == case.actions


def test_an_onnx_model_is_valid_and_takes_every_form(case):
    import onnx

    from worldloom.deploy.onnx_check import open_session
    from worldloom.deploy.onnx_graph import onnx_model

    onnx.checker.check_model(model := onnx_model(case.trained), full_check=True)
    session = open_session(model.SerializeToString())

    def act(batch):
        return session.run(None, {"observation": batch, "action_mask": np.ones((5, 4), bool)})[0]

    for batch in (case.flat, case.flattened, case.values):
        assert act(batch) == case.actions
    with pytest.raises(Exception, match=r"Reshape|invalid dimensions"):
        act(case.flat.repeat(2, 1))


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_a_c_file_takes_every_form(case, tmp_path):
    export_policy(case.trained, tmp_path / "policy.c")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "policy.c", "-o", "policy.so", "-lm"], cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "policy.so"))

    def through(function, batch, width):
        results = np.zeros((len(batch), width), np.float32)
        for given, result in zip(batch, results, strict=True):
            function(given.ctypes, result.ctypes)
        return results

    for batch in (case.flat, case.flattened):
        assert through(library.policy_act, batch, 4) == case.actions
    if hasattr(library, "policy_encode"):
        values = case.values.astype(np.uint8 if case.space.dtype == np.uint8 else np.float32)
        assert through(library.policy_encode, values, case.flat.shape[1]) == pytest.approx(case.flat)


def test_a_dark_image_is_still_the_environments_own():
    case = Case("colour")
    dark = case.stacked % 2
    expected = case.policy.act(np.float32([FLAT["colour"](image) for image in dark]))
    for batch in (dark, np.float32(dark), dark.reshape(5, -1)):
        assert case.policy.act(batch) == pytest.approx(expected, abs=1e-5)


def test_a_rare_white_pixel_is_not_taken_for_a_byte():
    network = Case("colour").trained.network
    images = torch.zeros(1000, 72)
    images[0, 0] = 1
    network.normaliser.update(images)
    assert network.pixel_limit() == 1


def test_an_image_in_another_layout_is_refused():
    case = Case("colour")
    with pytest.raises(WorldloomError, match=r"\(3, 4, 6\), but its space has \(4, 6, 3\)"):
        case.policy.act(case.stacked.transpose(0, 3, 1, 2))


def test_a_checkpoint_of_format_1_learns_its_members_from_its_run(tmp_path):
    pack, overrides = toy("colour", "offset", "gym.lifespan=5")
    run = worldloom.train(pack, tmp_path, overrides=overrides, steps=1)
    tree = read_tree(file := run.checkpoint().path / "policy.safetensors")
    del tree["blueprint"]["observation_members"], tree["blueprint"]["scales_tiny_inputs"]
    write_tree(file, tree)
    record = file.with_name("checkpoint.json")
    record.write_text(record.read_text().replace('"format": 2', '"format": 1'))
    assert worldloom.load_policy(run).act(OBSERVATIONS["colour"].sample()) in range(3)


def test_a_policy_obeys_the_mask_in_its_observation():
    universe = load(*quirky("Masked", "observation"))
    policy = Policy(Network.untrained(universe, SMALL, torch.Generator(), critic=True).requires_grad_(False))
    assert policy.act({"action_mask": np.eye(4, dtype=np.int8), "number": np.zeros((4, 1))}).tolist() == [0, 1, 2, 3]
