"""The part of `worldloom export` that writes the policy as ONNX, safetensors or C."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from worldloom import WorldloomError
from worldloom_studio.cli.console import err, out, progress_bar

if TYPE_CHECKING:
    from worldloom.runs import CheckpointChoice, Run

_HELP_PANEL = "The policy"

OnnxOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write it as ONNX, checked against torch.", rich_help_panel=_HELP_PANEL),
]
SafetensorsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write it for worldloom.load_policy.", rich_help_panel=_HELP_PANEL)
]
COption = Annotated[
    Path | None,
    typer.Option(
        "--c",
        metavar="FILE",
        help="Write the policy as C99, unless it has an LSTM or convolutions.",
        rich_help_panel=_HELP_PANEL,
    ),
]


def policy_files(*, onnx: Path | None, safetensors: Path | None, c: Path | None) -> list[Path]:
    """Check and return the files that were asked for, with the format that is likeliest to be refused first."""
    wanted: Mapping[str, Path | None] = {"c": c, "onnx": onnx, "safetensors": safetensors}
    for kind, file in wanted.items():
        if file and file.suffix.lower() != f".{kind}":
            raise WorldloomError(f"the name of the file for --{kind} must end in .{kind}, and {file} does not")
    if c and _is_foreign_c_file(c):
        raise WorldloomError(f"{c} is not a policy that Worldloom wrote, so it is left as it is. Choose another name.")
    return [file for file in wanted.values() if file]


def _is_foreign_c_file(file: Path) -> bool:
    """Whether a file holds C that Worldloom did not write, which a mistaken `--c game.c` must not overwrite."""
    try:
        if not file.is_file():
            return False
        with file.open("rb") as source:
            header = source.read(4096)
    except OSError:  # Writing will say what is wrong.
        return False
    return bool(header) and b"Written by Worldloom" not in header


def write_policy(run: "Run", choice: "CheckpointChoice", files: list[Path]) -> None:
    for notice in run.newest_intact("policy")[1] if choice == "newest" else ():
        err.print(notice, style="yellow")
    with progress_bar(transient=True) as bar:
        bar.add_task("Loading the policy", total=None)
        import torch

        from worldloom.deploy import Trained, export_policy

        torch.set_num_threads(1)  # A few observations at a time gain nothing from more.
        trained = Trained.of(run, choice)
    for file in files:
        with progress_bar(transient=True) as bar:
            bar.add_task(f"Writing {file.name}", total=None)
            export_policy(trained, file)
        checked = ", checked with onnxruntime" if file.suffix.lower() == ".onnx" else ""
        out.print(f"Wrote {file}: the policy at step {trained.steps:,}{checked}. {trained.caveat(file)}".rstrip())
