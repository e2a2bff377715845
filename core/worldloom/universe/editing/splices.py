"""Minimal edits of YAML text that replace, add, remove, reorder or rename one member of a collection.

Each function assumes that no alias shares what it changes, and may be wrong in rare layouts, so its caller checks.
"""

import re
from typing import Any

from worldloom.universe.editing import yaml_format
from worldloom.universe.parsing.yaml_tree import Key, TextSpan, YamlList, YamlMap

YamlCollection = YamlMap | YamlList

_ANCHOR = re.compile(r"&\S+ +(?=\S)")
_BEFORE_CONTENT = re.compile(r"(?:[&!]\S+|\s|#.*)*")
_REST_OF_LINE = re.compile(r"(?P<comma> *,)?(?P<remark> *(?:#.*)?)$", re.MULTILINE)
"""Matches what follows the last member on a line of a flow collection."""


def replace(text: str, parent: YamlCollection, key: Key, value: Any) -> str:
    """Replace the value of one member, keeping the comments around it."""
    entry, old = parent.entries[key], parent[key]  # type: ignore[index]
    start, end = entry.value.start, _trimmed_end(text, entry.value)
    was_block = not getattr(old, "flow", True) and text[start] != "*"
    was_block_scalar = isinstance(parent, YamlMap) and text.startswith(("|", ">"), start)
    if (
        isinstance(old, str)
        and isinstance(value, str)
        and not was_block_scalar
        and not yaml_format.fits_literal_block(value)
    ):
        if anchor := _ANCHOR.match(text, start, end):
            start = anchor.end()
        return text[:start] + yaml_format.inline(value, _quote_at(text, start)) + text[end:]
    if parent.flow or (old and not was_block and not isinstance(value, str) and not isinstance(old, str)):
        return text[:start] + " " * (start == end) + yaml_format.inline(value) + text[end:]
    if isinstance(parent, YamlList):
        dash = _dash_offset(text, parent, int(key))
        return text[:dash] + _joined(yaml_format.item_lines(value), _column(text, dash)) + text[end:]

    head, *lines = yaml_format.value_lines(value)
    colon = text.index(":", entry.key.end) + 1
    line_end = _line_end(text, colon)
    indent = _column(text, entry.key.start) + 2
    if was_block or was_block_scalar:
        comment = re.sub(r"^\s*[&|>]\S*", "", text[colon:line_end])
        if was_block:
            comment += text[line_end : _comments_end(text, line_end)]
        if lines and (was_block or head == "|") and end > line_end:
            indent = max(
                indent,
                _column(text, len(text) - len(text[line_end:].lstrip()) if head else _next_content(text, line_end)),
            )
    else:
        comment = text[end : _line_end(text, end)]
    below = "".join(f"\n{line}" for line in yaml_format.indented(lines, indent))
    return f"{text[:colon]}{f' {head}'.rstrip()}{comment}{below}{text[_line_end(text, end) :]}"


def add_entry(text: str, mapping: YamlMap, key: str, value: Any) -> str:
    """Add an entry at the end of a non-empty mapping."""
    if mapping.flow:
        own = [
            TextSpan(entry.key.start, entry.value.end)
            for entry in mapping.entries.values()
            if _is_written_in(mapping, entry.key)
        ]
        return _add_after(text, own[-1] if own else None, mapping.span, yaml_format.inline({key: value})[1:-1])
    return _add_lines(
        text, _trimmed_end(text, mapping.span), yaml_format.entry_lines(key, value), _indent(text, mapping)
    )


def add_item(text: str, items: YamlList, index: int, value: Any) -> str:
    """Insert an item into a non-empty list, in the style of its neighbour."""
    neighbour, span = items[max(0, index - 1)], items.entries[max(0, index - 1)].value
    quote = _quote_at(text, span.start)
    if items.flow:
        return _add_after(text, span if index else None, items.span, yaml_format.inline(value, quote))
    indent, gap = _indent(text, items), _item_separator(text, items)
    lines = yaml_format.item_lines(value, flow=getattr(neighbour, "flow", None), quote=quote)
    if index:
        return _add_lines(text, _trimmed_end(text, span), lines, indent, gap)
    start = _member_span(text, items, 0).start
    return f"{text[:start]}{_joined(lines, indent)}{gap}\n{' ' * indent}{text[start:]}"


def remove(text: str, parent: YamlCollection, key: Key) -> str:
    """Remove a member of a collection that has others. A list item takes the comments just above it along."""
    start, end = _member_span(text, parent, key)
    if parent.flow:
        if (rest := _REST_OF_LINE.match(text, end)) and _is_alone_on_lines(text, start, rest.end()):
            return _cut_lines(text, start, end)
        if comma := re.compile(r"\s*, *").match(text, end):
            return text[:start] + text[comma.end() :]
        return re.sub(r", *\Z", "", text[:start]) + text[end:]
    if not _is_alone_on_lines(text, start, end):  # it follows a dash, where the next member now goes
        return text[:start] + text[end:].lstrip()
    if isinstance(parent, YamlList) and _item_separator(text, parent):
        if key == len(parent) - 1:
            return text[:start].rstrip() + text[end:]
        return text[:start] + text[end:].lstrip()
    return _cut_lines(text, start, end)


