"""The description of a network: what it reads, what it chooses among, and its layers."""

import itertools
from collections.abc import Iterator
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from worldloom.universe import Universe
from worldloom.universe.members import Member
from worldloom.universe.schema.brain import Architecture, Recurrent, Residual, Structured
from worldloom.universe.universe import Group, ObservationLayout


class Sense(BaseModel):
    """A run of inputs that has an encoder of its own: an observation group, or one image."""

    model_config = ConfigDict(frozen=True)

    name: str
    group: Group
    size: int
    image: tuple[int, ...] | None = None
    """(channels, [depth,] height, width), if it is convolved."""


class Lookahead(BaseModel):
    """What a network has for searching, and how it searches."""

    model_config = ConfigDict(frozen=True)

    model: Literal["rules", "latent", "prefix", "chance"]
    """The true simulator, or a learned model: plain, with a value prefix, or with afterstates."""
    support: int
    """Values have a bin for each whole number from minus this to this. With 0, a value is one tanh."""
    takes_turns: bool
    gamma: float
    simulations: int
    """Of a saved policy. Training may have fewer."""
    root: Literal["puct", "gumbel"]
    exploration: float
    considered: int
    samples: int | None
    """The actions that each node draws; None if it has them all."""
    unroll: int
    chance_codes: int
    learns_chance_codes: bool
    """Whether it tells the outcomes of chance apart by itself, as the world does not."""
    game_files: dict[str, str] | None
    """For the true simulator of a game: the file that has its rules, by name."""

    @property
    def discount(self) -> float:
        """Where players take turns it is negative, as what the next position is worth is the other's gain."""
        return -self.gamma if self.takes_turns else self.gamma


class Blueprint(BaseModel):
    """All that is needed to build a network again, so that a policy loads without its universe."""

    model_config = ConfigDict(frozen=True)

    observation_size: int
    input_names: tuple[str, ...]
    """The entries of the observation that the network reads, in the order that it reads them."""
    input_groups: tuple[Sense, ...]
    """They divide the inputs among them, in order. A network without encoders has none."""
    action_names: tuple[str, ...]
    continuous: bool
    critic: bool
    """Whether the scores are followed by one more output, the value of the state."""
    architecture: Architecture
    search: Lookahead | None
    observation_members: tuple[Member, ...]
    """How the observation comes from a Gymnasium environment's own."""
    scales_tiny_inputs: bool
    """Whether inputs that vary by far less than 0.01 are magnified."""

    @classmethod
    def of(
        cls, universe: Universe, architecture: Architecture, *, critic: bool, lookahead: Lookahead | None = None
    ) -> Self:
        layout, block = universe.observation, architecture.block
        senses = list(_senses(layout, convolve=isinstance(block, Recurrent | Residual)))
        if isinstance(block, Structured | Recurrent | Residual):
            columns = [column for _, read in senses for column in read]
        else:
            columns, senses = sorted(column for _, read in senses for column in read), []
        return cls(
            observation_size=layout.size,
            input_names=tuple(layout.names[column] for column in columns),
            input_groups=tuple(sense for sense, _ in senses),
            action_names=universe.action_names,
            continuous=universe.action_bounds is not None,
            critic=critic,
            architecture=architecture,
            search=lookahead,
            observation_members=layout.members,
            scales_tiny_inputs=layout.may_be_tiny,
        )

    @property
    def inputs(self) -> int:
        return len(self.input_names)

    @property
    def actions(self) -> int:
        return len(self.action_names)

    def names_by_sense(self) -> Iterator[tuple[Sense, tuple[str, ...]]]:
        names = iter(self.input_names)
        return ((sense, tuple(itertools.islice(names, sense.size))) for sense in self.input_groups)


def _senses(layout: ObservationLayout, *, convolve: bool) -> Iterator[tuple[Sense, list[int]]]:
    """Each with its columns. Inputs that cannot vary are left out, unless an image needs them or none can vary."""
    useful = (layout.varies | ~layout.varies.any()).tolist()
    groups: dict[Group, list[int]] = {}
    for field in layout.fields:
        columns = range(field.offset, field.offset + field.size)
        if not (varying := [column for column in columns if useful[column]]):
            continue
        if convolve and field.image:
            yield Sense(name=field.name, group=field.group, size=field.size, image=field.image), list(columns)
        else:
            groups.setdefault(field.group, []).extend(varying)
    for group, varying in sorted(groups.items()):
        yield Sense(name=group, group=group, size=len(varying)), varying
