"""List the stacks of layers in an architecture, and add, remove and resize their layers."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import Architecture, Dueling, Feedforward, Recurrent, Residual, Structured
from worldloom_studio.models.document import Document
from worldloom_studio.models.learning.plan import Plan

ARCHITECTURE = ("brain", "architecture")
FILTER_LISTS = ("kernel_sizes", "strides", "padding")
"""The lists that, like `channels`, have an entry for every convolutional layer."""

_ENCODERS = {"spatial": "position_encoder", "bars": "meter_encoder", "affordance": "affordance_encoder"}

_FIRST_WIDTH = 128


@dataclass(frozen=True)
class Row:
    """A stack of layers, which the pack gives as a list of widths."""

    label: str
    keys: tuple[str, ...]
    """The list's path within the architecture."""
    modules: tuple[str, ...]
    """The network's modules that are built from the list. A layer's part has the key `<module>.<index>`."""

    @property
    def path(self) -> Path:
        return (*ARCHITECTURE, *self.keys)

    @property
    def may_be_empty(self) -> bool:
        return self.keys[-1] == "shared_layers"

    def widths(self, architecture: Architecture) -> list[int]:
        return member(architecture, self.keys)


def rows_of(plan: Plan) -> list[Row]:
    """Return the architecture's stacks, without any encoder that has no input in this universe."""
    kind, parts = plan.settings.network.type, plan.anatomy.parts if plan.anatomy else ()
    senses = {part.label: len(part.shape) > 1 for part in parts if part.kind == "input"}
    rows: dict[tuple[str, ...], tuple[str, list[str]]]
    match plan.settings.network.block:
        case Feedforward():
            rows = {("hidden_layers",): ("Layers", ["layers"])}
        case Dueling():
            rows = {
                ("shared_layers",): ("Shared layers", ["layers"]),
                ("advantage_stream", "hidden_layers"): ("Advantage stream", ["head.advantage_layers"]),
                ("value_stream", "hidden_layers"): ("Value stream", ["head.value_layers"]),
            }
        case Structured():
            encoders = [f"encoders.{sense}" for sense in senses]
            rows = {("group_layers",): ("Encoder of each group", encoders), ("hidden_layers",): ("Layers", ["layers"])}
        case Residual():
            rows = {("hidden_layers",): ("Layers after the tower", ["layers"])}
        case Recurrent():
            rows = {}
            if (images := [f"encoders.{name}.filters" for name, is_image in senses.items() if is_image]) or not parts:
                rows["vision_encoder", "channels"] = "Vision filters", images
            for sense in (name for name, is_image in senses.items() if not is_image):
                key = _ENCODERS.get(sense, "other_encoder")
                label = key.replace("_", " ").capitalize()
                rows.setdefault((key, "hidden_sizes"), (label, []))[1].append(f"encoders.{sense}")
            rows["q_head", "hidden_sizes"] = "Head", ["layers"]
    return [Row(label, (kind, *keys), tuple(modules)) for keys, (label, modules) in rows.items()]


def parts_at(plan: Plan, path: Path) -> list[str]:
    """Return the keys of the network's parts whose size is set at `path`."""
    return [key for key, place in _places(plan) if place == path]


def place_of(plan: Plan, key: str) -> Path:
    """Return the path that sets a part's size. Empty for inputs and outputs, which the universe decides."""
    return dict(_places(plan)).get(key, ())


def _places(plan: Plan) -> Iterator[tuple[str, Path]]:
    for row in rows_of(plan):
        for index in range(len(row.widths(plan.settings.network))):
            yield from ((f"{module}.{index}", (*row.path, index)) for module in row.modules)
    for part in plan.anatomy.parts if plan.anatomy else ():
        if part.kind == "memory":
            yield part.key, (*ARCHITECTURE, "recurrent", "lstm", "hidden_size")
        elif plan.settings.network.type == "residual" and part.key.startswith("encoders."):
            yield part.key, (*ARCHITECTURE, "residual", "channels")
        elif part.key.endswith(".summary"):
            yield part.key, (*ARCHITECTURE, "recurrent", "vision_encoder", "output_size")


def member(section: Section, keys: Path) -> Any:
    """Return the value at `keys` within a section. An architecture's block is found even if the pack omits it."""

    def step(owner: Any, key: Any) -> Any:
        return owner.block if isinstance(owner, Architecture) and key == owner.type else getattr(owner, key)

    return reduce(step, keys, section)


def spelt_out(source: PackSource, root: Path, section: Section, keys: Path) -> PackSource:
    """Write the effective value at `root` and at each key below it, where the text has none. Otherwise giving one
    setting would turn its neighbours from the tuned defaults to the schema's."""
    for depth in range(len(keys) + 1):
        path, value = (*root, *keys[:depth]), member(section, keys[:depth])
        if editing.written(source, path) is None:
            if isinstance(value, Section):
                value = value.model_dump(include={"type"}) | value.model_dump(exclude_defaults=True)
            source = editing.put(source, path, value) if value else source
    return source


def choose_type(document: Document, architecture: Architecture, kind: str) -> None:
    """Change the architecture's type. A new block inherits the widths; the old one stays, for going back."""
    block = architecture.block
    widths = block.q_head.hidden_sizes if isinstance(block, Recurrent) else None
    widths = widths or getattr(block, "shared_layers", None) or getattr(block, "hidden_layers", None)
    widths = widths or (block.advantage_stream.hidden_layers if isinstance(block, Dueling) else None)
    needed = {"feedforward": "hidden_layers", "dueling": "shared_layers"}.get(kind)

    def edit(source: PackSource) -> PackSource:
        source = editing.put(spelt_out(source, ARCHITECTURE, architecture, ()), (*ARCHITECTURE, "type"), kind)
        if needed and editing.written(source, (*ARCHITECTURE, kind)) is None:
            source = editing.put(source, (*ARCHITECTURE, kind, needed), widths)
        return source

    if kind != architecture.type:
        document.change("change the type of network", edit, ARCHITECTURE)


def resize(
    document: Document, architecture: Architecture, row: Row, index: int, width: int, gesture: Hashable | None = None
) -> None:
    def edit(source: PackSource) -> PackSource:
        return editing.put(spelt_out(source, ARCHITECTURE, architecture, row.keys), (*row.path, index), width)

    document.change("resize a layer", edit, (*row.path, index), gesture)
    document.select((*row.path, index))


def add_layer(document: Document, architecture: Architecture, row: Row) -> None:
    """Append a layer like the last one."""

    def add(source: PackSource, path: Path, items: list[int]) -> PackSource:
        return editing.insert(source, path, items[-1] if items else _FIRST_WIDTH)

    _change_lists(document, "add a layer", architecture, row, add)


def remove_layer(document: Document, architecture: Architecture, row: Row, index: int) -> None:
    _change_lists(document, "remove a layer", architecture, row, lambda s, path, _: editing.remove(s, (*path, index)))


def _change_lists(
    document: Document,
    label: str,
    architecture: Architecture,
    row: Row,
    change: Callable[[PackSource, Path, list[int]], PackSource],
) -> None:
    *owner, last = row.keys

    def edit(source: PackSource) -> PackSource:
        for key in (last, *(FILTER_LISTS if last == "channels" else ())):
            source = spelt_out(source, ARCHITECTURE, architecture, (*owner, key))
            source = change(source, (*ARCHITECTURE, *owner, key), member(architecture, (*owner, key)))
        return source

    document.change(label, edit, row.path)
    document.select(row.path)
