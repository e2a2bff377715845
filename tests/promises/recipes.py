"""Tiny runs that between them use every learner, every kind of world and every part of a checkpoint."""

from contextlib import contextmanager
from importlib.metadata import EntryPoint
from unittest.mock import patch

import numpy as np

from worldloom import plugins
from worldloom.agents.config import feedforward
from worldloom.extend import PPO, PPOSettings
from worldloom.runs.demonstrations import Demonstration
from worldloom.training import Budget, Trainer
from worldloom.universe import load
from worldloom.worlds import open_world

STEPS = 300
"""With two worlds, this is past the first point of the curves and in the middle of a rollout."""

TOWN = {
    "bars": """format: 1
bars: [{name: energy, base_depletion: 0.1}]
terminal_conditions: [{meter: energy, operator: "<=", value: 0}]
""",
    "affordances": "affordances: [{name: Bed, effect_pipeline: {on_start: [{meter: energy, amount: 0.5}]}}]\n",
    "substrate": "type: grid\ngrid: {width: 2, height: 2}\n",
    "brain": "architecture: {feedforward: {hidden_layers: [4]}}\nppo: {horizon: 8}\n",
    "training": """population: {num_agents: 2}
training: {batch_size: 16}
curriculum: {max_steps_per_episode: 20}
recording: {enabled: true, criteria: {periodic: {enabled: true, interval: 25}}}
""",
}

_SMALL = [
    "training.population.num_agents=2",
    "training.training.batch_size=8",
    "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 12}}}",
    "brain.architecture={feedforward: {hidden_layers: [4, 4]}}",
]
_PPO = ["brain.algorithm=ppo", "brain.ppo.horizon=8", "brain.ppo.epochs=1"]
_DQN = ["brain.algorithm=dqn", "brain.ppo=null", "brain.replay.capacity=64", "training.training.train_frequency=4"]
_RECURRENT = [
    "brain.architecture={type: recurrent, recurrent: {lstm: {hidden_size: 3}, q_head: {hidden_sizes: [4]}, "
    "vision_encoder: {channels: [2], kernel_sizes: [3], strides: [1], padding: [1], output_size: 3}, "
    + ", ".join(f"{group}_encoder: {{hidden_sizes: [2]}}" for group in ("position", "meter", "affordance", "other"))
    + "}}",
    "training.training.sequence_length=4",
    "training.training.batch_size=4",
]
_RESIDUAL = "brain.architecture={type: residual, residual: {channels: 2, blocks: 1, hidden_layers: [4]}}"
_DUELING = (
    "brain.architecture={type: dueling, dueling: {shared_layers: [4], layer_norm: true, "
    "value_stream: {hidden_layers: [3]}, advantage_stream: {hidden_layers: [3]}}}"
)
_STRUCTURED = "brain.architecture={type: structured, structured: {group_layers: [2], hidden_layers: [4]}}"
_CURRICULUM = [
    "training.curriculum.stages=[{difficulty: 0.5, advance: [{metric: steps, above: 100}]}, {}]",
    "training.recording.criteria.stage_transitions={enabled: true, record_before: 1, record_after: 1}",
    "training.recording.criteria.periodic.interval=1",
    "brain.ppo.evaluation_episodes=2",
]
_PRIORITISED = "brain.replay.prioritized=true"
_SHORT = "gym.lifespan=12"


def _novelty(strategy):
    sizes = "rnd_config: {feature_dim: 2}, icm_config: {feature_dim: 2}"
    return f"drive_as_code.drive_as_code.intrinsic={{strategy: {strategy}, {sizes}}}"


def _searching(algorithm):
    search = "{simulations: 2, evaluation_episodes: 1, updates_per_step: 0.02, support: 2, unroll: 2, n_step: 2}"
    return [f"brain.algorithm={algorithm}", "brain.ppo=null", f"brain.search={search}", "brain.replay.capacity=64"]


