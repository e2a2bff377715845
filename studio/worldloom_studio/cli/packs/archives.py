"""The commands that share a pack as one file: zip and unzip."""

import os
from pathlib import Path
from typing import Annotated

import typer

from worldloom import WorldloomError
from worldloom.universe import read_pack
from worldloom.universe.storage import archive
from worldloom_studio.cli.console import PackArgument, out


def zip_pack(
    pack: PackArgument,
    path: Annotated[Path | None, typer.Option("--out", metavar="FILE", help="By default, NAME.zip here.")] = None,
) -> None:
    """Put a pack into one zip file, to share it."""
    from worldloom.ownership import write_export

    source = read_pack(pack)
    path, content = path or Path(f"{source.name}.zip"), archive.zip_pack(source)
    if os.path.lexists(path):
        raise WorldloomError(f"cannot create {path}: it exists already")
    write_export(path, content)
    out.print(f"Wrote {path}, with the {len(source.files)} files of {source.name}.")


def unzip_pack(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A zip file that holds a pack.")],
    folder: Annotated[
        Path | None, typer.Option("--out", metavar="FOLDER", help="A new folder. By default, the file's name, here.")
    ] = None,
) -> None:
    """Unpack a zipped pack into a new folder."""
    folder = folder or Path(path.stem)
    archive.unzip_pack(path, folder)
    out.print(f"Created {folder} from {path}.")
