"""The names of the learners."""

from typing import Literal, get_args

Searcher = Literal[
    "alphazero", "muzero", "efficientzero", "gumbel-muzero", "sampled-efficientzero", "stochastic-muzero"
]
Algorithm = Literal["ppo", "dqn", Searcher]

SEARCHING: tuple[str, ...] = get_args(Searcher)

_SPELLINGS = {"alphazero": "AlphaZero", "muzero": "MuZero", "efficientzero": "EfficientZero"}


def learner_title(name: str) -> str:
    """As it is written in a sentence: PPO, Gumbel MuZero."""
    if name not in SEARCHING:
        return name.upper()
    return " ".join(_SPELLINGS.get(word, word.capitalize()) for word in name.split("-"))
