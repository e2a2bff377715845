"""The hyperparameters of AlphaZero and the MuZero family, with defaults for each kind of pack."""

from typing import Any, ClassVar, Literal, Self

from worldloom.agents.config import ReplaySettings, feedforward
from worldloom.agents.networks.network import Network
from worldloom.agents.networks.spec import SearchSpec
from worldloom.errors import WorldloomError
from worldloom.kinds.games.universe import GridGame
from worldloom.universe import Universe
from worldloom.universe.relevance.search import default_root
from worldloom.universe.schema.brain import Architecture, Loss, Optimizer, Residual
from worldloom.universe.schema.learners import learner_title

REANALYSE_BATCH_SIZE = 256

_SMALL_BOARD_CELLS = 16
"""Up to this many cells, an MLP learns sooner than a convolutional network."""


def residual(channels: int, blocks: int, *widths: int) -> Architecture:
    """Return the architecture of a residual tower, followed by hidden layers of these widths."""
    return Architecture(type="residual", residual=Residual(channels=channels, blocks=blocks, hidden_layers=[*widths]))


def _supports_self_play(universe: Universe) -> bool:
    """Whether the universe has two players and can remove its opponent. A plug-in's game may lack `against`."""
    return universe.players == 2 and type(universe).against is not Universe.against


class MuZeroLearnerSettings(ReplaySettings):
    """The hyperparameters that all variants share. The defaults are for a Gymnasium environment, with slow steps."""

    has_critic = True
    network_types = ("feedforward", "structured", "residual")
    fixed_fields = (*ReplaySettings.fixed_fields, "support", "unroll", "samples", "chance_codes", "self_play")

    name: ClassVar[str]
    model: ClassVar[Literal["rules", "latent", "prefix", "chance"]] = "latent"
    samples_actions: ClassVar[bool] = False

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
        return universe.kind == "game" and self.model == "rules" and self.self_play

    def search_spec(self, universe: Universe) -> SearchSpec:
        uses_simulator, has_chance = self.model == "rules", self.model == "chance"
        stem = universe.source.kind.required[0]
        rules = getattr(universe, "rules", None) if uses_simulator and isinstance(universe, GridGame) else None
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
            game_files=rules and {f"{stem}.yaml": rules.model_dump_json(exclude_defaults=True)},
        )

    def training_universe(self, universe: Universe) -> Universe:
        return universe.against(None) if self.self_play else universe

    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        if universe.players == 2:
            tuned = self._board_defaults(universe)
        else:
            tuned = {"game": self._tile_defaults, "town": self._town_defaults}.get(universe.kind, dict)()
        if universe.action_bounds:
            tuned |= {"n_step": 5, "gamma": 0.97}
        if universe.kind == "gym" and any(field.image for field in universe.observation.fields):
            tuned["network"] = residual(16, 1, 128)
        return self._updated(root=default_root(self.name, universe.source.kind), **tuned)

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

    def _tile_defaults(self) -> dict[str, Any]:
        return {
            "worlds": 256,
            "batch_size": 256,
            "network": feedforward(256, 128, 128, layer_norm=True),
            "gamma": 0.98,
            "n_step": 10,
            "unroll": 2,
            "support": 60,
            "simulations": 12,
            "symmetries": False,  # Good play keeps to one corner, and learning all four takes several times as long.
            "value_weight": 1.0,
            "consistency_weight": 0.0,
            "updates_per_step": 1 / 64,
            "evaluation_episodes": 32,
        }

    def _town_defaults(self) -> dict[str, Any]:
        return {
            "worlds": 128,
            "gamma": 0.99,
            "simulations": 16,
            "temperature": 1.0,
            "updates_per_step": 1 / 64,
            "evaluation_episodes": 32,
        }

    def _with_own_section(self, universe: Universe) -> Self:
        settings = self._updated(**dict(universe.brain.search))._with_replay(universe)
        settings = settings._updated(self_play=settings.self_play and _supports_self_play(universe))
        if reason := settings._unsupported_reason(universe):
            raise WorldloomError(f"{learner_title(self.name)} {reason}")
        return settings

    def _peak_activations(self, network: Network) -> int:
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
        if universe.action_bounds is not None and not self.samples_actions:
            return (
                f"chooses among a list of actions, but those of {universe.name} are continuous. "
                "Train it with sampled-efficientzero."
            )
        if self.self_play and universe.intrinsic.strategy != "none":
            return (
                "cannot add novelty in self-play, where whatever one player gains the other loses. "
                "Set search.self_play to false, to train against the opponent."
            )
        if self.network.type not in self.network_types:
            return f"cannot search with a {self.network.type} network. Choose feedforward, structured or residual."
        if self.model == "rules" and self.reanalysis and not isinstance(universe, GridGame):
            seen = f"remembers what it saw of {universe.source.kind.noun}, but not the state itself"
            return f"{seen}. Set search.reanalysis to 0."
        return None
