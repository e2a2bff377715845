"""Stage 1: read every file against its schema, and say in the pack's own words what does not fit."""

import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from yaml.reader import ReaderError

from worldloom.universe import limits
from worldloom.universe.diagnostics import Severity, closest, suggest
from worldloom.universe.document import Document, Map, Span, read_document
from worldloom.universe.findings import KEY, Findings
from worldloom.universe.schema.base import File, Section
from worldloom.universe.schema.pack import SCHEMAS, Pack
from worldloom.universe.source import REQUIRED_FILES, misnamed_file
from worldloom.universe.text import Text

_NOT_FINITE = re.compile(r"[-+]?\.?(nan|inf|infinity)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_EXPECTED = {
    "float": "a number",
    "finite": "a finite number",
    "int": "a whole number",
    "bool": "true or false",
    "string": "text",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of `key: value` lines",
    "model": "a mapping of `key: value` lines",
}


def parse(findings: Findings) -> Pack:
    files = {stem: _parse_file(stem, schema, findings) for stem, schema in SCHEMAS.items()}
    findings.end_stage()
    return Pack(**files)  # type: ignore[arg-type]  # a file is None only after an error


def _parse_file(stem: str, schema: type[File], findings: Findings) -> File | None:
    content = findings.source.files.get(findings.source.file_name(stem))
    if content is None:
        _report_absence(stem, findings)
        return None if stem in REQUIRED_FILES else schema()
    document = _read(stem, content, findings)
    if document is None:
        return None
    visited: list[tuple[Any, type[Section]]] = []
    try:
        parsed, errors = schema.model_validate(document.data or {}, context=visited), []
    except ValidationError as error:
        parsed, errors = None, error.errors(include_url=False)
    misspelt = _report_unknown_keys(stem, visited, findings)
    for details in errors[: limits.DIAGNOSTICS]:
        *parent, key = details["loc"] or [""]
        if (id(document.find(parent)[1]), key) not in misspelt:
            _report_misfit(stem, details, findings)
    return parsed


def _report_absence(stem: str, findings: Findings) -> None:
    stray = misnamed_file(findings.source, stem)
    if stem in REQUIRED_FILES:
        hint = f"rename {stray} to {stem}.yaml" if stray else "every pack needs bars, affordances and substrate files"
        findings.error("MISSING_FILE", (stem,), f"{stem}.yaml is missing", hint)
    elif stray:
        message = f"{stray} is not read, and there is no {stem}.yaml"
        findings.warn("MISSING_FILE", (stem,), message, f"did you mean {stem}.yaml? Rename the file to use it.")


def _read(stem: str, content: bytes, findings: Findings) -> Document | None:
    if len(content) > limits.FILE_BYTES:
        message = f"the file is larger than {limits.FILE_BYTES:,} bytes"
        findings.error("LIMIT", (stem,), message, "check that it is the right file")
        return None
    try:
        text = Text.decode(content).content
    except ReaderError as error:
        _report_unreadable(stem, content, error, findings)
        return None
    findings.documents[stem] = document = read_document(text)
    for flaw in document.flaws:
        findings.add_at("error", flaw.code, stem, flaw.span, flaw.message, flaw.hint)
    if not text.strip():
        hint = "restore its content" if stem in REQUIRED_FILES else "restore its content, or delete it for the defaults"
        findings.error("EMPTY_FILE", (stem,), "the file is empty", hint)
        return None
    return None if document.flaws and document.data is None else document


def _report_unreadable(stem: str, content: bytes, error: ReaderError, findings: Findings) -> None:
    """PyYAML counts a forbidden character's position in characters, and an undecodable one's in bytes."""
    if error.encoding == "unicode":
        before = content.decode(errors="replace")[: error.position]
        message, hint = f"the control character U+{error.character:04X} is not allowed", "save the file as UTF-8 text"
    else:
        before = content[: error.position].decode(error.encoding, errors="replace")
        message, hint = f"the file is not valid {error.encoding.upper()}", "save it again with the encoding UTF-8"
    findings.documents[stem] = Document(before + "\ufffd", None, Span(0, 0), ())
    findings.add_at("error", "ENCODING", stem, Span(len(before), len(before) + 1), message, hint)


