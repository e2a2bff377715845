"""The names of the learning algorithms, built in and from plug-ins."""

from typing import TYPE_CHECKING, Literal

from worldloom.errors import WorldloomError
from worldloom.plugins import installed_plugins
from worldloom.universe.diagnostics import join_names, suggest

SEARCH_ALGORITHMS = (
    "alphazero",
    "muzero",
    "efficientzero",
    "gumbel-muzero",
    "sampled-efficientzero",
    "stochastic-muzero",
)
ALGORITHMS = tuple(dict.fromkeys(("ppo", "dqn", *SEARCH_ALGORITHMS, *installed_plugins("learners"))))

if TYPE_CHECKING:
    Algorithm = str
else:
    Algorithm = Literal[ALGORITHMS]

_DISPLAY_NAMES = {
    "ppo": "PPO",
    "dqn": "DQN",
    "alphazero": "AlphaZero",
    "muzero": "MuZero",
    "efficientzero": "EfficientZero",
}


def learner_title(name: str) -> str:
    """Return an algorithm's name as it is written in a sentence, such as PPO or Gumbel MuZero."""
    return " ".join(_DISPLAY_NAMES.get(word, word.capitalize()) for word in name.split("-"))


def is_scored_by_evaluation(name: str) -> bool:
    """Whether a learner is scored by its evaluations, because its training episodes explore too much to tell."""
    return name in SEARCH_ALGORITHMS


def require_learner(name: str) -> None:
    if name not in ALGORITHMS:
        hint = suggest(name, ALGORITHMS, f"The learners are {join_names(ALGORITHMS)}.")
        raise WorldloomError(f'there is no learner "{name}"\nhint: {hint}')
