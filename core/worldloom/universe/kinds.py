"""`Kind`, which describes a kind of pack, and the registry that finds a pack's kind by the names of its files."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any, Literal, get_args, get_type_hints

from worldloom.errors import WorldloomError
from worldloom.plugins import BUILT_IN_KINDS, installed_plugins, load_plugin
from worldloom.universe.schema.base import File

Feature = Literal["continuous_actions", "symmetries", "chance_outcomes", "two_players"]
StudioHook = Literal[
    "action_keys",
    "adapt_rows",
    "default_overrides",
    "effective_pack",
    "explain_action",
    "form_context",
    "inspect_view",
    "outline",
    "reward_curve",
    "term_titles",
    "what_if_sliders",
]
"""The parts of the studio that a kind may replace. Each one's default is where `kind_hook` is called with its name."""


@dataclass(frozen=True)
class Kind:
    """A kind of pack, such as a town or a ragdoll: its files and schemas, its compiler and its world."""

    noun: str
    """What messages call a pack of this kind, with the article: "a town"."""
    parsed: type[Any]
    """A dataclass with a field for each file, named by the file's stem and typed by its schema."""
    required: tuple[str, ...]
    """The files that every pack of this kind has, and no pack of another."""
    compiler: str
    """`module:function`, which takes the parsed files and the `Findings` and returns a universe. Imported lazily."""
    world: str
    """`module:class`, which takes the universe, the number of worlds and a `seed`. Imported lazily."""
    is_threaded: bool = False
    """Whether the world class also takes `threads`."""
    has_meters: bool = False
    """Whether its packs have meters, on which difficulty, modifiers and the reward's formula act."""
    stages_change: str = "the rules and the learner's settings"
    """What curriculum stages can change in this kind, worded as the end of a sentence."""
    episode_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """The keys that set an episode's task and length, under the stem of the one file that holds them."""
    _: KW_ONLY
    features: tuple[Feature, ...] | None = None
    """What its universes can have. Settings for anything else count as unused. With None, nothing is ruled out."""
    inherited: tuple[str, ...] = ()
    """The stems of the files that a pack which lacks them takes from the folder above."""
    shorthand: Callable[[str], tuple[str, dict[str, bytes]]] | None = None
    """Returns the name and the files of the pack that `stem:text`, such as `gym:CartPole-v1`, stands for."""
    precompile: tuple[str, ...] = ()
    """A pack and then its overrides, whose world uses all the kind's kernels, so that opening it fills their cache."""
    cuda_world: str | None = None
    """`module:function`, which takes a GPU. It returns a function that copies a world there, or why it cannot."""
    cuda_search: str | None = None
    """`module:function`, which takes a GPU. It returns a function that makes a search of self-play there, or why it
    cannot."""
    teacher: str | None = None
    """`module:class` of a `Teacher`, which takes a seed. Only with one can a run imitate it, or demonstrations."""
    teacher_field: str | None = None
    """The observation field that the teacher steers by, which a run that imitates it adds to its pack."""
    teacher_inputs: str | None = None
    """`module:function`, which takes a universe. It returns the pack with `teacher_field` observed too, or None."""
    learner_defaults: str | None = None
    """`module:function`, which takes a universe and "ppo", "dqn" or "muzero". It returns, by name, the settings that
    suit the kind better than that family's defaults."""
    explainer: str | None = None
    """`module:class` of an `Explainer`, which tells Inspect what the kind's states and observations mean."""
    editors: tuple[str, ...] = ()
    """`module:Class` of each of its tabs in the studio's Design perspective. With none, each file gets a form."""
    studio_hooks: Mapping[StudioHook, str] = field(default_factory=dict, compare=False)
    """`module:name` of what the studio uses in place of its default, for each part that the kind replaces."""

    def __post_init__(self) -> None:
        if unknown := self.studio_hooks.keys() - get_args(StudioHook):
            raise ValueError(f'there is no studio hook "{min(unknown)}". They are {", ".join(get_args(StudioHook))}')

    @cached_property
    def schemas(self) -> dict[str, type[File]]:
        """The schema of each file by its stem, in reading order."""
        return get_type_hints(self.parsed)

    def has(self, feature: Feature) -> bool:
        """Whether the kind lists a feature."""
        return feature in (self.features or ())

    def may_have(self, feature: Feature) -> bool:
        """Whether the kind leaves a feature possible."""
        return self.features is None or feature in self.features


def kind_names(stems: Collection[str | None]) -> list[str]:
    """Return the registry's names for the kinds that files with these stems indicate, without loading any.

    A file of a lower rank may hold notes in a pack of a higher one, and so does not count there. Plug-ins rank last.
    """
    for rank in (*BUILT_IN_KINDS, installed_plugins("kinds")):
        if names := [name for name in rank if name in stems]:
            return names
    return []


def detect_kinds(stems: Collection[str | None]) -> list[Kind]:
    """Load the kinds that files with these stems indicate. A valid pack has exactly one."""
    return list(dict.fromkeys(map(load_kind, kind_names(stems))))


def kind_of_parsed(pack: Any) -> Kind:
    """Return the kind of a pack, given its parsed files."""
    return next(kind for kind in detect_kinds(vars(pack)) if isinstance(pack, kind.parsed))


@cache
def load_kind(name: str) -> Kind:
    """Import a kind, by the stem of a file that marks its packs."""
    target = next((rank[name] for rank in BUILT_IN_KINDS if name in rank), None)
    if not isinstance(kind := resolve_name(target) if target else load_plugin("kinds", name), Kind):
        raise WorldloomError(f"the plug-in {name} cannot be used: its entry point does not name a Kind")
    if name not in kind.schemas:
        raise WorldloomError(
            f"the plug-in {name} cannot be used: the pack of {kind.noun} has no field {name}, for {name}.yaml\n"
            "hint: name the entry point and the field after the file that marks its packs"
        )
    return kind


def default_kind() -> Kind:
    """Return the kind that a pack is read as if none of its files marks it."""
    return load_kind(next(iter(BUILT_IN_KINDS[0])))


def built_in_kinds() -> list[Kind]:
    """Load the kinds that come with Worldloom."""
    return list(dict.fromkeys(load_kind(name) for rank in BUILT_IN_KINDS for name in rank))


def all_schemas() -> dict[str, type[File]]:
    """Return the schemas of the built-in kinds by file stem. A file that several kinds have has one schema."""
    return {stem: schema for kind in built_in_kinds() for stem, schema in kind.schemas.items()}


def describe_required_files() -> str:
    """Return a phrase that lists the files by which a folder becomes a pack, of whichever kind."""
    choices = [" + ".join(f"{stem}.yaml" for stem in kind.required) for kind in built_in_kinds()]
    return f"one of these: {', '.join([*choices, *(f'{name}.yaml' for name in installed_plugins('kinds'))])}"