RECIPES = {
    "ppo-curriculum-counts": ("town", [*_PPO, *_CURRICULUM, _novelty("count_based")]),
    "ppo-recurrent-icm": (
        "town",
        [*_PPO, *_RECURRENT, "training.environment={partial_observability: true, vision_range: 1}", _novelty("icm")],
    ),
    "ppo-gym-adaptive-rnd": ("gym:CartPole-v1", [*_PPO, _SHORT, _novelty("adaptive_rnd"), *_CURRICULUM]),
    "ppo-continuous": ("gym:Pendulum-v1", [*_PPO, _SHORT, "brain.ppo.target_kl=0.000001"]),
    "ppo-ragdoll": (
        "ragdoll",
        [*_PPO, "training.curriculum=null", "task.seconds=0.5", "brain.ppo.evaluation_episodes=1"],
    ),
    "teacher-structured": ("town", [*_PPO, _STRUCTURED]),
    "demonstrations": ("town", [*_PPO, *_RECURRENT]),
    "dqn-dueling-rnd": ("town", [*_DQN, _DUELING, _novelty("rnd")]),
    "dqn-prioritised-recurrent": ("town", [*_DQN, *_RECURRENT, _PRIORITISED]),
    "alphazero-board": ("tictactoe", [*_searching("alphazero"), _RESIDUAL, _PRIORITISED]),
    "muzero-board": ("tictactoe", [*_searching("muzero"), _RESIDUAL, _PRIORITISED]),
    "efficientzero-gym": ("gym:CartPole-v1", [*_searching("efficientzero"), _SHORT, _PRIORITISED]),
    "gumbel-muzero-town": ("town", _searching("gumbel-muzero")),
    "sampled-efficientzero": ("gym:Pendulum-v1", [*_searching("sampled-efficientzero"), _SHORT, _PRIORITISED]),
    "stochastic-muzero-tiles": (
        "2048",
        [*_searching("stochastic-muzero"), "tiles.size=2", "tiles.lifespan=12", _PRIORITISED],
    ),
    "stochastic-muzero-town": ("town", [*_searching("stochastic-muzero"), _PRIORITISED]),
    "plug-in": ("gym:Pendulum-v1", [*_PPO, _SHORT]),
}


class SampleSettings(PPOSettings):
    def tuned_for(self, universe, *, on_gpu):
        return self.model_copy(update={"worlds": 2, "batch_size": 8, "network": feedforward(4)})


class SampleLearner(PPO):
    """A plug-in's learner, two of whose attributes are named like things that built-in learners store."""

    settings_type = SampleSettings
    saved = (*PPO.saved, "critic", "rollout", "_target")

    def __init__(self, universe, settings, generator):
        super().__init__(universe, settings, generator)
        self.critic, self.rollout, self._target = self.network.frozen_copy(), 0, 0.0

    def learn(self):
        super().learn()
        self.critic.load_state_dict(self.network.state_dict())
        self.rollout += 1
        self._target += 0.5


@contextmanager
def sample_learner_installed():
    point = EntryPoint("sample", "promises.recipes:SampleLearner", "worldloom.learners")
    with (
        patch.dict(plugins.installed_plugins("learners"), sample=point),
    ):
        yield


def write_town(folder):
    folder.mkdir()
    for stem, text in TOWN.items():
        (folder / f"{stem}.yaml").write_text(text)
    return folder


def start(name, out, scratch):
    """A trainer for one of the recipes. Its pack and its demonstration are written in `scratch`."""
    pack, overrides = RECIPES[name]
    universe = load(write_town(scratch / "pack") if pack == "town" else pack, [*_SMALL, *overrides])
    shown = []
    if name == "demonstrations":
        shown = [scratch / "walk.demonstration"]
        waiting = np.full(5, universe.action_names.index("WAIT"))
        Demonstration("walk", universe.source, open_world(universe).get_state(), waiting).write(*shown)
    algo = "sample" if name == "plug-in" else None
    return Trainer.start(universe, out, algo, teacher=name.startswith("teacher"), demonstrations=shown)


def train_to(steps, trainer):
    while not trainer.has_spent(Budget(steps=steps)):
        next(trainer)
