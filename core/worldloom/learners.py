"""The registry of learners, built in and from plug-ins. Nothing is imported until it is asked for by name.

To add a built-in learner, give it a folder in `agents/` with a config.py that imports no torch, and a line here.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from worldloom.plugins import installed_plugins, load_plugin


class BuiltInLearner(NamedTuple):
    """A learner's name in a sentence, and the entry point of its settings class, as a plug-in would declare it."""

    title: str
    entry_point: str


BUILT_IN_LEARNERS = {
    "ppo": BuiltInLearner("PPO", "worldloom.agents.ppo.config:PPOSettings"),
    "dqn": BuiltInLearner("DQN", "worldloom.agents.dqn.config:DQNSettings"),
    "alphazero": BuiltInLearner("AlphaZero", "worldloom.agents.muzero.config:AlphaZeroSettings"),
    "muzero": BuiltInLearner("MuZero", "worldloom.agents.muzero.config:MuZeroSettings"),
    "efficientzero": BuiltInLearner("EfficientZero", "worldloom.agents.muzero.config:EfficientZeroSettings"),
    "gumbel-muzero": BuiltInLearner("Gumbel MuZero", "worldloom.agents.muzero.config:GumbelMuZeroSettings"),
    "sampled-efficientzero": BuiltInLearner(
        "Sampled EfficientZero", "worldloom.agents.muzero.config:SampledEfficientZeroSettings"
    ),
    "stochastic-muzero": BuiltInLearner("Stochastic MuZero", "worldloom.agents.muzero.config:StochasticMuZeroSettings"),
}
DEFAULT_LEARNER = "ppo"
IMITATION_LEARNER = "ppo"
"""The learner of a run that imitates the teacher or demonstrations."""


def learner_names() -> tuple[str, ...]:
    """Return the names that `--algo` and `brain.algorithm` take. A plug-in cannot replace a built-in learner."""
    return tuple(dict.fromkeys((*BUILT_IN_LEARNERS, *installed_plugins("learners"))))


def load_learner(name: str) -> Any:
    """Import what a learner's entry point names: its settings class, or a learner class with a `settings_type`."""
    if name in BUILT_IN_LEARNERS:
        return resolve_name(BUILT_IN_LEARNERS[name].entry_point)
    return load_plugin("learners", name)


def learner_package(name: str) -> str | None:
    """Return the name of the installed package that provides a plug-in's learner, or None for a built-in one."""
    entry_point = None if name in BUILT_IN_LEARNERS else installed_plugins("learners").get(name)
    return entry_point.dist.name if entry_point and entry_point.dist else None


def learner_title(name: str) -> str:
    """Return a learner's name as it is written in a sentence, such as PPO, Gumbel MuZero or A2C."""
    if name in BUILT_IN_LEARNERS:
        return BUILT_IN_LEARNERS[name].title
    if "-" in name:
        return " ".join(map(learner_title, name.split("-")))
    return name.capitalize() if name.isalpha() else name.upper()
