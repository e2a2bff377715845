"""Any module trains, resumes, is inspected and exports as an encoder, or else is refused before a run is made."""

import shutil

import numpy as np
import pytest
import torch

import toy_encoders
import worldloom
from graph_simulator import simulated_graphs
from worldloom import WorldloomError, extend, plugins
from worldloom.agents.conformance import require_saveable
from worldloom.agents.networks.target import TargetNetwork
from worldloom.analysis.activations import activity
from worldloom.analysis.attribution import explain
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.network.reader import ActivationReader
from worldloom.analysis.weights import weight_keys, weights_of
from worldloom.deploy import Trained, export_policy
from worldloom.runs import Run
from worldloom.training import Budget, Trainer, evaluate, load_policy
from worldloom.universe import check, load
from worldloom.worlds import open_world

CARTPOLE = "gym:CartPole-v1"
SMALL = ["training.population.num_agents=8", "training.training.batch_size=16"]
PPO = ["brain.ppo.horizon=8"]
DQN = ["brain.algorithm=dqn", "brain.q_learning.target_update_frequency=5"]
SEARCH = ["brain.search={simulations: 3, evaluation_episodes: 0, updates_per_step: 0.05}"]
RECURRENT = ["brain.architecture.type=recurrent", "training.training.sequence_length=4"]
CASES = {
    "ppo": ("Everything", CARTPOLE, PPO),
    "dqn": ("Everything", CARTPOLE, DQN),
    "continuous and recurrent": ("attention", "gym:Pendulum-v1", [*PPO, *RECURRENT]),
    "recurrent dqn": ("Everything", CARTPOLE, [*DQN, *RECURRENT]),
    "muzero": ("Everything", CARTPOLE, [*SEARCH, "brain.algorithm=muzero"]),
    "alphazero": ("Convolutions", "tictactoe", SEARCH),
    "raw inputs": ("Embedded", "gym:FrozenLake-v1", PPO),
    "no weights": ("Weightless", "village", PPO),
}


@pytest.fixture(autouse=True, scope="module")
def _encoders(tmp_path_factory):
    with toy_encoders.installed(tmp_path_factory.mktemp("plugin")):
        yield


def with_encoder(name, pack=CARTPOLE, overrides=PPO):
    return load(pack, [*SMALL, f"brain.architecture.encoder.type={name}", *overrides])


def train(trainer, steps):
    with trainer:
        while steps and not trainer.has_spent(Budget(steps=steps)):
            next(trainer)
    return trainer


def weights(run):
    return load_policy(run).network.state_dict()


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    universe = with_encoder("Everything", overrides=[*PPO, "brain.optimizer={type: adamw, weight_decay: 0.1}"])
    return train(Trainer.start(universe, tmp_path_factory.mktemp("runs") / "everything"), 1024)


@pytest.mark.parametrize("case", CASES)
def test_a_run_resumes_exactly_and_its_exports_act_as_it_does(case, tmp_path):
    universe = with_encoder(*CASES[case])
    whole = train(Trainer.start(universe, tmp_path / "whole", seed=1), 256)
    torch.rand(1), np.random.rand()
    train(Trainer.start(universe, tmp_path / "split", seed=1), 128)
    train(Trainer.resume(tmp_path / "split"), 256)
    torch.testing.assert_close(weights(tmp_path / "split"), weights(whole.run), rtol=0, atol=0)

    export_policy(Trained.of(whole.run), tmp_path / "policy.onnx")  # which checks it against onnxruntime
    export_policy(Trained.of(whole.run), tmp_path / "policy.safetensors")
    exported, observations = (
        worldloom.load_policy(tmp_path / "policy.safetensors"),
        open_world(universe, 5).observations,
    )
    assert exported.network.encoder.name == CASES[case][0]
    assert np.array_equal(exported.act(observations), whole.policy().act(observations))

    moment = next(iter(play_moments(universe, exported)))
    attribution = explain(moment, exported)
    assert attribution.is_complete
    assert any(attribution.shares.values())


def test_a_plugin_learner_is_refused_only_if_it_changes_the_encoder():
    universe = with_encoder("Everything")
    require_saveable(own := type("Own", (extend.PPO,), {}), universe, own.settings_type.for_pack(universe))

    class Patched(extend.PPO):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.network.encoder.module.relu.forward = torch.tanh

    with pytest.raises(WorldloomError, match=r"(?s)computes something other.*worldloom\.encoders"):
        require_saveable(Patched, universe, Patched.settings_type.for_pack(universe))


def test_the_sample_of_the_manual_learns(tmp_path):
    universe = load(CARTPOLE, ["brain.architecture.encoder.type=attention"])
    assert evaluate(universe, train(Trainer.start(universe, tmp_path / "run"), 8192).policy(), 8).mean_return > 100


