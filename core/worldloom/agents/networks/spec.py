"""The specification of a network: its inputs, actions, architecture and search settings, as a policy stores them."""

import itertools
from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from worldloom.universe import Universe
from worldloom.universe.flatten_observation import ObservationMember
from worldloom.universe.schema.brain import Architecture, Recurrent, Residual, Structured
from worldloom.universe.spaces import ActionSpec
from worldloom.universe.universe import ObservationField, ObservationGroup, ObservationLayout


class InputGroup(BaseModel):
    """A contiguous range of inputs with an encoder of its own: an observation group, or one image."""

    model_config = ConfigDict(frozen=True)

    name: str
    group: ObservationGroup
    size: int
    image: tuple[int, ...] | None = None
    """The shape (channels, [depth,] height, width) of an image that is convolved; otherwise None."""


class StoredLayout(BaseModel):
    """What a plug-in encoder is told of the observation, beside the names of its inputs."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    fields: tuple[ObservationField, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    varies: tuple[bool, ...]

    @classmethod
    def of(cls, layout: ObservationLayout) -> Self:
        return cls(
            fields=layout.fields, low=layout.low.tolist(), high=layout.high.tolist(), varies=layout.varies.tolist()
        )

    def with_names(self, names: tuple[str, ...]) -> ObservationLayout:
        low, high = np.array([self.low, self.high], np.float32)
        return ObservationLayout(self.fields, names, low, high, np.array(self.varies))


class SearchSpec(BaseModel):
    """The model that a network searches with, and the settings of its tree search."""

    model_config = ConfigDict(frozen=True)

    model: Literal["rules", "latent", "prefix", "chance"]
    """The true simulator ("rules"), or a learned model: MuZero's, with a value prefix, or with chance nodes."""
    support: int
    """Values have a bin for each integer from -support to support. With 0, a value is a single tanh output."""
    takes_turns: bool
    gamma: float
    simulations: int
    """Simulations per move for a saved policy. Training may use fewer."""
    root: Literal["puct", "gumbel"]
    exploration: float
    """PUCT's exploration constant."""
    considered: int
    """The most actions that a Gumbel root considers."""
    samples: int | None
    """The number of actions that each node samples; None if a node has an edge for every action."""
    unroll: int
    chance_codes: int
    learns_chance_codes: bool
    """Whether the model must learn its own chance codes, because the world does not report chance outcomes."""
    game_files: dict[str, str] | None
    """The text of a game's rules by file name, from which its true simulator is built; otherwise None."""

    @property
    def discount(self) -> float:
        """The discount per edge. It is negative where players take turns, as the next position's value is theirs."""
        return -self.gamma if self.takes_turns else self.gamma


class NetworkSpec(BaseModel):
    """Everything needed to rebuild a network, so that a policy loads without its universe."""

    model_config = ConfigDict(frozen=True)

    observation_size: int
    input_names: tuple[str, ...]
    """The entries of the observation that the network reads, in the order that it reads them."""
    input_groups: tuple[InputGroup, ...]
    """Consecutive groups that together cover the inputs. Empty for a network without encoders of its own."""
    action_names: tuple[str, ...]
    action_choices: tuple[tuple[str, int], ...] = ()
    """The name and the number of options of each choice, if there are several choices in a step."""
    continuous: bool
    critic: bool
    """Whether the action outputs are followed by one more, the state value."""
    architecture: Architecture
    search: SearchSpec | None
    observation_members: tuple[ObservationMember, ...]
    """How a Gymnasium environment's native observation is flattened; empty for other universes."""
    scales_tiny_inputs: bool
    """Whether the normaliser scales up inputs whose standard deviation is far below 0.01."""
    encoder_layout: StoredLayout | None = None
    """The layout of the observation, all of which a plug-in encoder reads; None without such an encoder."""

    @classmethod
    def from_universe(
        cls, universe: Universe, architecture: Architecture, *, critic: bool, search_spec: SearchSpec | None = None
    ) -> Self:
        layout, block = universe.observation, architecture.block
        groups = list(_input_groups(layout, convolve=isinstance(block, Recurrent | Residual)))
        if architecture.encoder:
            columns, groups = list(range(layout.size)), []
        elif isinstance(block, Structured | Recurrent | Residual):
            columns = [column for _, group_columns in groups for column in group_columns]
        else:
            columns, groups = sorted(column for _, group_columns in groups for column in group_columns), []
        return cls(
            observation_size=layout.size,
            input_names=tuple(layout.names[column] for column in columns),
            input_groups=tuple(group for group, _ in groups),
            action_names=universe.action_names,
            action_choices=tuple((universe.action_choices or {}).items()),
            continuous=bool(universe.action_spec.axes),
            critic=critic,
            architecture=architecture,
            search=search_spec,
            observation_members=layout.members,
            scales_tiny_inputs=layout.may_be_tiny,
            encoder_layout=StoredLayout.of(layout) if architecture.encoder else None,
        )

    @property
    def num_inputs(self) -> int:
        return len(self.input_names)

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    def action_spec(self) -> ActionSpec:
        """Return the spec of the actions in the network's own units, in which a continuous one is from -1 to 1."""
        ones = np.ones(self.num_actions, np.float32)
        bounds = (-ones, ones) if self.continuous else None
        return ActionSpec.of(self.action_names, bounds=bounds, choices=dict(self.action_choices))

    def names_by_group(self) -> Iterator[tuple[InputGroup, tuple[str, ...]]]:
        """Yield each input group with the names of its inputs."""
        names = iter(self.input_names)
        return ((group, tuple(itertools.islice(names, group.size))) for group in self.input_groups)


def _input_groups(layout: ObservationLayout, *, convolve: bool) -> Iterator[tuple[InputGroup, list[int]]]:
    """Yield each input group with its columns of the observation.

    Constant inputs are left out, unless an image needs them or every input is constant.
    """
    is_used = (layout.varies | ~layout.varies.any()).tolist()
    groups: dict[ObservationGroup, list[int]] = {}
    for field in layout.fields:
        columns = range(field.offset, field.offset + field.size)
        if not (varying := [column for column in columns if is_used[column]]):
            continue
        if convolve and field.image:
            yield InputGroup(name=field.name, group=field.group, size=field.size, image=field.image), list(columns)
        else:
            groups.setdefault(field.group, []).extend(varying)
    for group, varying in sorted(groups.items()):
        yield InputGroup(name=group, group=group, size=len(varying)), varying
