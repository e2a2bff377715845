"""`worldloom clip`: add motion capture to a ragdoll's teacher."""

from pathlib import Path
from typing import Annotated

import typer

from worldloom.kinds.ragdoll.schema.motion import ClipMove
from worldloom_studio.cli.console import JsonOption, err, open_editable_pack, out, print_json


def clip(
    pack: Annotated[str, typer.Argument(metavar="PACK", help="The folder of a ragdoll of your own.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="BVH files, or folders of them.")],
    move: Annotated[
        ClipMove | None, typer.Option(help="The command that they serve. By default told from the speed.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Remove the procedural clips of the same moves.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Fit BVH motion capture to a ragdoll, as clips for its teacher. All are added, or none."""
    from worldloom_studio.models.ragdoll import clips

    document = open_editable_pack(pack)
    added = [clips.import_clip(document, path, move) for given in files for path in clips.bvh_files(given)]
    if replace:
        clips.remove_competing_clips(document, added)
    document.save()
    for each in added:
        (err if as_json else out).print(f"Added {each.name}: {clips.clip_summary(each)}.")
    for warning in clips.import_warnings(document, added, is_guessed=move is None):
        err.print(warning, style="yellow")
    if as_json:
        print_json({"clips": [{"name": each.name, "move": each.move, "frames": len(each.frames)} for each in added]})