def test_training_changes_only_what_is_trainable(everything):
    first, last = (load_policy(everything.run, steps).network.encoder.module for steps in (0, 1024))
    assert torch.equal(last.pretrained[0].weight, torch.eye(8))
    torch.testing.assert_close(last.pretrained.state_dict(), first.pretrained.state_dict(), rtol=0, atol=0)
    assert last.tied.weight is last.twice.weight
    assert not torch.allclose(last.twice.weight, first.twice.weight)
    assert last.passes == 1024 // 16 * 4  # One for each update, of four epochs, and none while acting.


def test_the_saved_statistics_are_averaged_with_the_weights(everything):
    newest = everything.run.checkpoint().load("training")["learner"]["network"]
    saved = weights(everything.run)["encoder.module.norm.running_mean"].numpy()
    assert np.array_equal(saved, newest["encoder.averaged_statistics"][:8])
    assert 0 < abs(saved - newest["encoder.module.norm.running_mean"]).max() < abs(saved).max()


def test_a_target_network_keeps_its_weights_even_if_the_encoder_calls_a_closure(tmp_path):
    network = train(Trainer.start(with_encoder("Closure"), tmp_path / "run"), 0).policy().network
    before = (target := TargetNetwork(network))(inputs := torch.ones(1, 4))[0]
    network.encoder.module.linear.weight.zero_()
    assert torch.equal(target(inputs)[0], before)
    assert not torch.equal(network(inputs)[0], before)


def test_the_seed_decides_the_initial_weights_and_the_global_generator_is_left_alone(tmp_path):
    universe, before = with_encoder("Everything"), torch.get_rng_state()
    runs = [train(Trainer.start(universe, tmp_path / str(at), seed=seed), 64).run for at, seed in enumerate((1, 1, 2))]
    first, again, other = (load_policy(run, 0).network.encoder.module.lazy.weight for run in runs)
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Pair", "returns a tuple"),
        ("Pooled", r"the shape \(4,\) for a batch of 3"),
        ("Failing", r"line \d+ of .*toy_encoders.py: RuntimeError"),
        ("Logarithm", "not finite"),
        ("AlwaysNoisy", "different outputs for the same input"),
        ("MixesRows", "depends on the rest of the batch"),
        ("Unregistered", "`state_dict` leaves out"),
        ("Counting", "its passes, which no checkpoint holds"),
        ("Rebinding", "moves its weights"),
        ("AlwaysLearning", "mean changes in evaluation mode"),
        ("PrivateNoise", "would not resume exactly"),
        ("PrivateSeed", "seed does not decide its initial gain"),
        ("Double", "extra.weight is torch.float64"),
        ("BrainFloat", "cannot hold its extra"),
        ("NeverCalled", "lazy extra.weight is never called"),
        ("Aliased", "two parameters in the same memory"),
        ("Sparse", "table.weight is sparse"),
        ("Standardised", "raw_inputs = True"),
        ("CapturedDropout", "capturable, but draws random numbers"),
        ("MANUAL", "is not an encoder"),
        ("atention", 'did you mean "attention"'),
    ],
)
def test_what_cannot_work_is_refused_before_a_run_is_made(name, cause, tmp_path):
    with pytest.raises(WorldloomError, match=cause):
        Trainer.start(with_encoder(name), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "file", "cause"),
    [
        ("Plain", "a.c", "plug-in encoder"),
        ("FixedBatch", "a.onnx", r"len\(x\)"),
        ("NoSuchOperator", "a.onnx", "aten::vdot"),
    ],
)
def test_an_export_that_would_be_wrong_is_refused(name, file, cause, tmp_path):
    run = train(Trainer.start(with_encoder(name), tmp_path / "run"), 0).run
    with pytest.raises(WorldloomError, match=cause):
        export_policy(Trained.of(run), tmp_path / file)
    assert not (tmp_path / file).exists()


@pytest.mark.parametrize(
    ("argument", "message"), [("width=0", "width must be above 0"), ("widht=8", 'unknown key "widht"')]
)
def test_arguments_are_validated_where_they_are_written(argument, message):
    overrides = ["brain.architecture.encoder.type=attention", f"brain.architecture.encoder.{argument}"]
    (diagnostic,) = check(CARTPOLE, overrides).diagnostics
    assert (diagnostic.severity, diagnostic.file) == ("error", "brain.yaml")
    assert diagnostic.message.startswith(message)
    assert argument.partition("=")[0] in diagnostic.excerpt


def test_the_command_line_sets_an_argument_and_keeps_the_encoder_for_another_learner(cli, tmp_path):
    pack = shutil.copytree(
        train(Trainer.start(with_encoder("Sized"), tmp_path / "a"), 0).run.path / "packs" / "1", tmp_path / "pack"
    )
    cli("train", pack, "--algo=dqn", "--set=brain.architecture.encoder.width=7", "--steps=64", "--out", tmp_path / "b")
    cli("train", tmp_path / "b", "--steps=64", "--out", tmp_path / "c")
    for run in ("b", "c"):
        cli("eval", tmp_path / run, "--episodes=2")
        network = load_policy(tmp_path / run).network
        assert (network.encoder.width, network.spec.critic) == (7, False)


