"""Pass 1: parse and validate every file against its schema, and turn pydantic's errors into diagnostics."""

import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe import limits
from worldloom.universe.diagnostics import Severity, closest_match, join_names, suggest
from worldloom.universe.findings import KEY, Findings
from worldloom.universe.kinds import all_schemas
from worldloom.universe.parsing.yaml_tree import TextSpan, YamlDocument, YamlMap, read_document
from worldloom.universe.schema.base import PACK_FORMAT_VERSION, File, Section
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.introspection import is_prose, sections_in
from worldloom.universe.source.encoding import DecodedText
from worldloom.universe.source.pack_source import PackSource, misnamed_file

_UNSIGNED = re.compile(r"[0-9]+(\.[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.?(nan|inf|infinity)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_FRACTION_HINT = "meters and shares run from 0 to 1, so 50% is 0.5"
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


def parse_pack(findings: Findings) -> Any:
    """Parse every file into the `Kind.parsed` dataclass of the pack's kind. Raises PackError."""
    kind = findings.source.kind
    schemas = kind.schemas
    documents = {stem: _read_file(stem, findings) for stem in schemas}
    _refuse_later_format(findings)
    _report_foreign_files(findings)
    files = {
        stem: _validate(stem, schemas[stem], document, findings) if document else _absent(schemas[stem])
        for stem, document in documents.items()
    }
    findings.raise_if_errors()
    pack = kind.parsed(**files)
    _warn_of_missing_encoder(pack.brain, findings)
    return pack


def parse_file(source: PackSource, stem: str) -> File:
    """Parse and validate one file by itself, for an editor. Raises PackError."""
    findings, schema = Findings(source), source.kind.schemas[stem]
    document = _read_file(stem, findings)
    _refuse_later_format(findings)
    file = _validate(stem, schema, document, findings) if document else None
    findings.raise_if_errors()
    return file or _absent(schema)


def _absent(schema: type[File]) -> File:
    return schema.extended_for({}).model_construct()


def _warn_of_missing_encoder(brain: BrainFile, findings: Findings) -> None:
    """Only training and playing a policy need the plug-in, so a run that names it still opens without."""
    try:
        if brain.architecture and brain.architecture.encoder:
            brain.architecture.encoder.load()
    except WorldloomError as error:
        message, _, hint = str(error).partition("\nhint: ")
        findings.warn("BAD_VALUE", ("brain", "architecture", "encoder", "type"), message, hint)


def _report_foreign_files(findings: Findings) -> None:
    kind = findings.source.kind
    if not findings.source.unused_files:
        return  # which spares loading every kind
    for stem in all_schemas().keys() - kind.schemas.keys():
        if f"{stem}.yaml" in findings.source.unused_files:
            hint = f"its files are {join_names(kind.schemas)}"
            findings.warn("UNUSED_SETTING", (stem,), f"{stem}.yaml has no effect on {kind.noun}", hint)


def _refuse_later_format(findings: Findings) -> None:
    """Stop before the schemas are applied, as their complaints about a later format would only mislead."""
    for stem, document in findings.documents.items():
        written = document.data.get("format") if isinstance(document.data, YamlMap) else None
        if isinstance(written, str) and _UNSIGNED.fullmatch(written) and float(written) > PACK_FORMAT_VERSION:
            message = (
                f"the file is in pack format {written}, and this version of Worldloom reads format "
                f"{PACK_FORMAT_VERSION}"
            )
            findings.error("LATER_FORMAT", (stem, "format"), message, "update Worldloom to open this pack")
            findings.raise_if_errors()


def _validate(stem: str, schema: type[File], document: YamlDocument, findings: Findings) -> File | None:
    visited: list[tuple[Any, type[Section]]] = []
    try:
        schema = schema.extended_for(document.data)
    except WorldloomError as error:
        message, _, hint = str(error).partition("\nhint: ")
        findings.error("BAD_VALUE", (stem,), message, hint)
        return None
    try:
        parsed, errors = schema.model_validate(document.data or {}, context=visited), []
    except ValidationError as error:
        parsed, errors = None, error.errors(include_url=False)
    misspelt = _report_unknown_keys(stem, visited, findings)
    for details in errors[: limits.DIAGNOSTICS]:
        *parent, key = details["loc"] or [""]
        if (getattr(document.find(parent)[1], "span", None), key) not in misspelt:
            _report_validation_error(stem, schema, details, findings)
    return parsed


def _report_missing_file(stem: str, findings: Findings) -> None:
    stray, kind = misnamed_file(findings.source, stem), findings.source.kind
    if stem in kind.required:
        hint = (
            f"rename {stray} to {stem}.yaml" if stray else f"{kind.noun} needs these files: {join_names(kind.required)}"
        )
        findings.error("MISSING_FILE", (stem,), f"{stem}.yaml is missing", hint)
    elif stray:
        message = f"{stray} is not read, and there is no {stem}.yaml"
        findings.warn("MISSING_FILE", (stem,), message, f"did you mean {stem}.yaml? Rename the file to use it.")


def _read_file(stem: str, findings: Findings) -> YamlDocument | None:
    """Parse one file's YAML and report its errors. Return None if it is absent or unreadable."""
    content = findings.source.files.get(findings.source.file_name(stem))
    if content is None:
        _report_missing_file(stem, findings)
        return None
    if len(content) > limits.FILE_BYTES:
        message = f"the file is larger than {limits.FILE_BYTES:,} bytes"
        findings.error("LIMIT", (stem,), message, "check that it is the right file")
        return None
    try:
        text = DecodedText.decode(content).content
    except ReaderError as error:
        _report_undecodable(stem, content, error, findings)
        return None
    nodes_left = limits.NODES - sum(other.node_count for other in findings.documents.values())
    if nodes_left < 0:
        return None  # the file that passed the limit has the error
    findings.documents[stem] = document = read_document(text, nodes_left)
    for yaml_error in document.errors:
        findings.add_at("error", yaml_error.code, stem, yaml_error.span, yaml_error.message, yaml_error.hint)
    if not text.strip():
        required = stem in findings.source.kind.required
        hint = "restore its content" if required else "restore its content, or delete it for the defaults"
        findings.error("EMPTY_FILE", (stem,), "the file is empty", hint)
        return None
    return None if document.errors and document.data is None else document


def _report_undecodable(stem: str, content: bytes, error: ReaderError, findings: Findings) -> None:
    before = DecodedText.decode(content[: error.position]).content
    findings.documents[stem] = YamlDocument(before + "\ufffd", None, TextSpan(0, 0), ())
    message, hint = f"the file is not valid {error.encoding.upper()}", "save it again with the encoding UTF-8"
    findings.add_at("error", "ENCODING", stem, TextSpan(len(before), len(before) + 1), message, hint)


def _report_unknown_keys(
    stem: str, visited: list[tuple[Any, type[Section]]], findings: Findings
) -> set[tuple[TextSpan, str]]:
    """Report unknown keys. Return the misspelt required ones, so that they are not also reported as missing."""
    misspelt = set()
    for data, section in {(id(data), section): (data, section) for data, section in visited}.values():
        known = section.model_fields
        for key in [key for key in data if key not in known] if isinstance(data, YamlMap) else []:
            if findings.is_full() or (findings.is_full("warning") and not section.strict_keys):
                break
            intended = closest_match(key, (name for name in known if name not in data))
            if data.entries[key].defines_anchor and not intended:
                continue  # a place to keep values for aliases
            if key in section.retired_keys and data[key] is None:
                continue
            required = intended is not None and known[intended].is_required()
            if intended and required:
                misspelt.add((data.span, intended))
            severity: Severity = (
                "error" if section.strict_keys or required or key in section.retired_keys else "warning"
            )
            message = f'unknown key "{key[:80]}"' + (" is ignored" if severity == "warning" else "")
            findings.add_at(
                severity,
                "UNKNOWN_KEY",
                stem,
                data.entries[key].key,
                message,
                _key_hint(section, key, data[key], intended),
            )
    return misspelt


def _key_hint(section: type[Section], key: str, value: Any, intended: str | None) -> str:
    if key in section.retired_keys:
        return section.retired_keys[key]
    parent_keys = [
        f"`{name}`"
        for name, field in section.model_fields.items()
        if any(key in inner.model_fields for inner in sections_in(field.annotation))
    ]
    if parent_keys:
        return f"it belongs under {' or '.join(parent_keys)}; check the indentation"
    if intended:
        return f'did you mean "{intended}"?'
    keys = [name for name in section.model_fields if not is_prose(section, name)]
    if issubclass(section, File) and (install := section.plugin_hint(key, value)):
        return f"the keys here are: {', '.join(keys)}. {install}"
    return f"the keys here are: {', '.join(keys)}" if keys else "remove it"


def _report_validation_error(stem: str, schema: type[File], details: ErrorDetails, findings: Findings) -> None:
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
        install = schema.plugin_hint(key, given) if len(details["loc"]) == 1 else None
        hint = suggest(given, choices, f"Choose from: {', '.join(choices)}. {install or ''}".strip())
        if not given and ">" in choices:
            hint = 'YAML gives > a meaning of its own; put it in quotes: ">"'
        findings.error("BAD_VALUE", path, f'{key} cannot be "{given}"', hint)
    elif kind == "too_long" and context["max_length"] > 2:
        message = f"{key} has more than {context['max_length']:,} entries"
        findings.error("UAC-VAL-006", path, message, "that is the most that a pack may have")
    else:
        subject = "a key here" if path[-1] == KEY else f"each entry of {key}" if isinstance(path[-1], int) else key
        findings.error("BAD_VALUE", path, *_describe_bad_value(subject, details))


def _describe_bad_value(key: str, details: ErrorDetails) -> tuple[str, str]:
    """Return the message and hint for a value of the wrong type or size."""
    kind, context, value = details["type"], details.get("ctx", {}), details["input"]
    shown: dict[type, str] = {dict: "a mapping", list: "a list", type(None): "empty"}
    given = next((words for cls, words in shown.items() if isinstance(value, cls)), None) or f'"{str(value)[:80]}"'
    family = kind.split("_")[0]
    if family in ("float", "int", "finite") and isinstance(value, str):
        if _DECIMAL_COMMA.fullmatch(value):
            return f"{value} has a decimal comma", "write numbers with a decimal point and no thousands separator"
        if value.endswith("%"):
            return f"{key} must be a number, not {given}", _FRACTION_HINT
        if ":" in value and family == "int":
            return f"{key} must be a whole number, not {given}", "write an hour without minutes, such as 8"
        if _NOT_FINITE.fullmatch(value):
            return f"{key} must be a finite number, not {value}", "write an ordinary number, such as 0.5"
    for bound, words in _BOUNDS.items():
        if bound in context:
            hint = _FRACTION_HINT if (bound, context[bound]) == ("le", 1) else "change the value"
            return f"{key} must be {words} {context[bound]:,.10g}, not {str(value)[:80]}", hint
    if kind in ("too_short", "too_long", "string_too_long"):
        words, count = (
            ("at least", context["min_length"]) if kind == "too_short" else ("at most", context["max_length"])
        )
        unit = "characters" if family == "string" else "entry" if count == 1 else "entries"
        return (
            f"{key} must have {words} {count:,} {unit}",
            "add what is missing" if kind == "too_short" else "shorten it",
        )
    if kind == "string_pattern_mismatch":
        return f"{key} must be a colour, not {given}", 'write six hex digits in quotes, such as "#58a6ff"'
    if family in _EXPECTED:
        hints = {"list": "start each entry with a dash, or write [a, b]", "model": "write `key: value`, with the space"}
        return f"{key} must be {_EXPECTED[family]}, not {given}", hints.get(family, f"write {_EXPECTED[family]}")
    return f"{key}: {details['msg']}", "see the manual's YAML keys page"
