"""The `search` section of brain.yaml, and the hyperparameters of AlphaZero and the MuZero family.

The variants share one learner, and differ in model, root search and defaults.
"""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from worldloom.agents.config import ReplaySettings, feedforward
from worldloom.agents.networks.spec import SearchSpec
from worldloom.errors import WorldloomError
from worldloom.learners import learner_title
from worldloom.universe import Universe
from worldloom.universe.kinds import Kind
from worldloom.universe.schema.base import Count, Fraction, NonNegative, Positive
from worldloom.universe.schema.brain import Architecture, Loss, Optimizer, Residual
from worldloom.universe.schema.learners import LearnerSection
from worldloom.universe.schema.markers import FormHeading, TypicalRange, UsedIf
from worldloom.universe.spaces import ActionForm

if TYPE_CHECKING:
    from worldloom.agents.networks.network import Network

REANALYSE_BATCH_SIZE = 256
MAX_SIMULATIONS = 10_000

_MIN_SIMULATION_WORK = 5_000_000
"""The multiplications from which a simulation is worth sending to a GPU. It is no CUDA graph, so it needs many."""

_SMALL_BOARD_CELLS = 16
"""Up to this many cells, an MLP learns sooner than a convolutional network."""


def residual(channels: int, blocks: int, *widths: int) -> Architecture:
    """Return the architecture of a residual tower, followed by hidden layers of these widths."""
    return Architecture(type="residual", residual=Residual(channels=channels, blocks=blocks, hidden_layers=[*widths]))


def _supports_self_play(universe: Universe) -> bool:
    """Whether the universe has two players and can remove its opponent. A plug-in's game may lack `against`."""
    return universe.players == 2 and type(universe).against is not Universe.against


def _is_gumbel(search: "Search", pack: Any) -> bool:
    return bool((search.root or pack.learner.default_root(pack.kind)) == "gumbel")


def _has_value_bins(search: "Search", pack: Any) -> bool:
    return not (pack.learner.model == "rules" and pack.kind.has("two_players") and search.self_play is not False)


_FOR_GUMBEL, _FOR_PUCT = UsedIf(_is_gumbel), UsedIf(lambda search, pack: not _is_gumbel(search, pack))
_FOR_LEARNED_MODEL = UsedIf(lambda _, pack: pack.learner.model != "rules")
_FOR_SAMPLING = UsedIf(lambda _, pack: pack.learner.samples_actions)
_FOR_UNNAMED_CHANCE = UsedIf(lambda _, pack: pack.learner.model == "chance" and not pack.kind.has("chance_outcomes"))
_FOR_TWO_PLAYERS = UsedIf(lambda _, pack: pack.kind.may_have("two_players"))
_FOR_SYMMETRIES = UsedIf(lambda _, pack: pack.kind.may_have("symmetries") and not pack.kind.has("continuous_actions"))


class Search(LearnerSection):
    """Settings of the learners that search a tree before each action."""

    simulations: Annotated[Count, Field(le=MAX_SIMULATIONS), TypicalRange(2, 200)] | None = None
    """How many nodes each search adds. More play better and cost more."""
    playing_simulations: Annotated[Count, Field(le=MAX_SIMULATIONS), TypicalRange(2, 800)] | None = None
    """The simulations in evaluations, in Inspect and in a saved policy. By default as many as in training."""
    root: Literal["puct", "gumbel"] | None = None
    """How the root shares out the simulations. `gumbel` halves its candidates in rounds, and needs far fewer."""
    considered: Annotated[Annotated[Count, TypicalRange(2, 32)] | None, _FOR_GUMBEL] = None
    """How many actions a `gumbel` root begins with."""
    exploration: Annotated[Annotated[Positive, TypicalRange(0.25, 4)] | None, _FOR_PUCT] = None
    """How much `puct` trusts the network's prior, against the values that it has found."""
    noise_share: Annotated[Fraction | None, _FOR_PUCT] = None
    """The share of a `puct` root's prior that is Dirichlet noise, while training."""
    noise_alpha: Annotated[Annotated[float, Field(ge=0.01, le=100), TypicalRange(0.03, 2)] | None, _FOR_PUCT] = None
    """The concentration of the Dirichlet noise. Below 1, it favours a few actions."""
    temperature: Annotated[Annotated[float, Field(ge=0, le=100), TypicalRange(0, 2)] | None, _FOR_PUCT] = None
    """Training draws a `puct` root's move in proportion to its visits, raised to 1 over this."""
    exploring_steps: Annotated[Count, TypicalRange(1, 100)] | None = None
    """After so many steps of an episode, training takes the search's move, with no temperature and no random moves."""
    cooling_updates: Annotated[Count | None, _FOR_PUCT] = None
    """The temperature halves after half of so many gradient updates, and again after three quarters."""
    random_moves: Fraction | None = None
    """The probability that training plays a random allowed move in place of the search's."""
    samples: Annotated[Annotated[int, Field(ge=2, le=256)] | None, _FOR_SAMPLING] = None
    """How many actions each node of Sampled EfficientZero draws."""
    chance_codes: Annotated[Annotated[int, Field(ge=1, le=256)] | None, _FOR_UNNAMED_CHANCE] = None
    """How many outcomes of chance Stochastic MuZero learns to tell apart, where the world does not name them."""
    self_play: Annotated[bool | None, _FOR_TWO_PLAYERS] = None
    """On a board, the agent plays both sides. Otherwise it trains against the pack's opponent."""
    symmetries: Annotated[bool | None, _FOR_SYMMETRIES] = None
    """In a game, learn from rotated and mirrored positions too."""
    gamma: Annotated[Fraction | None, FormHeading("Targets")] = None
    """The discount per step."""
    n_step: Annotated[int, Field(ge=1, le=400)] | None = None
    """The n of n-step returns: how many rewards a target adds up before it takes the target network's value."""
    unroll: Annotated[Annotated[int, Field(ge=1, le=32)] | None, _FOR_LEARNED_MODEL] = None
    """How many steps ahead a learned model is trained to predict."""
    support: Annotated[Annotated[int, Field(ge=1, le=10_000), TypicalRange(1, 300)] | None, UsedIf(_has_value_bins)] = (
        None
    )
    """The bins of values and rewards run from minus this to this. They reach returns of about its square."""
    value_weight: Annotated[NonNegative, TypicalRange(0, 2)] | None = None
    """The coefficient of the value loss."""
    consistency_weight: Annotated[Annotated[NonNegative, TypicalRange(0, 4)] | None, _FOR_LEARNED_MODEL] = None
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


