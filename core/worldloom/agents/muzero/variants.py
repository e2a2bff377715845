"""AlphaZero and the five variants of MuZero. They share one learner, and differ in model, root search and defaults."""

from worldloom.agents.muzero.config import MuZeroLearnerSettings
from worldloom.agents.muzero.learner import MuZeroLearner


class AlphaZeroSettings(MuZeroLearnerSettings):
    """AlphaZero (Silver et al., 2018), which searches with the true simulator."""

    name = "alphazero"
    model = "rules"
    value_weight: float = 1.0


class MuZeroSettings(MuZeroLearnerSettings):
    """MuZero (Schrittwieser et al., 2020), which searches with a learned model."""

    name = "muzero"


class EfficientZeroSettings(MuZeroLearnerSettings):
    """EfficientZero (Ye et al., 2021), whose model predicts a value prefix."""

    name = "efficientzero"
    model = "prefix"


class GumbelMuZeroSettings(MuZeroLearnerSettings):
    """Gumbel MuZero (Danihelka et al., 2022), which needs fewer simulations."""

    name = "gumbel-muzero"
    simulations: int = 16


class SampledEfficientZeroSettings(EfficientZeroSettings):
    """EfficientZero with sampled actions (Hubert et al., 2021), which may be continuous."""

    name = "sampled-efficientzero"
    samples_actions = True
    entropy_weight: float = 5e-3


class StochasticMuZeroSettings(MuZeroLearnerSettings):
    """Stochastic MuZero (Antonoglou et al., 2022), whose model has afterstates and chance nodes."""

    name = "stochastic-muzero"
    model = "chance"


MUZERO_LEARNERS: dict[str, type[MuZeroLearner]] = {
    settings.name: type(settings.__name__.removesuffix("Settings"), (MuZeroLearner,), {"settings_type": settings})
    for settings in (
        AlphaZeroSettings,
        MuZeroSettings,
        EfficientZeroSettings,
        GumbelMuZeroSettings,
        SampledEfficientZeroSettings,
        StochasticMuZeroSettings,
    )
}
