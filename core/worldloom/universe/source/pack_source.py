"""Find a pack and read its files, without interpreting them.

A `PackSource` is a snapshot: editors and `--set` derive changed ones, and nothing is written unless asked.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from os.path import expanduser, realpath
from pathlib import Path

import worldloom_resources
from worldloom.files import is_link
from worldloom.migrations import FORMAT
from worldloom.ownership import RUN_MANIFEST, RUN_PACKS, pack_versions, refuse_links_in_run
from worldloom.plugins import wrong_group_hint
from worldloom.universe import limits
from worldloom.universe.diagnostics import Diagnostic, PackError, closest_match, join_names, suggest
from worldloom.universe.kinds import Kind, all_schemas, default_kind, describe_required_files, detect_kinds, kind_names
from worldloom.universe.source.townlet import refuse_newer_townlet

PackReference = str | PathLike[str]
"""A folder, the name of a bundled universe, `gym:<id>`, or a run folder."""

YAML_SUFFIXES = (".yaml", ".yml")


BUNDLED_FOLDER = Path(worldloom_resources.__file__).parent.resolve() / "universes"


@dataclass(frozen=True)
class PackSource:
    """An immutable snapshot of a pack's files, as bytes."""

    name: str
    folder: Path
    """For `gym:<id>`, a path among the bundled universes that does not exist."""
    files: Mapping[str, bytes]
    """File name to content, for the files that the compiler reads."""
    inherited: frozenset[str] = frozenset()
    """The files that came from the folder above."""
    unused_files: tuple[str, ...] = ()
    """Other YAML files in the folder."""
    run_format: int = FORMAT
    """The format that its text is to be understood in. `read_pack` and `load` migrate it to today's."""

    @property
    def kind(self) -> Kind:
        return next(iter(detect_kinds([stem_of(file) for file in self.files])), None) or default_kind()

    @property
    def run(self) -> Path | None:
        """The run folder that the pack was read from, or None."""
        packs = self.folder.parent
        return packs.parent if packs.name == RUN_PACKS and (packs.parent / RUN_MANIFEST).is_file() else None

    def file_name(self, stem: str) -> str:
        """Return the name under which the file with a stem such as `bars` is, or would be, stored."""
        return next((file for file in self.files if stem_of(file) == stem), stem + YAML_SUFFIXES[0])

    def path(self, file: str) -> Path:
        return (self.folder.parent if file in self.inherited else self.folder) / file

    def with_file(self, file: str, content: bytes) -> "PackSource":
        return replace(self, files={**self.files, file: content})

    def write(self, folder: Path) -> None:
        """Write a self-contained copy of the pack to a folder, inherited files included."""
        for file, content in self.files.items():
            if len(content) > limits.FILE_BYTES:  # only its beginning was read
                raise _pack_error("LIMIT", f"{file} is too large to copy", file, "check that it is the right file")
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in self.files.items():
            (folder / file).write_bytes(content)


def bundled_names() -> list[str]:
    """Return the names of the universes that come with Worldloom."""
    return sorted(folder.name for folder in BUNDLED_FOLDER.iterdir() if _holds_pack(folder))


def read_unmigrated(reference: PackReference) -> PackSource:
    """Read the files of a pack, without the migrations that `read_pack` applies to a stored one."""
    if isinstance(reference, str) and ":" in reference:
        stem, _, text = reference.partition(":")
        for kind in detect_kinds([stem]):
            if kind.shorthand:
                name, files = kind.shorthand(text)
                return PackSource(name, BUNDLED_FOLDER / name, files)
    try:
        folder = _locate_folder(reference)
        if (folder / RUN_MANIFEST).is_file():
            return _read_run(folder)
        if (folder.parent.parent / RUN_MANIFEST).is_file():
            _require_kind_of_run(folder)
        if not any(all(_find_file(folder, stem) for stem in kind.required) for kind in _kinds_in(folder)):
            refuse_newer_townlet(folder)
        if not _holds_pack(folder):
            raise _not_a_pack_error(folder)
        return _read_folder(folder, inherit=True)
    except OSError as error:
        file = Path(error.filename or reference)
        raise _pack_error(
            "UNREADABLE", f"cannot read {file}: {error.strerror}", file.name, "check its rights"
        ) from None


def _locate_folder(reference: PackReference) -> Path:
    path = Path(expanduser(reference))  # noqa: PTH111 - Path.expanduser fails on a name such as ~backup
    bundled = bundled_names()
    if str(reference) in bundled and not (_holds_pack(path) or (path / RUN_MANIFEST).is_file()):
        return BUNDLED_FOLDER / reference
    if path.is_dir():
        return path.resolve()
    if path.exists():
        hint = f"a pack is a folder of YAML files; try {path.resolve().parent}"
        raise _pack_error("NOT_A_PACK", f"{path} is a file, not a pack", path.name, hint)
    siblings = [other.name for other in path.parent.iterdir() if other.is_dir()] if path.parent.is_dir() else []
    hint = suggest(
        path.name, bundled + siblings, f"Give a folder, a run, gym:<id> or a bundled universe: {join_names(bundled)}."
    )
    raise _pack_error("NOT_A_PACK", f'there is no pack "{reference}"', path.name, hint)


