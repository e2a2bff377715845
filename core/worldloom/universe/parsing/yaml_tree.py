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
from worldloom.universe.parsing.syntax_errors import ODD_SPACE, SyntaxMistake, explain, find_common_mistake
from worldloom.universe.schema.base import YamlBool

Key = str | int

_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEAN = re.compile("yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF")
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_COLOR_AS_COMMENT = re.compile(r" +(#[0-9a-fA-F]{6})\b")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?$")
_ODD_INDENT = re.compile(ODD_SPACE)


class TextSpan(NamedTuple):
    """A range of the text, in code points."""

    start: int
    end: int


class EntrySpans(NamedTuple):
    """The spans of one member of a mapping or list. For a list item, `key` is the span of the item itself."""

    key: TextSpan
    value: TextSpan
    defines_anchor: bool = False


class YamlAlias(NamedTuple):
    """One use of a YAML alias, such as `*name`."""

    span: TextSpan
    anchor: TextSpan
    """The span of the anchored value that the alias repeats."""
    value: Any


class YamlMap(dict[str, Any]):
    """A YAML mapping with the spans of its entries. `flow` is true if it is written in braces."""

    __slots__ = ("entries", "flow", "span")
    entries: dict[str, EntrySpans]
    span: TextSpan
    flow: bool


class YamlList(list[Any]):
    """A YAML sequence with the spans of its items. `flow` is true if it is written in brackets."""

    __slots__ = ("entries", "flow", "span")
    entries: list[EntrySpans]
    span: TextSpan
    flow: bool


@dataclass
class YamlError(Exception):
    """An error in the YAML text itself, found before any schema is applied."""

    code: str
    message: str
    span: TextSpan
    hint: str


@dataclass(frozen=True)
class YamlDocument:
    """One parsed YAML file: its text, its data and its errors."""

    text: str
    data: Any
    span: TextSpan
    errors: tuple[YamlError, ...]
    node_count: int = 0
    """How many keys and values were read."""
    aliases: tuple[YamlAlias, ...] = ()

    def find(self, path: Sequence[Key]) -> tuple[EntrySpans, Any]:
        """Return the spans and the value at `path`, or as near to it as the text goes. Missing keys are skipped."""
        entry, value = EntrySpans(self.span, self.span), self.data
        for key in path:
            if isinstance(value, YamlMap) and str(key) in value:
                entry, value = value.entries[str(key)], value[str(key)]
            elif isinstance(value, YamlList) and isinstance(key, int) and key < len(value):
                entry, value = value.entries[key], value[key]
        return entry, value


_document_cache: WeakValueDictionary[str, YamlDocument] = WeakValueDictionary()
"""Live documents by text, so that the editor, the draft and the checker share one parse of each edit."""


def read_document(text: str, max_nodes: int = limits.NODES) -> YamlDocument:
    """Parse YAML text. Unreadable text does not raise, but gives a document with errors and no data.

    The result is cached and shared, so do not change its data.
    """
    if (cached := _document_cache.get(text)) and cached.node_count <= max_nodes:
        return cached
    reader = _DocumentReader(text, max_nodes)
    try:
        data, span = reader.read()
        document = _document_cache[text] = YamlDocument(
            text, data, span, tuple(reader.errors), reader.node_count, tuple(reader.aliases)
        )
        return document
    except YamlError as yaml_error:
        fatal = yaml_error.with_traceback(None)  # the traceback would keep all that was read alive
    except yaml.MarkedYAMLError as error:
        mistake = explain(text, error)
        # On one long line, libyaml looks so far ahead that it meets its own limit first.
        fatal = (
            _nesting_error(TextSpan(mistake.start, mistake.end))
            if "nesting depth" in mistake.message
            else _syntax_error(mistake)
        )
    return YamlDocument(text, None, TextSpan(0, 0), (*reader.errors, fatal), reader.node_count)


def plain_scalar(text: str) -> str | None:
    """Return the value of a scalar written without quotes: None, a `YamlBool`, or the text itself."""
    if text in _NULLS:
        return None
    return YamlBool(text) if _BOOLEAN.fullmatch(text) else text


def _syntax_error(mistake: SyntaxMistake) -> YamlError:
    return YamlError("YAML_SYNTAX_ERROR", mistake.message, TextSpan(mistake.start, mistake.end), mistake.hint)


def _nesting_error(span: TextSpan) -> YamlError:
    return YamlError("LIMIT", f"values are nested more than {limits.NESTING} deep", span, "check the brackets")


def _span(event: Any) -> TextSpan:
    return TextSpan(event.start_mark.index, event.end_mark.index)


