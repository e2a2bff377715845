"""The six learners that search. They are one learner, and differ in their model, their root and their defaults."""

from worldloom.agents.planning.learner import Searcher
from worldloom.agents.planning.settings import SearchSettings


class AlphaZeroSettings(SearchSettings):
    """Silver et al., 2018."""

    name = "alphazero"
    model = "rules"
    value_weight: float = 1.0


class MuZeroSettings(SearchSettings):
    """Schrittwieser et al., 2020."""

    name = "muzero"


class EfficientZeroSettings(SearchSettings):
    """Ye et al., 2021."""

    name = "efficientzero"
    model = "prefix"


class GumbelMuZeroSettings(SearchSettings):
    """Danihelka et al., 2022."""

    name = "gumbel-muzero"
    simulations: int = 16


class SampledEfficientZeroSettings(EfficientZeroSettings):
    """Hubert et al., 2021."""

    name = "sampled-efficientzero"
    draws_actions = True
    entropy_weight: float = 5e-3


class StochasticMuZeroSettings(SearchSettings):
    """Antonoglou et al., 2022."""

    name = "stochastic-muzero"
    model = "chance"


SEARCHERS: dict[str, type[Searcher]] = {
    settings.name: type(settings.__name__.removesuffix("Settings"), (Searcher,), {"settings_type": settings})
    for settings in (
        AlphaZeroSettings,
        MuZeroSettings,
        EfficientZeroSettings,
        GumbelMuZeroSettings,
        SampledEfficientZeroSettings,
        StochasticMuZeroSettings,
    )
}