def _holds_pack(folder: Path) -> bool:
    return bool(kind_names(_stems_in(folder)))


def _kinds_in(folder: Path) -> list[Kind]:
    return detect_kinds(_stems_in(folder))


def _stems_in(folder: Path) -> list[str | None]:
    return [stem_of(path.name) for path in _yaml_files(folder)]


def _yaml_files(folder: Path) -> list[Path]:
    """Return a folder's YAML files, including near misses such as `bars.yaml.txt`."""
    return sorted(folder.glob("*.[yY]*[lL]*"))


def stem_of(file: str) -> str | None:
    """Return a YAML file's stem, or None for another file. It is lower-cased, to read alike on every file system."""
    stem, dot, suffix = file.lower().rpartition(".")
    return stem if dot + suffix in YAML_SUFFIXES else None


def _not_a_pack_error(folder: Path) -> PackError:
    inside = [child.name for child in sorted(folder.iterdir()) if _holds_pack(child)]
    if inside:
        hint = f"name one of them, such as {folder / inside[0]}"
        return _pack_error("NOT_A_PACK", f"{folder} is a folder of packs: {join_names(inside)}", folder.name, hint)
    hint = f"a pack needs {describe_required_files()}; `worldloom new NAME` starts one"
    if stem := _unknown_stem(folder):
        missing = f"If {stem}.yaml marks a plug-in's kind, install the package that provides it."
        hint += f". {wrong_group_hint('kinds', stem) or missing}"
    return _pack_error("MISSING_FILE", f"{folder} holds no pack", "bars.yaml", hint)


def _unknown_stem(folder: Path) -> str | None:
    """Return the stem of a YAML file in the folder that no built-in kind reads, if there is one."""
    return next((stem for stem in _stems_in(folder) if stem and stem not in all_schemas()), None)


def _require_kind_of_run(folder: Path) -> None:
    """Raise PackError if the folder of a run's pack is of a kind that is not installed."""
    if not _holds_pack(folder) and (stem := _unknown_stem(folder)):
        message = f"the pack in {folder} is of a plug-in's kind that is not installed, with the file {stem}.yaml"
        hint = f"install the package that provides it. The run lists its packages under `versions` in {RUN_MANIFEST}"
        raise _pack_error("NOT_A_PACK", message, f"{stem}.yaml", hint)


def _read_run(run: Path) -> PackSource:
    """Read the version of the pack that a run last trained on, and name it after the run."""
    refuse_links_in_run(run)
    if not (versions := pack_versions(run)):
        raise _pack_error("MISSING_FILE", f"the run {run} has lost its pack", RUN_PACKS, "restore the run from a copy")
    _require_kind_of_run(folder := run / RUN_PACKS / str(versions[-1]))
    return replace(_read_folder(folder, inherit=False), name=run.name)


def _read_folder(folder: Path, *, inherit: bool) -> PackSource:
    kind, *others = _kinds_in(folder) or [default_kind()]
    if others:
        file = f"{others[0].required[0]}.yaml"
        message = f"{folder} has the files of both {kind.noun} and {others[0].noun}"
        raise _pack_error("AMBIGUOUS_FILE", message, file, f"move {file} to a folder of its own")
    paths = [path for stem in kind.schemas if (path := _find_file(folder, stem))]
    lacking = [stem for stem in kind.inherited if inherit and not _find_file(folder, stem)]
    inherited = [path for stem in lacking if (path := _find_file(folder.parent, stem))]
    unused_files = [path.name for path in _yaml_files(folder) if path not in paths]
    return PackSource(
        name=folder.name,
        folder=folder,
        files={path.name: _read_file(path) for path in [*paths, *inherited]},
        inherited=frozenset(path.name for path in inherited),
        unused_files=tuple(unused_files),
    )


def _find_file(folder: Path, stem: str) -> Path | None:
    named = [path for path in _yaml_files(folder) if stem_of(path.name) == stem]
    for path in named:
        # Some installers make every file of a package a link.
        if is_link(path) and not (Path(realpath(path)).is_relative_to(folder) or folder.is_relative_to(BUNDLED_FOLDER)):
            message = f"{path} is a link that leads outside its folder"
            raise _pack_error("UNREADABLE", message, path.name, "if you trust it, put a copy of the file in its place")
    found = [path for path in named if path.is_file()]
    if len(found) > 1:
        message = f"both {found[0].name} and {found[1].name} exist, so it is unclear which one counts"
        raise _pack_error("AMBIGUOUS_FILE", message, found[1].name, "delete or rename one of them")
    return found[0] if found else None


def _read_file(path: Path) -> bytes:
    """Read a file up to one byte past the limit, which is enough to compile it or to tell that it is too large."""
    with path.open("rb") as file:
        return file.read(limits.FILE_BYTES + 1)


def misnamed_file(source: PackSource, stem: str) -> str | None:
    """Return the unused file that was probably meant to be the missing `stem`, if there is one."""
    stems = source.kind.schemas
    return next((file for file in source.unused_files if closest_match(file.split(".")[0], stems) == stem), None)


def _pack_error(code: str, message: str, file: str, hint: str) -> PackError:
    return PackError([Diagnostic("error", code, message, file, 1, 1, hint)])