class _DocumentReader:
    """Builds a document's data from PyYAML's events, enforcing the limits on nesting and size."""

    def __init__(self, text: str, max_nodes: int) -> None:
        self.text = text
        self.errors: list[YamlError] = []
        self.aliases: list[YamlAlias] = []
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Any, int, TextSpan]] = {}
        self._anchors_defined = 0
        self._max_nodes = max_nodes
        self.node_count = 0

    def read(self) -> tuple[Any, TextSpan]:
        if forbidden := Reader.NON_PRINTABLE.search(self.text):
            message = f"the control character U+{ord(forbidden[0]):04X} is not allowed"
            raise YamlError(
                "ENCODING", message, TextSpan(*forbidden.span()), "delete it, or save the file again as UTF-8"
            )
        nodes = (self._read_node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent))
        documents = list(islice(((data, span) for data, span in nodes if data is not None), 2))
        if len(documents) > 1:
            raise YamlError(
                "YAML_SYNTAX_ERROR", "the file holds a second document", documents[1][1], "remove the --- above"
            )
        return documents[0] if documents else (None, TextSpan(0, 0))

    def _read_node(self, event: Any, depth: int) -> tuple[Any, TextSpan]:
        span, before = _span(event), self.node_count
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"the alias *{event.anchor} has no finished anchor before it"
                raise YamlError("YAML_SYNTAX_ERROR", message, span, f"mark an earlier value with &{event.anchor}")
            value, size, anchor = self._anchors[event.anchor]
            self.aliases.append(YamlAlias(span, anchor, value))
            self._count_nodes(size, span)
            return value, span
        if depth > limits.NESTING:
            raise _nesting_error(span)
        if event.tag is not None and event.tag not in _PLAIN_TAGS:
            message, hint = f"the tag {event.tag} is not allowed", "a pack is plain data; put text with a ! in quotes"
            raise _syntax_error(find_common_mistake(self.text, span.start) or SyntaxMistake(message, hint, *span))
        self._count_nodes(1, span)
        if isinstance(event, yaml.ScalarEvent):
            value = self._read_scalar(event)
        else:
            value = self._read_map(depth) if isinstance(event, yaml.MappingStartEvent) else self._read_list(depth)
            value.flow = event.flow_style
            value.span = span = TextSpan(span.start, value.span.end)
        if event.anchor:
            self._anchors[event.anchor] = value, self.node_count - before, span
            self._anchors_defined += 1
        return value, span

    def _count_nodes(self, nodes: int, span: TextSpan) -> None:
        self.node_count += nodes
        if self.node_count > self._max_nodes:
            message = f"the pack holds more than {limits.NODES:,} keys and values, counting what aliases repeat"
            raise YamlError("LIMIT", message, span, "look for aliases that repeat other aliases")

    def _read_scalar(self, event: Any) -> str | None:
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return event.value
        if not event.value and (color := _COLOR_AS_COMMENT.match(self.text, event.end_mark.index)):
            message = "a # after a space starts a comment, so this value is empty"
            self.errors.append(
                YamlError("BAD_VALUE", message, TextSpan(*color.span(1)), f'put it in quotes: "{color[1]}"')
            )
        if _ODD_INDENT.match(event.value) and (mistake := find_common_mistake(self.text, event.start_mark.index)):
            raise _syntax_error(mistake)
        return plain_scalar(event.value)

    def _read_list(self, depth: int) -> YamlList:
        items, end = YamlList(), 0
        items.entries = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            value, span = self._read_node(event, depth + 1)
            items.append(value)
            items.entries.append(EntrySpans(span, span))
            end = span.end
        items.span = _end_span(event, end)
        return items

    def _read_map(self, depth: int) -> YamlMap:
        mapping, merged, span = YamlMap(), [], TextSpan(0, 0)
        mapping.entries = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            previous, anchors = span, self._anchors_defined
            key, key_span = self._read_node(event, depth + 1)
            value, span = self._read_node(next(self._events), depth + 1)
            if not isinstance(event, yaml.ScalarEvent) and not isinstance(key, str):
                raise YamlError("YAML_SYNTAX_ERROR", "a key must be plain text", key_span, "check for doubled brackets")
            key = str(getattr(event, "value", key))
            if key == "<<":
                merged += self._merge_sources(value, span)
            elif value is None and (split := _DECIMAL_COMMA.match(self.text, previous.start, key_span.end)):
                hint = f"write {split[0].replace(',', '.')}"
                self.errors.append(
                    YamlError("BAD_VALUE", f"{split[0]} has a decimal comma", TextSpan(*split.span()), hint)
                )
            elif key in mapping:
                self._report_duplicate(key, mapping.entries[key].key, key_span)
            else:
                mapping[key], mapping.entries[key] = value, EntrySpans(key_span, span, self._anchors_defined > anchors)
        for other in merged:
            for key, value in other.items():
                if key not in mapping:
                    mapping[key], mapping.entries[key] = value, other.entries[key]
        mapping.span = _end_span(event, span.end)
        return mapping

    def _merge_sources(self, value: Any, span: TextSpan) -> list[YamlMap]:
        others = value if isinstance(value, YamlList) else [value]
        if not all(isinstance(other, YamlMap) for other in others):
            raise YamlError("YAML_SYNTAX_ERROR", "<< can merge only mappings", span, "give it an alias of a mapping")
        return others

    def _report_duplicate(self, key: str, first: TextSpan, second: TextSpan) -> None:
        if len(self.errors) < limits.DIAGNOSTICS:  # counting lines is slow in a long file
            line = self.text.count("\n", 0, first.start) + 1
            message = f'duplicate key "{key}": it is already set on line {line}'
            self.errors.append(
                YamlError("DUPLICATE_KEY", message, second, "keep one of them; a new list entry needs a dash")
            )


def _end_span(event: Any, last_value_end: int) -> TextSpan:
    """Return an empty span at the end of a collection.

    A flow collection ends at its bracket. A block ends at its last value, as its end mark lies past any comments.
    """
    closing = _span(event)
    end = closing.end if closing.end > closing.start else last_value_end
    return TextSpan(end, end)
