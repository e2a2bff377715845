"""Which learner trains a pack."""

from worldloom.agents import LEARNERS, Learner
from worldloom.agents.pupil import Pupil
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.diagnostics import listed, suggest

ALGORITHMS = tuple(LEARNERS)


def default_algorithm(universe: Universe) -> str:
    """The learner that the pack was written for."""
    return universe.brain.learner


def learner_type(algorithm: str, *, taught: bool = False) -> type[Learner]:
    if algorithm not in LEARNERS:
        hint = suggest(algorithm, ALGORITHMS, f"The learners are {listed(ALGORITHMS)}.")
        raise WorldloomError(f'there is no learner "{algorithm}"\nhint: {hint}')
    return Pupil if taught else LEARNERS[algorithm]