def test_a_setting_of_an_encoder_that_the_plugin_replaces_cannot_be_set(cli, tmp_path):
    overrides = ("encoder.type=Plain", "type=structured", "structured.group_layers=[8]")
    options = (f"--set=brain.architecture.{override}" for override in overrides)
    assert "never reads it" in cli("train", CARTPOLE, *options, "--steps=1", "--out", tmp_path / "run", status=1).output


def test_without_the_plugin_a_run_opens_and_its_policy_says_what_to_install(everything, cli, tmp_path):
    export_policy(
        Trained.of(run := Run.open(shutil.copytree(everything.run.path, tmp_path / "run"))),
        file := tmp_path / "a.safetensors",
    )
    with toy_encoders.uninstalled():
        assert run.universe().hash == run.manifest.pack_hash
        assert "not installed" in run.universe().warnings[0].message
        assert run.read_metrics()[0]["loss"][0].size
        for command in (["eval", run.path], ["train", "--resume", run.path, "--steps=2000"]):
            assert "install the package toy-encoders" in cli(*command, status=1).output
        with pytest.raises(WorldloomError, match="install the package toy-encoders"):
            worldloom.load_policy(file)


def test_a_plugin_whose_weights_have_changed_is_named_as_the_cause(everything, monkeypatch):
    changed = toy_encoders.point("Everything", "toy_encoders:Plain")
    monkeypatch.setitem(plugins.installed_plugins("encoders"), "Everything", changed)
    with pytest.raises(WorldloomError, match="does not fit the installed version"):
        load_policy(everything.run)


def test_init_from_copies_the_buffers_too_but_nothing_of_another_encoder(everything, tmp_path):
    inheriting = train(Trainer.start(load(CARTPOLE), tmp_path / "same", init_from=everything.run), 0)
    copied, source = (load_policy(each.run).network.encoder.state_dict() for each in (inheriting, everything))
    torch.testing.assert_close(copied, source, rtol=0, atol=0)

    plain = train(Trainer.start(with_encoder("Plain"), tmp_path / "plain"), 0)
    other = train(Trainer.start(with_encoder("Sized"), tmp_path / "other", seed=1, init_from=plain.run), 0)
    assert "begin untrained: encoder.module.linear" in " ".join(other.take_notices())


@pytest.mark.parametrize(("name", "is_replayed"), [("Plain", False), ("Capturable", True)])
def test_only_an_encoder_that_says_so_is_captured(name, is_replayed, tmp_path):
    with simulated_graphs() as replays:
        train(Trainer.start(with_encoder(name), tmp_path / "run"), 128)
    assert any(name.endswith("_update") for name in replays) == is_replayed


def test_the_layers_inside_have_activations_weights_and_gradients(everything):
    policy = everything.policy()
    episode, module = Episode.of(policy, play_moments(everything.universe, policy)), policy.network.encoder.module
    layers = {key.removeprefix("encoder.module."): each for key, each in activity(episode).items()}
    assert [*layers][:5] == ["lazy", "norm", "twice", "twice:2", "tied"]
    inputs = policy.network.preprocess(torch.tensor(np.stack([moment.observation for moment in episode.moments])))
    np.testing.assert_allclose(layers["norm"].values, module.norm(module.lazy(inputs)).relu(), atol=1e-5)
    np.testing.assert_allclose(layers["encoder"].values, module(inputs).flatten(1), atol=1e-5)

    tables = {key: weights_of(policy, key) for key in weight_keys(policy)}
    assert np.array_equal(tables["encoder.module.lazy.weight"].values, module.lazy.weight.T)
    curves = everything.run.read_metrics()[0]
    assert curves["gradient_norm/encoder.module.lazy"][1].all()
    assert not any("pretrained" in name for name in curves)


def test_a_convolution_shows_its_channels(tmp_path):
    policy = train(Trainer.start(with_encoder(*CASES["alphazero"]), tmp_path / "run"), 0).policy()
    (layer,) = ActivationReader(policy).graph.encoder_layers
    assert (layer.shape, layer.activation) == ((3, 2, 2), "relu")


def test_turning_the_encoder_off_leaves_the_tuned_layers_so_that_a_sweep_can_compare_the_two():
    without = load(with_encoder("Plain").source, ["brain.architecture.encoder=null"])

    assert without.hash == load(CARTPOLE, [*SMALL, *PPO]).hash
    assert extend.PPOSettings.for_pack(without).network == extend.PPOSettings.for_pack(load(CARTPOLE)).network
