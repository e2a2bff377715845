"""`worldloom rename`: rename a meter, affordance or other entry throughout a pack's files."""

from enum import StrEnum
from typing import Annotated

import typer

from worldloom.kinds.town.editing import refactor
from worldloom_studio.cli.console import JsonOption, err, open_editable_pack, out, print_json
from worldloom_studio.models.town import entries


class RenameKind(StrEnum):
    METER = "meter"
    AFFORDANCE = "affordance"
    MODIFIER = "modifier"
    ACTION = "action"
    VARIABLE = "variable"


def rename(
    pack: Annotated[str, typer.Argument(metavar="PACK", help="The folder of a pack of your own.")],
    kind: Annotated[
        RenameKind, typer.Argument(metavar="KIND", help="meter, affordance, modifier, action or variable.")
    ],
    old: Annotated[str, typer.Argument(metavar="OLD", help="Its name.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The name that it is to have.")],
    as_json: JsonOption = False,
) -> None:
    """Rename something in a pack, and everything that refers to it."""
    document = open_editable_pack(pack)
    shared = document.source.inherited
    warning = entries.rename(document, refactor.declaration_path(document.source, kind.value, old), new)
    files = document.unsaved_files
    document.save()
    if warning:
        err.print(f"warning: {warning}", style="yellow")
    for file in shared - document.source.inherited:
        err.print(f"The pack now has its own {file}. The one in the folder above is unchanged.")
    (err if as_json else out).print(f"Renamed {old} to {new} in {', '.join(files)}." if files else "Nothing changed.")
    if as_json:
        print_json({"files": files})