def reorder(text: str, items: YamlList, order: list[int]) -> str:
    """Put a list's items in a new order, each with its comments. The text between them stays."""
    chunks = [_member_span(text, items, index) for index in range(len(items))]
    ends = [0, *(chunk.end for chunk in chunks)]
    pieces = (
        text[end : chunk.start] + text[slice(*chunks[index])]
        for end, chunk, index in zip(ends, chunks, order, strict=False)
    )
    return "".join(pieces) + text[ends[-1] :]


def rename(text: str, mapping: YamlMap, key: str, name: str) -> str:
    start, end = mapping.entries[key].key
    return text[:start] + yaml_format.inline(name, _quote_at(text, start)) + text[end:]


def is_merged(mapping: YamlMap, key: str) -> bool:
    """Whether the key was written in another mapping, which `<<` brought in."""
    return not _is_written_in(mapping, mapping.entries[key].key)


def _is_written_in(mapping: YamlMap, key: TextSpan) -> bool:
    return mapping.span.start <= key.start < mapping.span.end


def _member_span(text: str, parent: YamlCollection, key: Key) -> TextSpan:
    """Return the span of all that belongs to one member. In a block, it runs to the end of the member's last line."""
    entry = parent.entries[key]  # type: ignore[index]
    if parent.flow:
        return TextSpan(entry.key.start, entry.value.end)
    end = _line_end(text, max(_trimmed_end(text, entry.value), entry.key.start))
    if isinstance(parent, YamlMap):
        return TextSpan(entry.key.start, end)
    start = _dash_offset(text, parent, int(key))
    end = _comments_end(text, end, deeper_than=_column(text, start))
    indent, floor = " " * _column(text, start), _trimmed_end(text, parent.entries[int(key) - 1].value) if key else 0
    while (above := start - len(indent) - 1) > floor and text[above:start] == f"\n{indent}":
        line = above - _column(text, above)
        if not text.startswith(f"{indent}#", line):
            break
        start = line + len(indent)
    return TextSpan(start, end)


def _dash_offset(text: str, items: YamlList, index: int) -> int:
    start = _trimmed_end(text, items.entries[index - 1].value) if index else items.span.start
    return _next_content(text, start)


def _item_separator(text: str, items: YamlList) -> str:
    """Return a line break if blank lines separate the list's items, and otherwise nothing."""
    between = text[_member_span(text, items, 0).end : _member_span(text, items, 1).start] if len(items) > 1 else ""
    return "\n" * ("\n\n" in between)


def _add_lines(text: str, after: int, lines: list[str], indent: int, gap: str = "") -> str:
    at = _comments_end(text, _line_end(text, after), deeper_than=indent)
    return f"{text[:at]}{gap}\n{' ' * indent}{_joined(lines, indent)}{text[at:]}"


def _add_after(text: str, member: TextSpan | None, collection: TextSpan, new: str) -> str:
    """Insert text into a flow collection after `member`, on its own line if that is. With None, insert it first."""
    if member is None:
        at = _next_content(text, collection.start) + 1
        return f"{text[:at]}{new}, {text[at:]}"
    lead = text[member.start - _column(text, member.start) : member.start]
    if not lead.strip() and (rest := _REST_OF_LINE.match(text, member.end)):
        comma, comment = rest["comma"] or "", rest["remark"]
        return f"{text[: member.end]},{comment}\n{lead}{new}{comma}{text[rest.end() :]}"
    return f"{text[: member.end]},{' ' if lead.strip() else chr(10) + lead}{new}{text[member.end :]}"


def _is_alone_on_lines(text: str, start: int, end: int) -> bool:
    return not text[start - _column(text, start) : start].strip() and not text[end : _line_end(text, end)].strip()


def _cut_lines(text: str, start: int, end: int) -> str:
    return text[: start - _column(text, start)] + text[_line_end(text, end) + 1 :]


def _joined(lines: list[str], indent: int) -> str:
    return f"\n{' ' * indent}".join(lines)


def _indent(text: str, collection: YamlCollection) -> int:
    return _column(text, _next_content(text, collection.span.start))


def _next_content(text: str, at: int) -> int:
    """Return the next offset that is not whitespace, a comment, an anchor or a tag."""
    found = _BEFORE_CONTENT.match(text, at)
    return found.end() if found else at


def _comments_end(text: str, line_end: int, deeper_than: int = -1) -> int:
    """Return the end of the comment lines that follow a line and are indented more than `deeper_than`."""
    found = re.compile(rf"(?:\n+ {{{deeper_than + 1},}}#.*)*").match(text, line_end)
    return found.end() if found else line_end


def _quote_at(text: str, at: int) -> str:
    return text[at] if text.startswith(("'", '"'), at) else ""


def _trimmed_end(text: str, span: TextSpan) -> int:
    """Return the end of a span without trailing whitespace, which the span of a literal block includes."""
    return span.start + len(text[span.start : span.end].rstrip())


def _column(text: str, at: int) -> int:
    return at - text.rfind("\n", 0, at) - 1


def _line_end(text: str, at: int) -> int:
    found = text.find("\n", at)
    return len(text) if found < 0 else found
