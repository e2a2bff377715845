"""The `search` section of brain.yaml: the settings of AlphaZero and the MuZero family.

A setting left at None takes the learner's default, which is tuned to the kind of pack.
"""

from typing import Annotated, Literal

from pydantic import Field

from worldloom.universe.schema.base import Count, Fraction, NonNegative, Positive, Section
from worldloom.universe.schema.markers import TypicalRange

MAX_SIMULATIONS = 10_000


class Search(Section):
    """Settings of the learners that search a tree before each action."""

    simulations: Annotated[Count, Field(le=MAX_SIMULATIONS), TypicalRange(2, 200)] | None = None
    """How many nodes each search adds. More play better and cost more."""
    playing_simulations: Annotated[Count, Field(le=MAX_SIMULATIONS), TypicalRange(2, 800)] | None = None
    """The simulations in evaluations, in Inspect and in a saved policy. By default as many as in training."""
    root: Literal["puct", "gumbel"] | None = None
    """How the root shares out the simulations. `gumbel` halves its candidates in rounds, and needs far fewer."""
    considered: Annotated[Count, TypicalRange(2, 32)] | None = None
    """How many actions a `gumbel` root begins with."""
    exploration: Annotated[Positive, TypicalRange(0.25, 4)] | None = None
    """How much `puct` trusts the network's prior, against the values that it has found."""
    noise_share: Fraction | None = None
    """The share of a `puct` root's prior that is Dirichlet noise, while training."""
    noise_alpha: Annotated[float, Field(ge=0.01, le=100), TypicalRange(0.03, 2)] | None = None
    """The concentration of the Dirichlet noise. Below 1, it favours a few actions."""
    temperature: Annotated[float, Field(ge=0, le=100), TypicalRange(0, 2)] | None = None
    """Training draws a `puct` root's move in proportion to its visits, raised to 1 over this."""
    exploring_steps: Annotated[Count, TypicalRange(1, 100)] | None = None
    """After so many steps of an episode, training takes the search's move, with no temperature and no random moves."""
    cooling_updates: Count | None = None
    """The temperature halves after half of so many gradient updates, and again after three quarters."""
    random_moves: Fraction | None = None
    """The probability that training plays a random allowed move in place of the search's."""
    samples: Annotated[int, Field(ge=2, le=256)] | None = None
    """How many actions each node of Sampled EfficientZero draws."""
    chance_codes: Annotated[int, Field(ge=1, le=256)] | None = None
    """How many outcomes of chance Stochastic MuZero learns to tell apart, where the world does not name them."""
    self_play: bool | None = None
    """On a board, the agent plays both sides. Otherwise it trains against the pack's opponent."""
    symmetries: bool | None = None
    """In a game, learn from rotated and mirrored positions too."""
    gamma: Fraction | None = None
    """The discount per step."""
    n_step: Annotated[int, Field(ge=1, le=400)] | None = None
    """The n of n-step returns: how many rewards a target adds up before it takes the target network's value."""
    unroll: Annotated[int, Field(ge=1, le=32)] | None = None
    """How many steps ahead a learned model is trained to predict."""
    support: Annotated[int, Field(ge=1, le=10_000), TypicalRange(1, 300)] | None = None
    """The bins of values and rewards run from minus this to this. They reach returns of about its square."""
    value_weight: Annotated[NonNegative, TypicalRange(0, 2)] | None = None
    """The coefficient of the value loss."""
    consistency_weight: Annotated[NonNegative, TypicalRange(0, 4)] | None = None
    """The coefficient of the consistency loss between a predicted latent state and that of what really followed."""
    entropy_weight: Annotated[NonNegative, TypicalRange(0, 0.1)] | None = None
    """The coefficient of the entropy bonus, which keeps several actions likely."""
    updates_per_step: Annotated[float, Field(gt=0, le=100), TypicalRange(0.001, 0.5)] | None = None
    """Gradient updates for each step of one world."""
    reanalysis: Annotated[float, Field(ge=0, le=100), TypicalRange(0, 8)] | None = None
    """For each new step, how many remembered ones the target network searches again, to renew their policy targets."""
    target_update_frequency: Count | None = None
    """Gradient updates between copies to the target network."""
    evaluation_episodes: Annotated[int, Field(ge=0, le=1024)] | None = None
    """How many episodes the evaluator plays now and then, without noise. It picks the best checkpoint."""
