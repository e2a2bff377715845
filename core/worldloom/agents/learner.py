"""The base class of all learners, and the interface through which a trainer drives them.

The trainer calls `act` and `observe` around each step of the worlds, and then `learn` for as long as `due` holds. The
other hooks, `prepare_step`, `set_stage` and `after_log`, do nothing unless a learner overrides them. Each call is a few
milliseconds of work, and the learner's state may be saved after any but `act`.
"""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils import vector_to_parameters

from worldloom.agents.config import LearnerSettings
from worldloom.agents.cuda_graphs import CudaGraphCache
from worldloom.agents.gradient_stats import GradientStats
from worldloom.agents.metrics import MeanMetrics
from worldloom.agents.networks.normalisers import RewardNormaliser
from worldloom.agents.networks.target import TargetNetwork
from worldloom.agents.optimiser import ModuleOptimiser, NetworkOptimiser, Optimiser
from worldloom.agents.policy import Policy
from worldloom.agents.state import State, Stateful
from worldloom.errors import WorldloomError
from worldloom.notices import Notifier
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Optimizer
from worldloom.worlds import World

_Result = TypeVar("_Result")
_Module = TypeVar("_Module", bound=nn.Module)


@dataclass(frozen=True)
class Transition:
    """The result of one step in each of W worlds, before any was reset. The tensors are valid only during the call."""

    rewards: Tensor  # [W]
    terminated: Tensor  # [W] bool: the episode reached a terminal state
    ended: Tensor  # [W] bool: terminated, or truncated at the lifespan
    observations: Tensor  # [W, O]
    allowed: Tensor  # [W, A] bool: the next action mask, in which a row may be all False
    any_truncated: bool
    """False only if no world was truncated. This and `episodes` spare a learner from syncing with the device."""
    episodes: int
    """The number of episodes finished so far in the run."""
    chance: Tensor | None = None  # [W]: the code of each chance outcome, if the world reports it


class LossTerm(nn.Module):
    """A term of the loss, for a learner to list in `loss_terms`. Its own layers are trained and saved."""

    coefficient: ClassVar[str]
    """The name of the learner's setting by which the term is multiplied. While that is 0, it is not computed."""

    def __init__(self, learner: "Learner") -> None:
        super().__init__()
        self.learner = learner

    def forward(self, batch: Any, outputs: Any) -> Tensor:
        """Return the term, whose mean is added to the loss. Each learner's `losses.py` describes the two arguments."""
        raise NotImplementedError


class _AddedTerm(NamedTuple):
    name: str
    module: LossTerm
    metrics: MeanMetrics
    optimiser: Optimiser | None


