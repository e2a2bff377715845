"""List the stacks of layers in an architecture, and add, remove and resize their layers."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import Architecture, Dueling, Feedforward, Recurrent, Residual, Structured
from worldloom_studio.models.design.network.learner_preview import LearnerPlan
from worldloom_studio.models.workspace.document import Document

ARCHITECTURE = ("brain", "architecture")
ENCODER = (*ARCHITECTURE, "encoder")
FILTER_LISTS = ("kernel_sizes", "strides", "padding")
"""The lists that, like `channels`, have an entry for every convolutional layer."""

_ENCODERS = {"spatial": "position_encoder", "bars": "meter_encoder", "affordance": "affordance_encoder"}

_DEFAULT_WIDTH = 128


@dataclass(frozen=True)
class LayerStack:
    """A stack of layers, which the pack gives as a list of widths."""

    label: str
    keys: tuple[str, ...]
    """The list's path within the architecture."""
    modules: tuple[str, ...]
    """The network's modules that are built from the list. A layer's part has the key `<module>.<index>`."""

    @property
    def path(self) -> PackPath:
        return (*ARCHITECTURE, *self.keys)

    @property
    def may_be_empty(self) -> bool:
        return self.keys[-1] == "shared_layers"

    def widths(self, architecture: Architecture) -> list[int]:
        return nested_value(architecture, self.keys)


def layer_stacks(plan: LearnerPlan) -> list[LayerStack]:
    """Return the architecture's stacks, without any encoder that has no input in this universe."""
    kind, parts = plan.settings.network.type, plan.layer_graph.layers if plan.layer_graph else ()
    input_groups = {part.label: len(part.shape) > 1 for part in parts if part.kind == "input"}
    stacks: dict[tuple[str, ...], tuple[str, list[str]]]
    match plan.settings.network.block:
        case Feedforward():
            stacks = {("hidden_layers",): ("Layers", ["layers"])}
        case Dueling():
            stacks = {
                ("shared_layers",): ("Shared layers", ["layers"]),
                ("advantage_stream", "hidden_layers"): ("Advantage stream", ["head.advantage_layers"]),
                ("value_stream", "hidden_layers"): ("Value stream", ["head.value_layers"]),
            }
        case Structured():
            encoders = [f"encoders.{group}" for group in input_groups]
            stacks = {
                ("group_layers",): ("Encoder of each group", encoders),
                ("hidden_layers",): ("Layers", ["layers"]),
            }
        case Residual():
            stacks = {
                ("hidden_layers",): (
                    "Layers" if plan.settings.network.encoder else "Layers after the tower",
                    ["layers"],
                )
            }
        case Recurrent():
            stacks = {}
            if (
                images := [f"encoders.{name}.filters" for name, is_image in input_groups.items() if is_image]
            ) or not parts:
                stacks["vision_encoder", "channels"] = "Vision filters", images
            for group in (name for name, is_image in input_groups.items() if not is_image):
                key = _ENCODERS.get(group, "other_encoder")
                label = key.replace("_", " ").capitalize()
                stacks.setdefault((key, "hidden_sizes"), (label, []))[1].append(f"encoders.{group}")
            stacks["q_head", "hidden_sizes"] = "Head", ["layers"]
    if plan.settings.network.encoder:
        stacks = {keys: stack for keys, stack in stacks.items() if not keys[0].endswith(("group_layers", "_encoder"))}
    return [LayerStack(label, (kind, *keys), tuple(modules)) for keys, (label, modules) in stacks.items()]


def parts_at(plan: LearnerPlan, path: PackPath) -> list[str]:
    """Return the keys of the network's parts whose size is set at `path`."""
    return [key for key, part_path in _part_paths(plan) if part_path == path]


def path_of_part(plan: LearnerPlan, key: str) -> PackPath:
    """Return the path that sets a part's size. Empty for inputs and outputs, which the universe decides."""
    return dict(_part_paths(plan)).get(key, ())


def _part_paths(plan: LearnerPlan) -> Iterator[tuple[str, PackPath]]:
    for stack in layer_stacks(plan):
        for index in range(len(stack.widths(plan.settings.network))):
            yield from ((f"{module}.{index}", (*stack.path, index)) for module in stack.modules)
    for part in plan.layer_graph.layers if plan.layer_graph else ():
        if part.kind == "memory":
            yield part.key, (*ARCHITECTURE, "recurrent", "lstm", "hidden_size")
        elif part.kind == "encoder":
            yield part.key, ENCODER
        elif plan.settings.network.type == "residual" and part.key.startswith("encoders."):
            yield part.key, (*ARCHITECTURE, "residual", "channels")
        elif part.key.endswith(".summary"):
            yield part.key, (*ARCHITECTURE, "recurrent", "vision_encoder", "output_size")


