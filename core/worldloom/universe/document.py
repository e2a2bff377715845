"""Parse YAML text into a tree of plain data that records the source span of every key and value.

Scalars stay the text that was typed (or None, or a `YamlBool`), and the schema decides what they mean. No tag
constructs anything, and nesting and aliases are counted before they can cost time or memory.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import yaml
from yaml.reader import Reader

from worldloom.universe import limits
from worldloom.universe.schema.base import Boolean
from worldloom.universe.syntax import ODD_SPACE, Slip, explain, find_slip

Key = str | int

_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEAN = re.compile("yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF")
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_COLOUR_AS_COMMENT = re.compile(r" +(#[0-9a-fA-F]{6})\b")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?$")
_ODD_INDENT = re.compile(ODD_SPACE)


class Span(NamedTuple):
    """A range of the text, in code points."""

    start: int
    end: int


class Entry(NamedTuple):
    """The spans of one member of a mapping or list. For a list item, `key` is the span of the item itself."""

    key: Span
    value: Span
    defines_anchor: bool = False


class Alias(NamedTuple):
    """One use of a YAML alias, such as `*name`."""

    span: Span
    anchor: Span
    """The span of the anchored value that the alias repeats."""
    value: Any


class Map(dict[str, Any]):
    """A YAML mapping with the spans of its entries. `flow` is true if it is written in braces."""

    __slots__ = ("entries", "flow", "span")
    entries: dict[str, Entry]
    span: Span
    flow: bool


class List(list[Any]):
    """A YAML sequence with the spans of its items. `flow` is true if it is written in brackets."""

    __slots__ = ("entries", "flow", "span")
    entries: list[Entry]
    span: Span
    flow: bool


@dataclass
class Flaw(Exception):
    """An error in the YAML text itself, found before any schema is applied."""

    code: str
    message: str
    span: Span
    hint: str


@dataclass(frozen=True)
class Document:
    """One parsed YAML file: its text, its data and its errors."""

    text: str
    data: Any
    span: Span
    flaws: tuple[Flaw, ...]
    nodes: int = 0
    """How many keys and values were read."""
    aliases: tuple[Alias, ...] = ()

    def find(self, path: Sequence[Key]) -> tuple[Entry, Any]:
        """Return the spans and the value at `path`, or as near to it as the text goes. Missing keys are skipped."""
        entry, value = Entry(self.span, self.span), self.data
        for key in path:
            if isinstance(value, Map) and str(key) in value:
                entry, value = value.entries[str(key)], value[str(key)]
            elif isinstance(value, List) and isinstance(key, int) and key < len(value):
                entry, value = value.entries[key], value[key]
        return entry, value


_in_use: WeakValueDictionary[str, Document] = WeakValueDictionary()
"""Live documents by text, so that the editor, the draft and the checker share one parse of each edit."""


def read_document(text: str, most_nodes: int = limits.NODES) -> Document:
    """Parse YAML text. Unreadable text does not raise, but gives a document with errors and no data.

    The result is cached and shared, so do not change its data.
    """
    if (known := _in_use.get(text)) and known.nodes <= most_nodes:
        return known
    reader = _Reader(text, most_nodes)
    try:
        data, span = reader.document()
        document = _in_use[text] = Document(text, data, span, tuple(reader.flaws), reader.nodes, tuple(reader.aliases))
        return document
    except Flaw as flaw:
        fatal = flaw.with_traceback(None)  # the traceback would keep all that was read alive
    except yaml.MarkedYAMLError as error:
        slip = explain(text, error)
        # On one long line, libyaml looks so far ahead that it meets its own limit first.
        fatal = _too_deep(Span(slip.start, slip.end)) if "nesting depth" in slip.message else _syntax_flaw(slip)
    return Document(text, None, Span(0, 0), (*reader.flaws, fatal), reader.nodes)


def unquoted(text: str) -> str | None:
    """Return the value of a scalar written without quotes: None, a `YamlBool`, or the text itself."""
    if text in _NULLS:
        return None
    return Boolean(text) if _BOOLEAN.fullmatch(text) else text


def _syntax_flaw(slip: Slip) -> Flaw:
    return Flaw("YAML_SYNTAX_ERROR", slip.message, Span(slip.start, slip.end), slip.hint)


def _too_deep(span: Span) -> Flaw:
    return Flaw("LIMIT", f"values are nested more than {limits.NESTING} deep", span, "check the brackets")


def _span(event: Any) -> Span:
    return Span(event.start_mark.index, event.end_mark.index)


class _Reader:
    """Builds a document's data from PyYAML's events, enforcing the limits on nesting and size."""

    def __init__(self, text: str, most_nodes: int) -> None:
        self.text = text
        self.flaws: list[Flaw] = []
        self.aliases: list[Alias] = []
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Any, int, Span]] = {}
        self._anchors_defined = 0
        self._most_nodes = most_nodes
        self.nodes = 0

    def document(self) -> tuple[Any, Span]:
        if forbidden := Reader.NON_PRINTABLE.search(self.text):
            message = f"the control character U+{ord(forbidden[0]):04X} is not allowed"
            raise Flaw("ENCODING", message, Span(*forbidden.span()), "delete it, or save the file again as UTF-8")
        nodes = (self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent))
        written = list(islice(((data, span) for data, span in nodes if data is not None), 2))
        if len(written) > 1:
            raise Flaw("YAML_SYNTAX_ERROR", "the file holds a second document", written[1][1], "remove the --- above")
        return written[0] if written else (None, Span(0, 0))

    def _node(self, event: Any, depth: int) -> tuple[Any, Span]:
        span, before = _span(event), self.nodes
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"the alias *{event.anchor} has no finished anchor before it"
                raise Flaw("YAML_SYNTAX_ERROR", message, span, f"mark an earlier value with &{event.anchor}")
            value, size, anchor = self._anchors[event.anchor]
            self.aliases.append(Alias(span, anchor, value))
            self._count(size, span)
            return value, span
        if depth > limits.NESTING:
            raise _too_deep(span)
        if event.tag is not None and event.tag not in _PLAIN_TAGS:
            message, hint = f"the tag {event.tag} is not allowed", "a pack is plain data; put text with a ! in quotes"
            raise _syntax_flaw(find_slip(self.text, span.start) or Slip(message, hint, *span))
        self._count(1, span)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        else:
            value = self._map(depth) if isinstance(event, yaml.MappingStartEvent) else self._list(depth)
            value.flow = event.flow_style
            value.span = span = Span(span.start, value.span.end)
        if event.anchor:
            self._anchors[event.anchor] = value, self.nodes - before, span
            self._anchors_defined += 1
        return value, span

    def _count(self, nodes: int, span: Span) -> None:
        self.nodes += nodes
        if self.nodes > self._most_nodes:
            message = f"the pack holds more than {limits.NODES:,} keys and values, counting what aliases repeat"
            raise Flaw("LIMIT", message, span, "look for aliases that repeat other aliases")

    def _scalar(self, event: Any) -> str | None:
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return event.value
        if not event.value and (colour := _COLOUR_AS_COMMENT.match(self.text, event.end_mark.index)):
            message = "a # after a space starts a comment, so this value is empty"
            self.flaws.append(Flaw("BAD_VALUE", message, Span(*colour.span(1)), f'put it in quotes: "{colour[1]}"'))
        if _ODD_INDENT.match(event.value) and (slip := find_slip(self.text, event.start_mark.index)):
            raise _syntax_flaw(slip)
        return unquoted(event.value)

    def _list(self, depth: int) -> List:
        items, end = List(), 0
        items.entries = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            value, span = self._node(event, depth + 1)
            items.append(value)
            items.entries.append(Entry(span, span))
            end = span.end
        items.span = _closing(event, end)
        return items

    def _map(self, depth: int) -> Map:
        mapping, merged, span = Map(), [], Span(0, 0)
        mapping.entries = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            previous, anchors = span, self._anchors_defined
            key, key_span = self._node(event, depth + 1)
            value, span = self._node(next(self._events), depth + 1)
            if not isinstance(event, yaml.ScalarEvent) and not isinstance(key, str):
                raise Flaw("YAML_SYNTAX_ERROR", "a key must be plain text", key_span, "check for doubled brackets")
            key = str(getattr(event, "value", key))
            if key == "<<":
                merged += self._merged(value, span)
            elif value is None and (split := _DECIMAL_COMMA.match(self.text, previous.start, key_span.end)):
                hint = f"write {split[0].replace(',', '.')}"
                self.flaws.append(Flaw("BAD_VALUE", f"{split[0]} has a decimal comma", Span(*split.span()), hint))
            elif key in mapping:
                self._duplicate(key, mapping.entries[key].key, key_span)
            else:
                mapping[key], mapping.entries[key] = value, Entry(key_span, span, self._anchors_defined > anchors)
        for other in merged:
            for key, value in other.items():
                if key not in mapping:
                    mapping[key], mapping.entries[key] = value, other.entries[key]
        mapping.span = _closing(event, span.end)
        return mapping

    def _merged(self, value: Any, span: Span) -> list[Map]:
        others = value if isinstance(value, List) else [value]
        if not all(isinstance(other, Map) for other in others):
            raise Flaw("YAML_SYNTAX_ERROR", "<< can merge only mappings", span, "give it an alias of a mapping")
        return others

    def _duplicate(self, key: str, first: Span, second: Span) -> None:
        if len(self.flaws) < limits.DIAGNOSTICS:  # counting lines is slow in a long file
            line = self.text.count("\n", 0, first.start) + 1
            message = f'duplicate key "{key}": it is already set on line {line}'
            self.flaws.append(Flaw("DUPLICATE_KEY", message, second, "keep one of them; a new list entry needs a dash"))


def _closing(event: Any, last_value_end: int) -> Span:
    """Return an empty span at the end of a collection.

    A flow collection ends at its bracket. A block ends at its last value, as its end mark lies past any comments.
    """
    closing = _span(event)
    end = closing.end if closing.end > closing.start else last_value_end
    return Span(end, end)
