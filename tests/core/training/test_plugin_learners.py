"""A plug-in's loss terms and its further networks, starting from the samples in the manual."""

import re
import sys
from importlib import import_module
from importlib.metadata import EntryPoint
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from torch import nn

from graph_simulator import simulated_graphs
from worldloom import WorldloomError, extend, plugins
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.deploy import Trained, export_policy
from worldloom.training import Budget, Trainer, evaluate, load_policy
from worldloom.training.envs.host_to_device_env import HostToDeviceEnv
from worldloom.universe import load

PAGE = Path(__file__).parents[3] / "docs" / "guides" / "extending.md"
SMALL = ["training.population.num_agents=4", "training.training.batch_size=16", "training.training.device=cpu"]
RECURRENT = ["brain.architecture={type: recurrent}", "training.training.sequence_length=4"]
SEARCH = "brain.search={simulations: 2, evaluation_episodes: 0, updates_per_step: 0.1, unroll: 2}"


class Match(gymnasium.Env):
    """Shows one of three digits, and pays for the action of that number."""

    observation_space = action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._digit = int(self.np_random.integers(3))
        return self._digit, {}

    def step(self, action):
        return self._digit, float(action == self._digit), True, False, {}


gymnasium.register("toy/Match-v0", Match, max_episode_steps=2)


class FeaturePenalty(extend.LossTerm):
    """It suits any learner, owns a layer and draws random numbers."""

    coefficient = "penalty"

    def __init__(self, learner):
        super().__init__(learner)
        self.head = nn.Linear(learner.network.feature_size, 1)

    def forward(self, batch, outputs):
        return (self.head(outputs.features) - torch.rand((), generator=self.learner.generator)).square()


class PenaltySection(extend.LearnerSection):
    penalty: float | None = None


def with_term(base, settings, term=FeaturePenalty, name="penalty_loss", **members):
    class Settings(settings):
        sections = {"own": PenaltySection}
        penalty: float = 1.0

    return type("Penalised", (base,), {"settings_type": Settings, "loss_terms": {name: term}, **members})


FAMILIES = {
    "ppo": ("ppo", extend.PPO, extend.PPOSettings, ["brain.ppo.horizon=8"]),
    "recurrent ppo": ("ppo", extend.PPO, extend.PPOSettings, ["brain.ppo.horizon=8", *RECURRENT]),
    "dqn": ("dqn", extend.DQN, extend.DQNSettings, ["brain.replay.capacity=200"]),
    "recurrent dqn": ("dqn", extend.DQN, extend.DQNSettings, ["brain.replay.capacity=200", *RECURRENT]),
    "muzero": ("muzero", extend.MuZeroLearner, extend.MuZeroSettings, ["brain.replay.capacity=200", SEARCH]),
}


@pytest.fixture
def install(monkeypatch):
    def add(learner, name="own"):
        monkeypatch.setattr(sys.modules[__name__], "INSTALLED", learner, raising=False)
        entry_point = EntryPoint(name, f"{__name__}:INSTALLED", "worldloom.learners")
        monkeypatch.setitem(plugins.installed_plugins("learners"), name, entry_point)

    return add


@pytest.fixture
def from_the_manual(install, tmp_path, monkeypatch):
    """Install the learner of that name from the sample that defines it."""

    def add(name, entry_point):
        samples = re.findall(r"(?ms)^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"))
        (tmp_path / f"sample_{name}.py").write_text(next(code for code in samples if f"class {name}(" in code))
        monkeypatch.syspath_prepend(tmp_path)
        install(getattr(import_module(f"sample_{name}"), name), entry_point)

    return add


def cart_pole(*overrides, algorithm="own"):
    return load("gym:CartPole-v1", [f"brain.algorithm={algorithm}", *SMALL, *overrides])


def train(trainer, steps):
    with trainer:
        while not trainer.has_spent(Budget(steps=steps)):
            next(trainer)
    return trainer.run


def arrays(tree, prefix=""):
    if not isinstance(tree, dict):
        return {prefix: tree} if isinstance(tree, np.ndarray) else {}
    return {path: leaf for key, part in tree.items() for path, leaf in arrays(part, f"{prefix}/{key}").items()}


def saved(run, steps=None):
    checkpoint = run.checkpoint() if steps is None else run.checkpoint(steps)
    return arrays(checkpoint.load("training")["learner"])


def weights(run):
    return load_policy(run.path).network.state_dict()


