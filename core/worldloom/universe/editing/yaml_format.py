"""Format values as YAML text, in the style in which people write it by hand."""

import json
import re
from typing import Any

from worldloom.universe.parsing.yaml_tree import plain_scalar
from worldloom.universe.schema.base import YamlBool

_PLAIN = re.compile(r"(?:[\w./(]|-(?=[\w.]))(?:[\w./()'+%-]| (?=\S))*")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_MAX_INLINE_LENGTH = 80
_MAX_LINE_LENGTH = 120


def to_raw(value: Any) -> Any:
    """Return a value as the parser would give it back, with every scalar as text."""
    match value:
        case dict():
            return {str(key): to_raw(member) for key, member in value.items()}
        case list() | tuple():
            return [to_raw(member) for member in value]
        case bool():
            return YamlBool(str(value).lower())
        case float():
            return re.sub(r"^(-?\d+)e", r"\1.0e", f"{value + 0.0:.12g}")  # other readers take 1e-05 for text
        case int():
            return str(value)
    return value


def raw_equal(one: Any, other: Any) -> bool:
    """Compare raw values as == does, except that a quoted "no" differs from the boolean `no`."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(raw_equal(member, other[key]) for key, member in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(raw_equal, one, other))
    return one == other and isinstance(one, YamlBool) == isinstance(other, YamlBool)


def inline(value: Any, quote: str = "") -> str:
    """Format a value on one line. Text takes the given kind of quotes, or none where it needs none."""
    match value:
        case dict():
            return "{" + ", ".join(f"{inline(key)}: {inline(member)}" for key, member in value.items()) + "}"
        case list():
            return "[" + ", ".join(map(inline, value)) + "]"
        case None:
            return "null"
        case YamlBool():
            return value
    if not quote and _PLAIN.fullmatch(value) and raw_equal(plain_scalar(value), value):
        return value
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def fits_inline(value: Any, *, is_item: bool = False) -> bool:
    """Whether people would write a value on one line: a scalar, a short list of scalars, or a short list item.

    An item with a `name` is written as a block, as it is likely to gain more keys.
    """
    if isinstance(value, str):
        return not fits_literal_block(value)
    if not value:
        return True
    if isinstance(value, dict):
        is_plain = all(isinstance(member, str) and fits_inline(member) for member in value.values())
        flat = is_item and is_plain and "name" not in value
    else:
        flat = all(not isinstance(member, dict) and fits_inline(member) for member in value)
    return flat and len(inline(value)) <= _MAX_INLINE_LENGTH


def fits_literal_block(text: str) -> bool:
    """Whether multi-line text, such as a map, reads back unchanged from a literal block (`|`)."""
    return text.endswith("\n") and all(line.isprintable() and line[:1].strip() for line in text[:-1].split("\n"))


def block_lines(value: dict[str, Any] | list[Any]) -> list[str]:
    """Return the lines of a non-empty collection in block style, without indentation."""
    if isinstance(value, dict):
        return [line for key, member in value.items() for line in entry_lines(key, member)]
    return [line for member in value for line in item_lines(member)]


def entry_lines(key: str, value: Any) -> list[str]:
    """Return the lines of one `key: value` entry of a mapping."""
    head, *lines = value_lines(value)
    return [f"{inline(key)}: {head}".rstrip(), *indented(lines, 2)]


def item_lines(value: Any, *, flow: bool | None = None, quote: str = "") -> list[str]:
    """Return the lines of one `- value` item of a list.

    A true `flow` asks for one line, unless that would be very long, and a false one for a block. None decides by value.
    """
    if isinstance(value, str) or not value:
        head, *lines = [inline(value, quote)] if fits_inline(value) else value_lines(value)
    else:
        is_line = fits_inline(value, is_item=True) if flow is None else flow and len(inline(value)) <= _MAX_LINE_LENGTH
        head, *lines = [inline(value)] if is_line else block_lines(value)
    return [f"- {head}", *indented(lines, 2)]


def value_lines(value: Any) -> list[str]:
    """Return the text of a value that follows a key: the rest of the key's line, and then the lines below it."""
    if fits_inline(value):
        return [inline(value)]
    return ["|", *value[:-1].split("\n")] if isinstance(value, str) else ["", *block_lines(value)]


def indented(lines: list[str], width: int) -> list[str]:
    return [" " * width + line for line in lines]