class MuZeroLearnerSettings(ReplaySettings):
    """The hyperparameters that all variants share. The defaults are for a Gymnasium environment, with slow steps."""

    learner = "worldloom.agents.muzero.learner:MuZeroLearner"
    sections = {"search": Search}
    unused_fields = ("loss",)
    size_keys = (*ReplaySettings.size_keys, "search.simulations")
    scored_by_evaluation = True
    network_types = ("feedforward", "structured", "residual")
    fixed_fields = (*ReplaySettings.fixed_fields, "support", "unroll", "samples", "chance_codes", "self_play")

    name: ClassVar[str]
    model: ClassVar[Literal["rules", "latent", "prefix", "chance"]] = "latent"
    samples_actions: ClassVar[bool] = False
    action_forms: ClassVar[tuple[ActionForm, ...]] = ("discrete",)

    worlds: int = 16
    batch_size: int = 128
    network: Architecture = feedforward(64, 64, 64, layer_norm=True)
    optimizer: Optimizer = Optimizer(learning_rate=2e-3, weight_decay=1e-4, type="adamw")
    loss: Loss = Loss()
    max_grad_norm: float = 10.0
    gamma: float = 0.997
    averaged_updates: int = 200
    capacity: int = 50_000
    simulations: int = 25
    playing_simulations: int | None = None
    root: Literal["puct", "gumbel"] = "puct"
    considered: int = 16
    exploration: float = 1.25
    noise_share: float = 0.25
    noise_alpha: float = 0.3
    temperature: float = 0.5
    exploring_steps: int | None = None
    cooling_updates: int | None = None
    random_moves: float = 0.0
    samples: int = 8
    chance_codes: int = 4
    self_play: bool = False
    symmetries: bool = True
    n_step: int = 30
    unroll: int = 5
    support: int = 100
    value_weight: float = 0.25
    consistency_weight: float = 2.0
    entropy_weight: float = 0.0
    updates_per_step: float = 0.125
    reanalysis: float = 0.0
    target_update_frequency: int = 50
    evaluation_episodes: int = 8

    @property
    def has_evaluator(self) -> bool:
        return True

    @property
    def stages_follow_evaluation(self) -> bool:
        return self.self_play

    def can_search_on_gpu(self, universe: Universe) -> bool:
        """Whether the trees and the game's rules can be on the GPU, as well as the network."""
        return universe.source.kind.cuda_search is not None and self.model == "rules" and self.self_play

    def why_the_cpu_is_faster(self, universe: Universe) -> str | None:
        if self.can_search_on_gpu(universe):
            return super().why_the_cpu_is_faster(universe)
        is_small = self.multiplications_per_step(universe) < _MIN_SIMULATION_WORK
        return "its search would wait for the GPU at each simulation of a small network" if is_small else None

    @classmethod
    def default_root(cls, kind: Kind) -> str:
        """Return the default of `root`. Chance outcomes make simulations costly, which suits Gumbel."""
        return "gumbel" if kind.has("chance_outcomes") else str(cls.model_fields["root"].default)

    def search_spec(self, universe: Universe) -> SearchSpec:
        uses_simulator, has_chance = self.model == "rules", self.model == "chance"
        return SearchSpec(
            model=self.model,
            support=0 if uses_simulator and self.self_play else self.support,
            takes_turns=self.self_play,
            gamma=self.gamma,
            simulations=self.playing_simulations or self.simulations,
            root=self.root,
            exploration=self.exploration,
            considered=self.considered,
            samples=self.samples if self.samples_actions else None,
            unroll=0 if uses_simulator else self.unroll,
            chance_codes=(len(universe.chance_names) or self.chance_codes) if has_chance else 0,
            learns_chance_codes=has_chance and not universe.chance_names,
            game_files=universe.rules_files() if uses_simulator else None,
        )

    def training_universe(self, universe: Universe) -> Universe:
        return universe.against(None) if self.self_play else universe

    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        tuned = self._board_defaults(universe) if universe.players == 2 else {}
        if universe.action_spec.axes:
            tuned |= {"n_step": 5, "gamma": 0.97}
        tuned = {
            "root": self.default_root(universe.source.kind),
            **tuned,
            **self.kind_defaults(universe, "muzero"),
        }
        return self.updated(**tuned)

    def _board_defaults(self, universe: Universe) -> dict[str, Any]:
        cells = universe.lifespan
        is_small, has_image = cells <= _SMALL_BOARD_CELLS, any(field.image for field in universe.observation.fields)
        return {
            "self_play": True,
            "worlds": 128,
            "batch_size": 256 if is_small else 128,
            "network": residual(32, 1, 128)
            if has_image and not is_small
            else feedforward(128, 128, 128, layer_norm=True),
            "gamma": 1.0 if is_small else 0.98,
            "n_step": min(cells, 64),
            "unroll": 3,
            "temperature": 1.0,
            "support": 1,
            "random_moves": 0.15 if is_small else 0.3,  # Or self-play would settle on a few games, and forget the rest.
            "exploring_steps": None if is_small else cells // 3,
            "simulations": 32 if is_small else 50,
            "noise_alpha": min(1.0, 20 / cells),
            "value_weight": 1.0,
            "consistency_weight": 0.0,
            "updates_per_step": 1 / 32,
            "evaluation_episodes": 64 if is_small else 32,
        }

    def with_pack_values(self, universe: Universe) -> Self:
        settings = super().with_pack_values(universe)
        settings = settings.updated(self_play=settings.self_play and _supports_self_play(universe))
        if reason := settings._unsupported_reason(universe):
            raise WorldloomError(f"{learner_title(self.name)} {reason}")
        return settings

    def _peak_activations(self, network: "Network") -> int:
        """Estimate the larger of an unrolled batch and the trees, whose nodes each hold a state and their edges."""
        spec, count = network.spec, network.activation_count() + 4 * self.support
        edges = (
            self.samples * (1 + spec.num_actions) if self.samples_actions else spec.num_actions
        ) + self.chance_codes
        node_size = (spec.observation_size if self.model == "rules" else network.latent_size) + 2 * edges
        trees = max(self.worlds, REANALYSE_BATCH_SIZE * bool(self.reanalysis))
        nodes = max(trees * self.simulations, self.evaluation_episodes * (self.playing_simulations or self.simulations))
        return max(count * self.batch_size * (self.unroll + 1), node_size * nodes // 3)

    def _unsupported_reason(self, universe: Universe) -> str | None:
        if self.model == "rules" and not universe.can_be_copied:
            return (
                f"needs a simulator that it can copy, and {universe.name} is {universe.source.kind.noun}. "
                "Train it with muzero, which learns a model of its own."
            )
        if self.self_play and universe.intrinsic.strategy != "none":
            return (
                "cannot add novelty in self-play, where whatever one player gains the other loses. "
                "Set search.self_play to false, to train against the opponent."
            )
        if self.network.type not in self.network_types:
            return f"cannot search with a {self.network.type} network. Choose feedforward, structured or residual."
        if self.model == "rules" and self.reanalysis and not universe.shows_whole_position:
            seen = f"remembers what it saw of {universe.source.kind.noun}, but not the state itself"
            return f"{seen}. Set search.reanalysis to 0."
        return None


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
    root: Literal["puct", "gumbel"] = "gumbel"
    simulations: int = 16


class SampledEfficientZeroSettings(EfficientZeroSettings):
    """EfficientZero with sampled actions (Hubert et al., 2021), which may be continuous."""

    name = "sampled-efficientzero"
    samples_actions = True
    action_forms = ("discrete", "continuous")
    entropy_weight: float = 5e-3


class StochasticMuZeroSettings(MuZeroLearnerSettings):
    """Stochastic MuZero (Antonoglou et al., 2022), whose model has afterstates and chance nodes."""

    name = "stochastic-muzero"
    model = "chance"
