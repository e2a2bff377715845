"""Find the learner class for an algorithm's name, whether it is built in or comes from a plug-in."""

from worldloom.agents import LEARNERS, Learner
from worldloom.agents.ppo.imitation import ImitationPPO
from worldloom.plugins import load_plugin
from worldloom.universe import Universe
from worldloom.universe.schema.learners import require_learner


def default_algorithm(universe: Universe) -> str:
    """Return the name of the learner that the pack was written for."""
    return universe.brain.learner


def is_plugin_learner(learner: type[Learner]) -> bool:
    return learner not in (ImitationPPO, *LEARNERS.values())


def learner_class(algorithm: str, *, with_imitation: bool = False) -> type[Learner]:
    """Return the class of the named learner. A run with imitation always uses `ImitationPPO`."""
    require_learner(algorithm)
    return ImitationPPO if with_imitation else LEARNERS.get(algorithm) or load_plugin("learners", algorithm)
