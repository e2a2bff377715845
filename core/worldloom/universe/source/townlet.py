"""Recognise the pack format that Townlet took up after commit f21439c, which Worldloom does not read."""

from pathlib import Path

from worldloom.universe.diagnostics import Diagnostic, PackError

ERROR_CODE = "TOWNLET_FORMAT"

_EXPERIMENT_FILES = ("experiment.yaml", "stratum.yaml")
_LEVEL_FILES = ("curriculum.yaml", "drive.yaml")


def refuse_newer_townlet(folder: Path) -> None:
    """Raise PackError if a folder is in Townlet's newer format. Call it only for one that holds no whole pack.

    The folder may be an experiment, its `levels`, one level, or a folder of experiments.
    """
    folders = [folder, *(above.parent for above in (folder, folder.parent) if above.name == "levels")]
    files = [parent / name for parent in folders for name in _EXPERIMENT_FILES]
    files += [folder / name for name in _LEVEL_FILES if (folder / "bars.yaml").is_file()]
    if not any(folder.glob("*/substrate.yaml")):
        files += sorted(folder.glob("*/stratum.yaml"))
    if file := next(filter(Path.is_file, files), None):
        message = (
            "the pack is in Townlet's newer format (experiment.yaml, stratum.yaml and levels/, from "
            "foundryside-dev/hamlet), which Worldloom does not read"
        )
        hint = "Worldloom opens Townlet's packs up to commit f21439c, which have substrate.yaml beside bars.yaml"
        raise PackError([Diagnostic("error", ERROR_CODE, message, file.name, 1, 1, hint)])