def nested_value(section: Section, keys: PackPath) -> Any:
    """Return the value at `keys` within a section. An architecture's block is found even if the pack omits it."""

    def step(owner: Any, key: Any) -> Any:
        return owner.block if isinstance(owner, Architecture) and key == owner.type else getattr(owner, key)

    return reduce(step, keys, section)


def with_defaults_written(source: PackSource, root: PackPath, section: Section, keys: PackPath) -> PackSource:
    """Write the effective value at `root` and at each key below it, where the text has none. Otherwise giving one
    setting would turn its neighbours from the tuned defaults to the schema's."""
    is_layer_edit = isinstance(section, Architecture) and keys[:1] != ("encoder",)
    if is_layer_edit and list(editing.raw_value(source, root) or ()) == ["encoder"]:
        source = editing.put(source, (*root, "type"), kind := nested_value(section, ("type",)))
        source = with_defaults_written(source, root, section, (kind,))
    for depth in range(len(keys) + 1):
        path, value = (*root, *keys[:depth]), nested_value(section, keys[:depth])
        if editing.raw_value(source, path) is None:
            if isinstance(value, Section):
                value = value.model_dump(include={"type"}) | value.model_dump(exclude_defaults=True)
            source = editing.put(source, path, value) if value else source
    return source


def set_architecture_type(document: Document, architecture: Architecture, kind: str) -> None:
    """Change the architecture's type. A new block inherits the widths; the old one stays, for going back."""
    block = architecture.block
    widths = block.q_head.hidden_sizes if isinstance(block, Recurrent) else None
    widths = widths or getattr(block, "shared_layers", None) or getattr(block, "hidden_layers", None)
    widths = widths or (block.advantage_stream.hidden_layers if isinstance(block, Dueling) else None)
    needed = {"feedforward": "hidden_layers", "dueling": "shared_layers"}.get(kind)

    def edit(source: PackSource) -> PackSource:
        source = editing.put(
            with_defaults_written(source, ARCHITECTURE, architecture, ()), (*ARCHITECTURE, "type"), kind
        )
        if needed and editing.raw_value(source, (*ARCHITECTURE, kind)) is None:
            source = editing.put(source, (*ARCHITECTURE, kind, needed), widths)
        return source

    if kind != architecture.type:
        document.apply_edit("change the type of network", edit, ARCHITECTURE)


def set_encoder(document: Document, name: str | None) -> None:
    """Choose a plug-in encoder with its default arguments or, with None, the network's own encoders."""
    architecture = document.draft.pack.brain.architecture

    def edit(source: PackSource) -> PackSource:
        if name:
            return editing.put(source, ENCODER, {"type": name})
        return editing.remove(source, ENCODER if architecture.has_layers else ARCHITECTURE)

    if name != (architecture.encoder.type if architecture and architecture.encoder else None):
        document.apply_edit("change the encoder", edit, ARCHITECTURE)


def resize_layer(
    document: Document,
    architecture: Architecture,
    stack: LayerStack,
    index: int,
    width: int,
    merge_key: Hashable | None = None,
) -> None:
    def edit(source: PackSource) -> PackSource:
        return editing.put(
            with_defaults_written(source, ARCHITECTURE, architecture, stack.keys), (*stack.path, index), width
        )

    document.apply_edit("resize a layer", edit, (*stack.path, index), merge_key)
    document.select((*stack.path, index))


def add_layer(document: Document, architecture: Architecture, stack: LayerStack) -> None:
    """Append a layer like the last one."""

    def add(source: PackSource, path: PackPath, items: list[int]) -> PackSource:
        return editing.insert(source, path, items[-1] if items else _DEFAULT_WIDTH)

    _change_lists(document, "add a layer", architecture, stack, add)


def remove_layer(document: Document, architecture: Architecture, stack: LayerStack, index: int) -> None:
    _change_lists(document, "remove a layer", architecture, stack, lambda s, path, _: editing.remove(s, (*path, index)))


def _change_lists(
    document: Document,
    label: str,
    architecture: Architecture,
    stack: LayerStack,
    change: Callable[[PackSource, PackPath, list[int]], PackSource],
) -> None:
    *owner, last = stack.keys

    def edit(source: PackSource) -> PackSource:
        for key in (last, *(FILTER_LISTS if last == "channels" else ())):
            source = with_defaults_written(source, ARCHITECTURE, architecture, (*owner, key))
            source = change(source, (*ARCHITECTURE, *owner, key), nested_value(architecture, (*owner, key)))
        return source

    document.apply_edit(label, edit, stack.path)
    document.select(stack.path)