def _report_unknown_keys(
    stem: str, visited: list[tuple[Any, type[Section]]], findings: Findings
) -> set[tuple[int, str]]:
    """Returns the required keys that were misspelt, by mapping, so that they are not also reported as missing."""
    misspelt = set()
    for data, section in visited:
        known = section.model_fields
        for key in [key for key in data if key not in known] if isinstance(data, Map) else []:
            if findings.is_full() or (findings.is_full("warning") and not section.strict_keys):
                break
            meant = closest(key, (name for name in known if name not in data))
            if data.entries[key].defines_anchor and not meant:
                continue  # a place to keep values for aliases
            if key in section.retired_keys and data[key] is None:
                continue
            required = meant is not None and known[meant].is_required()
            if meant and required:
                misspelt.add((id(data), meant))
            severity: Severity = (
                "error" if section.strict_keys or required or key in section.retired_keys else "warning"
            )
            hint = f'did you mean "{meant}"?' if meant else f"the keys here are: {', '.join(known)}"
            message = f'unknown key "{key}"' + (" is ignored" if severity == "warning" else "")
            findings.add_at(
                severity, "UNKNOWN_KEY", stem, data.entries[key].key, message, section.retired_keys.get(key, hint)
            )
    return misspelt


def _report_misfit(stem: str, details: ErrorDetails, findings: Findings) -> None:
    kind, context, path = details["type"], details.get("ctx", {}), (stem, *details["loc"])
    key = next((part for part in reversed(details["loc"]) if isinstance(part, str) and part != KEY), "the file")
    if kind == "pack":
        findings.error(context["code"], (*path, *context["at"]), context["message"], context["hint"])
    elif kind == "missing" and isinstance(path[-1], int):
        findings.error("BAD_VALUE", path, f"{key} needs two values", "write them as [first, second]")
    elif kind in ("missing", "union_tag_not_found"):
        key = key if kind == "missing" else "type"
        code = "UAC-RES-003" if (stem, key) == ("affordances", "meter") else "MISSING_KEY"
        findings.error(code, path, f"`{key}` is missing or has no value", f"add `{key}: ...` here")
    elif kind in ("literal_error", "union_tag_invalid"):
        if kind == "union_tag_invalid":
            key, path = "type", (*path, "type")
        given = str(context.get("tag", details["input"]))[:80]
        choices = re.findall("'([^']*)'", context.get("expected") or context["expected_tags"])
        hint = suggest(given, choices, f"Choose from: {', '.join(choices)}.")
        findings.error("BAD_VALUE", path, f'{key} cannot be "{given}"', hint)
    elif kind == "too_long" and context["max_length"] > 2:
        message = f"{key} has more than {context['max_length']:,} entries"
        findings.error("UAC-VAL-006", path, message, "that is the most that a pack may have")
    else:
        findings.error("BAD_VALUE", path, *_describe(key, details))


def _describe(key: str, details: ErrorDetails) -> tuple[str, str]:
    """The message and hint for a value of the wrong kind or size."""
    kind, context, value = details["type"], details.get("ctx", {}), details["input"]
    shown: dict[type, str] = {dict: "a mapping", list: "a list", type(None): "empty"}
    given = next((words for cls, words in shown.items() if isinstance(value, cls)), None) or f'"{str(value)[:80]}"'
    family = kind.split("_")[0]
    if family in ("float", "int", "finite") and isinstance(value, str):
        if _DECIMAL_COMMA.fullmatch(value):
            return f"{value} has a decimal comma", "write numbers with a decimal point and no thousands separator"
        if _NOT_FINITE.fullmatch(value):
            return f"{key} must be a finite number, not {value}", "write an ordinary number, such as 0.5"
    for bound, words in _BOUNDS.items():
        if bound in context:
            hint = "meters and shares run from 0 to 1, so 50% is 0.5" if context[bound] == 1 else "change the value"
            return f"{key} must be {words} {context[bound]:,g}, not {value}", hint
    if kind in ("too_short", "too_long", "string_too_long"):
        words, count = (
            ("at least", context["min_length"]) if kind == "too_short" else ("at most", context["max_length"])
        )
        unit = "characters" if family == "string" else "entry" if count == 1 else "entries"
        return f"{key} must have {words} {count} {unit}", "add what is missing" if kind == "too_short" else "shorten it"
    if kind == "string_pattern_mismatch":
        return f"{key} must be a colour, not {given}", 'write six hex digits in quotes, such as "#58a6ff"'
    if family in _EXPECTED:
        hints = {"list": "start each entry with a dash, or write [a, b]", "model": "put a space after each colon"}
        return f"{key} must be {_EXPECTED[family]}, not {given}", hints.get(family, f"write {_EXPECTED[family]}")
    return f"{key}: {details['msg']}", "see the pack reference"