class Learner(Stateful, Notifier, ABC):
    """A network with an algorithm that trains it.

    The policy that it hands out uses a moving average of the network's weights. Each update adds noise to the weights,
    which does little harm while exploring, but can send a greedy agent round in circles.
    """

    settings_type: ClassVar[type[LearnerSettings]]
    health_metrics: tuple[str, ...] = ()
    """The names of the metrics that each update reports, such as its losses."""
    loss_terms: ClassVar[Mapping[str, type[LossTerm]]] = {}
    """The terms that `add_loss_terms` adds to the loss, by the names of their curves."""
    log_interval: ClassVar[int] = 64
    """The fewest steps of each world between two logged points of the training curves."""
    reads_worlds: ClassVar[bool] = False
    """Whether `prepare_step` is called with the worlds themselves, which then step on the host and never on a GPU."""
    capturable: ClassVar[bool] = False
    """Whether its methods may be captured as CUDA graphs, by the rules in `cuda_graphs`. A subclass that defines
    methods or loss terms must set this again itself: a graph would miss a setting that they change, for example."""
    saved = {
        "network": "network",
        "_averaged_weights": "averaged_weights",
        "generator": "rng",
        "optimiser": "optimizer",
        "reward_normaliser": "reward_scale",
        "health": "metrics",
        "_gradient_stats": "gradient_stats",
        "recurrent_state": "hidden_state",
    }

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for members in map(vars, cls.__mro__):
            has_methods = any(inspect.isfunction(member) or isinstance(member, property) for member in members.values())
            if has_methods or "capturable" in members or "loss_terms" in members:
                cls.capturable = members.get("capturable", False)
                return

    def __init__(self, universe: Universe, settings: LearnerSettings, generator: torch.Generator) -> None:
        """The learner lives on the generator's device, and draws random numbers only from that generator."""
        self.settings = settings
        self.network = settings.untrained_network(universe, generator)
        self.generator = generator
        self.graphs = CudaGraphCache(generator.device, generator, enabled=self.capturable and self.network.capturable)
        self._gradient_stats = GradientStats(self.network, generator.device)
        self.optimiser = NetworkOptimiser(
            self.network, settings.optimizer, settings.max_grad_norm, self._gradient_stats, settings.averaged_updates
        )
        self._averaged_weights = self.optimiser.averaged_weights
        self.reward_normaliser = RewardNormaliser(settings.worlds, settings.gamma, generator.device)
        self.health = MeanMetrics(self.health_metrics, generator.device)
        """The running means of the `health_metrics`, to which each update adds."""
        self.recurrent_state = self.network.initial_recurrent_state(settings.worlds)
        self._parts: dict[str, Stateful] = {}
        """What a checkpoint holds besides `saved`, by key: further optimisers, target networks and loss terms."""
        self._other_optimisers: dict[ModuleOptimiser, str | None] = {}
        """Each with the name of the setting that holds its learning rate, if it has one of its own."""
        self._has_added_terms = False
        self._terms = [self._new_term(name, term_type) for name, term_type in self.loss_terms.items()]

    def set_stage(self, universe: Universe, *, difficulty: float, is_new: bool) -> None:
        """Prepare for a stage, whose overrides `universe` has. This comes first, and after each `apply_settings`.

        `is_new` is false where the stage is the same as before, and its pack was edited.
        """

    def prepare_step(self, world: World) -> bool:
        """Do some of the work that the next `act` needs, such as a search. Return True to be called again first.

        It is called only if `reads_worlds` is set, and must leave the worlds as they are.
        """
        return False

    @abstractmethod
    def act(self, observations: Tensor, action_mask: Tensor) -> Tensor:
        """Return exploratory actions for observations [W, O] and an action mask [W, A], whose rows may be all False.

        Discrete actions are integers [W], or [W, K] for K choices. Continuous ones are floats [W, A] within the bounds.
        """

    def observe(self, transition: Transition) -> None:
        """Record the transition that the last actions caused."""
        self.track_episodes(transition.rewards, transition.ended)

    def truncate_episodes(self, observations: Tensor) -> None:
        """Truncate every episode at these observations, as a time limit would. The next `act` starts new episodes."""
        self.reward_normaliser.end_episodes()
        if self.recurrent_state is not None:
            self.recurrent_state.zero_()

    @property
    @abstractmethod
    def due(self) -> bool:
        """Whether `learn` must be called before the next `act`."""

    def run_step(self, step: Callable[..., None], *arguments: Any, variant: Hashable) -> None:
        """Call `step`, a capturable function that runs `act`, the worlds' step and `observe` on the device.

        A learner whose `act` and `observe` are capturable too overrides this to make one CUDA graph of the whole.
        """
        step(*arguments)

    @property
    def is_between_rollouts(self) -> bool:
        """Whether it has finished learning from the steps that it collected, so that no rollout is under way."""
        return not self.due

    @abstractmethod
    def learn(self) -> None:
        """Make one gradient update."""

    def uncertainty(self) -> float | None:
        """Return the policy's recent entropy as a fraction of the maximum, from 0 to 1; None until it is known."""
        return None

    def apply_settings(self, settings: LearnerSettings) -> None:
        """Continue with new settings, which must agree with the current ones in their `fixed_fields`."""
        self.settings = settings
        self.graphs.clear()
        self.optimiser.apply_settings(settings.optimizer, settings.max_grad_norm)
        self.optimiser.averaging_span = settings.averaged_updates
        for optimiser, learning_rate in self._other_optimisers.items():
            optimiser.apply_settings(self._optimiser_settings(learning_rate), settings.max_grad_norm)
        self.reward_normaliser.gamma = settings.gamma

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        """Load a state dict into the network before training starts, as for transfer learning."""
        self.network.load_state_dict(weights)
        for part in self._parts.values():
            if isinstance(part, TargetNetwork):
                part.update()

    def non_finite(self) -> str | None:
        """Return the name of the first loss since `take_metrics`, or else trained tensor, that is not finite."""
        for term in self._terms:
            if not math.isfinite(term.metrics.means().get(term.name, 0)):
                return term.name
        for name, mean in self.health.means().items():
            if name.endswith("loss") and not math.isfinite(mean):
                return name
        tensors = self.network.finite_tensors()
        for optimiser in self._other_optimisers:
            tensors |= optimiser.module.named_parameters(optimiser.name)
        finite = torch.stack([tensor.isfinite().all() for tensor in tensors.values()]).tolist()
        return next((name for name, is_finite in zip(tensors, finite, strict=True) if not is_finite), None)

    def take_metrics(self) -> dict[str, float]:
        """Return the training metrics since the last call, and reset them."""
        metrics = self.health.take() | self._gradient_stats.take() | {"learning_rate": self.optimiser.learning_rate}
        for optimiser in self._other_optimisers:
            metrics |= optimiser.take_metrics()
        for term in self._terms:
            metrics |= term.metrics.take()
        return metrics

    def state(self) -> State:
        return super().state() | {key: part.state() for key, part in self._parts.items()}

    def restore(self, state: State) -> None:
        super().restore(state)
        for key, part in self._parts.items():
            part.restore(state[key])

    def after_log(self, success_rate: float | None) -> None:
        """React to progress, after each `take_metrics`. The rate is None until enough episodes of this stage ended."""

    def take_notices(self) -> list[str]:
        return self.graphs.take_notices() + super().take_notices()

    @property
    def is_self_play(self) -> bool:
        """Whether it plays both sides, so that training's episodes say nothing of its strength."""
        return False

    @property
    def imitation_phase(self) -> str | None:
        """For a learner that imitates: "preparing", "imitating" or "reinforcing"."""
        return None

    @property
    def reward_scale(self) -> float:
        """The number that rewards are divided by before the network learns their values."""
        return self.reward_normaliser.scale().item()

    def policy(self) -> Policy:
        """Return the policy as an independent copy on the CPU, with the averaged weights."""
        network = self.network.frozen_copy()
        if self.optimiser.updates:
            pairs = zip(network.parameters(), self.network.parameters(), strict=True)
            trained = [copy for copy, original in pairs if original.requires_grad]
            vector_to_parameters(self._averaged_weights.to("cpu", copy=True), trained)
            if network.encoder:
                network.encoder.use_averaged_statistics()
        return Policy(network, self.reward_scale)

    def add_optimiser(
        self, name: str, module: nn.Module | nn.Parameter, *, learning_rate: str | None = None
    ) -> Optimiser:
        """Move a module or a parameter to the learner's device, and return an optimiser of its own for it.

        Both are saved, checked for divergence and logged under `name`. The optimiser has the type, schedule and
        clipping of the network's, and its rate too, unless `learning_rate` names another setting.
        """
        module = (nn.ParameterList([module]) if isinstance(module, nn.Parameter) else module).to(self.generator.device)
        trained = {weights for weights in module.parameters() if weights.requires_grad}
        if not trained:
            raise self._misuse(f"{name} has no trainable parameters")
        if any(trained.intersection(each.module.parameters()) for each in (self.optimiser, *self._other_optimisers)):
            raise self._misuse(f"{name} holds parameters that another optimiser trains, such as the network's")
        optimiser = ModuleOptimiser(name, module, self._optimiser_settings(learning_rate), self.settings.max_grad_norm)
        self._add_part(name, optimiser)
        self._other_optimisers[optimiser] = learning_rate
        return optimiser

    def add_target_network(self, name: str, module: _Module) -> TargetNetwork[_Module]:
        """Move a module to the learner's device, and return a target network for it, which is saved under `name`."""
        self._add_part(name, target := TargetNetwork(module.to(self.generator.device)))
        return target

    def add_loss_terms(self, loss: Tensor, batch: object, outputs: object) -> Tensor:
        """Return the loss plus each of the `loss_terms` times its coefficient, and log the terms."""
        self._has_added_terms = True
        for term in self._active_terms():
            value = term.module(batch, outputs)
            if not (isinstance(value, Tensor) and value.requires_grad):
                raise self._misuse(f"the loss term {term.name} does not return a tensor that has a gradient")
            if value.ndim == 2 and value.shape[0] == value.shape[1] > 1:
                self.notify_once(
                    f"The loss term {term.name} has the shape {list(value.shape)}, as if [B, 1] were broadcast "
                    "against [B]. If you mean that, return its mean."
                )
            term.metrics.add(**{term.name: (mean := value.mean())})
            loss = loss + getattr(self.settings, term.module.coefficient) * mean
        return loss

    def track_episodes(self, rewards: Tensor, ended: Tensor) -> None:
        """Update the reward normaliser, and zero the recurrent state of the worlds whose episodes ended."""
        self.reward_normaliser.update(rewards, ended)
        if self.recurrent_state is not None:
            self.recurrent_state.masked_fill_(ended[:, None, None], 0)

    def set_recurrent_state(self, recurrent_state: Tensor | None) -> None:
        """Keep the state that the network returned, in place, for the next `act`."""
        if self.recurrent_state is not None and recurrent_state is not None:
            self.recurrent_state.copy_(recurrent_state)

    def run_update(self, function: Callable[..., _Result], *arguments: Any, variant: Hashable = None) -> _Result:
        """Like `CudaGraphCache.run`, for a function that makes any of the optimisers step."""
        sampling = [optimiser.samples_next_update for optimiser in (self.optimiser, *self._other_optimisers)]
        return self.graphs.run(function, *arguments, variant=(variant, *sampling))

    def gradient_step(self, loss: Tensor, *others: Optimiser) -> Tensor:
        """Update the network, and return the gradient's norm.

        The loss terms' own layers learn from the same loss, and so do the modules of the `others`.
        """
        if self._terms and not self._has_added_terms:
            self.notify_once(f"{type(self).__name__} lists `loss_terms`, but updates without calling `add_loss_terms`.")
        of_terms = [term.optimiser for term in self._active_terms() if term.optimiser]
        return self.optimiser.minimise(loss, *others, *of_terms)

    def _new_term(self, name: str, term_type: type[LossTerm]) -> _AddedTerm:
        if name in self.health_metrics:
            raise self._misuse(f"the loss term {name} has the name of another curve")
        self._number_setting(getattr(term_type, "coefficient", None), f"the `coefficient` of the loss term {name}")
        module = term_type(self).to(self.generator.device)
        self._add_part(f"{name}_metrics", metrics := MeanMetrics((name,), self.generator.device))
        is_trained = any(weights.requires_grad for weights in module.parameters())
        return _AddedTerm(name, module, metrics, self.add_optimiser(name, module) if is_trained else None)

    def _active_terms(self) -> list[_AddedTerm]:
        return [term for term in self._terms if getattr(self.settings, term.module.coefficient)]

    def _add_part(self, key: str, part: Stateful) -> None:
        if not key.isidentifier():
            raise self._misuse(f"the name {key!r} is not made of letters, digits and underscores")
        if self._is_taken(key):
            raise self._misuse(f"two things are saved under the name {key}")
        self._parts[key] = part

    def _is_taken(self, key: str) -> bool:
        return key in self._parts or super()._is_taken(key)

    def _optimiser_settings(self, learning_rate: str | None) -> Optimizer:
        if learning_rate is None:
            return self.settings.optimizer
        rate = self._number_setting(learning_rate, "the `learning_rate` of an optimiser")
        return self.settings.optimizer.model_copy(update={"learning_rate": rate})

    def _number_setting(self, name: object, subject: str) -> float:
        value = getattr(self.settings, name, None) if isinstance(name, str) else None
        if not isinstance(value, int | float):
            raise self._misuse(f"{subject} is {name!r}, and must name a setting that is a number")
        return value

    def _misuse(self, problem: str) -> WorldloomError:
        return WorldloomError(f"the learner {type(self).__name__} cannot be trained, as {problem}")