def assert_resumes_exactly(universe, folder, steps):
    whole = train(Trainer.start(universe, folder / "whole"), steps)
    split = train(Trainer.resume(train(Trainer.start(universe, folder / "split"), steps // 2 + 4).path), steps)
    torch.testing.assert_close(saved(split), saved(whole), rtol=0, atol=0, equal_nan=True)
    return whole


def test_a_term_adds_its_mean_times_its_coefficient_and_its_layers_learn_from_that():
    class Scaled(extend.LossTerm):
        coefficient = "penalty"

        def __init__(self, learner):
            super().__init__(learner)
            self.gain = nn.Parameter(torch.tensor(2.0))

        def forward(self, batch, outputs):
            return self.gain * batch * outputs

    kind = with_term(extend.PPO, extend.PPOSettings, Scaled)
    sgd = {"type": "sgd", "learning_rate": 0.1, "sgd_momentum": 0}
    settings = kind.settings_type(penalty=0.5, optimizer=sgd, max_grad_norm=100, worlds=2)
    learner = kind(load("gym:CartPole-v1"), settings, torch.Generator())
    bias = learner.network.head.bias

    loss = learner.add_loss_terms(torch.tensor(10.0), torch.tensor([1.0, 5.0]), 1 + bias[0])
    learner.gradient_step(loss)

    assert loss.item() == 13  # The bias is 0, so the term is 2 × (1 + 5) / 2 = 6, of which half counts.
    assert learner.take_metrics()["penalty_loss"] == 6
    assert bias.tolist() == pytest.approx([-0.3, 0, 0])  # 0.1 × the gradient, 0.5 × 2 × 3
    assert learner.state()["penalty_loss"]["weights"]["gain"].item() == pytest.approx(1.85)  # less 0.1 × 0.5 × 3


@pytest.mark.parametrize("family", FAMILIES)
def test_a_term_changes_what_is_learned_unless_its_coefficient_is_zero(install, tmp_path, family):
    algorithm, base, settings, overrides = FAMILIES[family]
    install(with_term(base, settings))

    plain = train(Trainer.start(cart_pole(*overrides, algorithm=algorithm), tmp_path / "plain"), 272)
    zero = train(Trainer.start(cart_pole(*overrides, "brain.own.penalty=0"), tmp_path / "zero"), 272)
    added = assert_resumes_exactly(cart_pole(*overrides), tmp_path, 272)

    torch.testing.assert_close(weights(zero), weights(plain), rtol=0, atol=0)
    assert any(not torch.equal(tensor, weights(plain)[name]) for name, tensor in weights(added).items())
    assert {"penalty_loss", "gradient_norm/penalty_loss.head"} <= added.read_metrics()[0].keys()
    assert "penalty_loss" not in zero.read_metrics()[0]
    assert not np.array_equal(*(saved(run)["/penalty_loss/weights/head.weight"] for run in (added, zero)))


@pytest.mark.parametrize("family", ["ppo", "dqn", "recurrent dqn", "muzero"])
def test_a_term_gets_every_tensor_that_the_manual_names(install, tmp_path, family):
    _, base, settings, overrides = FAMILIES[family]
    row = re.search(rf"(?m)^\| `{base.__name__}` \|(.*)\|(.*)\|$", PAGE.read_text(encoding="utf-8"))
    seen = []

    class Reading(FeaturePenalty):
        def forward(self, batch, outputs):
            for owner, cell in zip((batch, outputs), row.groups(), strict=True):
                seen.extend(getattr(owner, name) for name in re.findall(r"`(\w+)`", cell))
            return super().forward(batch, outputs)

    install(with_term(base, settings, Reading))
    train(Trainer.start(cart_pole(*overrides), tmp_path / "run"), 80)

    axis = 1 if family == "muzero" else 0
    assert len({each.shape[axis] for each in seen if torch.is_tensor(each) and each.dim() > 2 * axis}) == 1


def test_the_manuals_term_survives_saving_evaluation_inspection_and_export(from_the_manual, cli, tmp_path):
    from_the_manual("PredictingPPO", "predicting")
    run, options = tmp_path / "run", ["--algo=predicting", "--steps=1100", "--set=brain.predicting.reward_weight=0.5"]
    cli("train", "gym:CartPole-v1", "--out", run, *options, *(f"--set={override}" for override in SMALL))
    with Trainer.resume(run) as trainer:
        errors = trainer.run.read_metrics()[0]["reward_prediction_loss"][1]
    policy = load_policy(run)

    cli("eval", run, "--episodes=2")
    export_policy(Trained.of(trainer.run), tmp_path / "policy.onnx")

    assert trainer.run.manifest.settings["reward_weight"] == 0.5
    assert errors[-1] < errors[0] / 2
    assert Episode.of(policy, play_moments(trainer.universe, policy)).moments
    assert (tmp_path / "policy.onnx").stat().st_size


def test_a_term_that_says_so_is_replayed_as_a_graph_and_follows_an_edit(install, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "worldloom.training.loop.CpuTensorEnv", lambda world: HostToDeviceEnv(world, torch.device("cpu"))
    )
    install(with_term(extend.PPO, extend.PPOSettings, capturable=True))
    overrides = ["brain.ppo.horizon=8", "brain.optimizer.adam_eps=0.001"]

    def trained(name):
        trainer = Trainer.start(cart_pole(*overrides, "brain.own.penalty=0"), tmp_path / name)
        while trainer.steps < 100:
            next(trainer)
        trainer.apply(cart_pole(*overrides, "brain.own.penalty=2"))
        run = train(trainer, 300)
        return weights(run), run.read_metrics()[0]["penalty_loss"][1]

    expected = trained("plain")
    with simulated_graphs() as replays:
        torch.testing.assert_close(trained("replayed"), expected, rtol=2e-3, atol=2e-4)
    assert "PPO._update" in replays
    assert not with_term(extend.PPO, extend.PPOSettings).capturable


def variant(**members):
    return type("Variant", (FeaturePenalty,), members)


def holding_the_network(self, learner):
    FeaturePenalty.__init__(self, learner)
    self.network = learner.network


@pytest.mark.parametrize(
    ("term", "name", "cause"),
    [
        (variant(forward=lambda _, batch, outputs: outputs.values / 0), "odd", "diverged.* odd is no longer finite"),
        (variant(forward=lambda _, batch, outputs: outputs.values.detach()), "odd", "odd does not return a tensor"),
        (variant(coefficient="penalti"), "odd", "is 'penalti', and must name a setting"),
        (variant(__init__=holding_the_network), "odd", "parameters that another optimiser trains"),
        (FeaturePenalty, "entropy", "the name of another curve"),
        (FeaturePenalty, "rollout", "two things are saved under the name rollout"),
        (FeaturePenalty, "a/b", "letters, digits and underscores"),
    ],
)
def test_a_mistake_in_a_term_is_named(install, tmp_path, term, name, cause):
    install(with_term(extend.PPO, extend.PPOSettings, term, name))
    with pytest.raises(WorldloomError, match=cause):
        train(Trainer.start(cart_pole("brain.ppo.horizon=8"), tmp_path / "run"), 40)


def test_the_manuals_learner_with_three_optimisers_learns(from_the_manual, tmp_path):
    from_the_manual("SAC", "sac")
    task = load("gym:toy/Match-v0", ["brain.algorithm=sac", *SMALL, "training.training.batch_size=32"])

    run = train(Trainer.start(task, tmp_path / "run"), 1200)

    assert evaluate(task, load_policy(run.path), 20).mean_return > 0.9


def test_every_optimiser_is_scheduled_logged_and_resumed(from_the_manual, tmp_path):
    from_the_manual("SAC", "sac")
    halving = "brain.optimizer={learning_rate: 0.004, schedule: {type: step_decay, gamma: 0.5, step_size: 50}}"
    universe = cart_pole(halving, "brain.sac.temperature_learning_rate=0.02", algorithm="sac")

    run = assert_resumes_exactly(universe, tmp_path, 272)

    curves = {name: values[0] for name, (_, values) in run.read_metrics()[0].items()}
    rates = [curves[f"learning_rate{name}"] for name in ("", "/critics", "/temperature")]
    assert rates == pytest.approx([0.002, 0.002, 0.01])
    assert {"gradient_norm/temperature", "gradient_norm/critics.0.0", "update_ratio/critics.1.2"} <= curves.keys()
    assert {"/critics/exp_avg", "/temperature/weights/0", "/target_critics/1.2.bias"} <= saved(run).keys()


def test_a_further_module_is_clipped_tracked_by_its_target_and_checked_for_divergence():
    sgd = {"type": "sgd", "learning_rate": 2, "sgd_momentum": 0}
    settings = extend.PPOSettings(optimizer=sgd, max_grad_norm=1, worlds=2)
    learner, critic = extend.PPO(load("gym:CartPole-v1"), settings, torch.Generator()), nn.Linear(2, 1)
    nn.init.zeros_(critic.weight)
    critic.bias.requires_grad_(False)
    optimiser, target = learner.add_optimiser("critic", critic), learner.add_target_network("target", critic)

    norm = optimiser.minimise(critic(torch.tensor([3.0, 4.0])).sum())
    target.update(tau=0.25)

    assert norm == 5  # clipped to 1, and then doubled by the learning rate
    assert critic.weight.tolist() == [pytest.approx([-1.2, -1.6])]
    assert target.module.weight.tolist() == [pytest.approx([-0.3, -0.4])]
    assert learner.non_finite() is None
    optimiser.minimise(critic(torch.tensor([torch.inf, 0])).sum())
    assert learner.non_finite() == "critic.weight"


def test_the_loop_calls_a_plug_ins_hooks(install, write_pack, tmp_path):
    calls = []

    class Hooked(extend.PPO):
        reads_worlds = True

        def set_stage(self, universe, *, difficulty, is_new):
            calls.append((difficulty, is_new))

        def prepare_step(self, world):
            calls.append("ready" if calls[-1] == "busy" else "busy")
            return calls[-1] == "busy"

        def after_log(self, success_rate):
            self.notify(f"Logged after {calls.count('ready')} steps.")

    install(Hooked)
    overrides = ["brain.algorithm=own", *SMALL]
    pack = write_pack(training={"curriculum": {"stages": [{"difficulty": 0.5}, {"difficulty": 0.75}]}})
    with Trainer.start(load(pack, overrides), tmp_path / "run") as trainer:
        trainer.hold_stage()
        while not trainer.has_spent(Budget(steps=256)):
            next(trainer)
        trainer.force_stage(2)
        trainer.apply(load(pack, [*overrides, "brain.ppo.clip_range=0.1"]))

        assert "Logged after 64 steps." in trainer.take_notices()
    assert calls.pop(0) == (0.5, True)  # of the throwaway learner, which is tried first
    assert calls == [(0.5, True), *["busy", "ready"] * 64, (0.75, True), (0.75, False)]


class Reinforce(extend.Learner):
    """A direct subclass that normalises no input, steps the optimiser itself, and needs its `set_stage`."""

    settings_type = extend.LearnerSettings
    saved = (*extend.Learner.saved, "baseline")

    def __init__(self, universe, settings, generator):
        super().__init__(universe, settings, generator)
        self.baseline, self.loss = nn.Parameter(torch.tensor(np.random.rand())), None

    def set_stage(self, universe, *, difficulty, is_new):
        self.size = universe.action_spec.size

    def act(self, observations, action_mask):
        logits = self.network(observations)[0][:, : self.size]
        policy = extend.Categorical(logits, action_mask)
        actions = policy.sample(self.generator)
        self.log_probs = policy.log_prob(actions)
        return actions

    def observe(self, transition):
        self.loss = -(self.log_probs * (transition.rewards - self.baseline.detach())).mean()

    @property
    def due(self):
        return self.loss is not None

    def learn(self):
        self.optimiser.minimise(self.loss)
        self.loss = None


def test_a_policy_has_what_was_learned_however_the_networks_optimiser_was_stepped(install, tmp_path):
    install(Reinforce)
    lesson = load("gym:toy/Match-v0", ["brain.algorithm=own", *SMALL, "brain.optimizer.learning_rate=0.01"])

    run = assert_resumes_exactly(lesson, tmp_path, 400)

    assert evaluate(lesson, load_policy(run.path), 20).mean_return == 1


def test_a_learner_cannot_skip_the_normaliser_where_that_would_clip_an_input(install, tmp_path):
    install(Reinforce)
    with pytest.raises(WorldloomError, match=r"network\.preprocess"):
        Trainer.start(cart_pole(), tmp_path / "run")


def test_a_learner_that_replaces_a_member_of_its_base_is_told_so(install, tmp_path):
    class OwnAdam(Reinforce):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.optimiser = object()

    install(OwnAdam)
    with pytest.raises(WorldloomError, match=r"replaces `self\.optimiser`"):
        Trainer.start(cart_pole(), tmp_path / "run")


def test_an_attribute_named_like_dqns_target_network_is_saved_beside_it(install, tmp_path):
    class Twice(extend.DQN):
        saved = (*extend.DQN.saved, "target_network")

        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.target_network = nn.Linear(1, 1)

    install(Twice)
    run = train(Trainer.start(cart_pole("brain.replay.capacity=200"), tmp_path / "run"), 8)

    assert {"/own_target_network/weight", "/target_network/head.weight"} <= saved(run).keys()


def test_an_attention_mask_in_a_term_is_no_divergence():
    def with_mask(self, learner):
        FeaturePenalty.__init__(self, learner)
        self.register_buffer("mask", torch.tensor([0, -torch.inf]))

    kind = with_term(extend.PPO, extend.PPOSettings, variant(__init__=with_mask))

    assert kind(load("gym:CartPole-v1"), kind.settings_type(worlds=2), torch.Generator()).non_finite() is None
