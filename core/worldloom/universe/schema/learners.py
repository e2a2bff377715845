"""The names of the learning algorithms, built in and from plug-ins."""

from typing import TYPE_CHECKING, Literal

from worldloom.errors import WorldloomError
from worldloom.plugins import installed
from worldloom.universe.diagnostics import listed, suggest

SEARCHING = ("alphazero", "muzero", "efficientzero", "gumbel-muzero", "sampled-efficientzero", "stochastic-muzero")
ALGORITHMS = tuple(dict.fromkeys(("ppo", "dqn", *SEARCHING, *installed("learners"))))

if TYPE_CHECKING:
    Algorithm = str
else:
    Algorithm = Literal[ALGORITHMS]

_SPELLINGS = {
    "ppo": "PPO",
    "dqn": "DQN",
    "alphazero": "AlphaZero",
    "muzero": "MuZero",
    "efficientzero": "EfficientZero",
}


def learner_title(name: str) -> str:
    """Return an algorithm's name as it is written in a sentence, such as PPO or Gumbel MuZero."""
    return " ".join(_SPELLINGS.get(word, word.capitalize()) for word in name.split("-"))


def plays_to_explore(name: str) -> bool:
    """Whether a learner is scored by its evaluations, because its training episodes explore too much to tell."""
    return name in SEARCHING


def require_learner(name: str) -> None:
    if name not in ALGORITHMS:
        hint = suggest(name, ALGORITHMS, f"The learners are {listed(ALGORITHMS)}.")
        raise WorldloomError(f'there is no learner "{name}"\nhint: {hint}')
