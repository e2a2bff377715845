"""What the commands share: the consoles for standard output and error, common options, and progress bars.

Markup is off on both consoles, so the user's text is printed as it stands.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from worldloom.errors import WorldloomError
from worldloom.universe import Diagnostic, PackSource, Universe, load, read_pack

if TYPE_CHECKING:
    from worldloom.runs import CheckpointChoice
    from worldloom_studio.models.workspace.document import Document

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)
_json_stream = ContextVar[TextIO | None]("json_stream", default=None)

PackArgument = Annotated[str, typer.Argument(metavar="PACK", help="A folder, a bundled universe or a run.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document, and all else on standard error.")]
CheckpointOption = Annotated[str, typer.Option(help="newest, best, or the step at which one was saved.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FILE.KEY=VALUE", help="Change a value, as in bars.bars.energy.initial=0.5."),
]


def parse_checkpoint_choice(text: str) -> "CheckpointChoice":
    match text:
        case "newest" | "best":
            return text
    try:
        return int(text)
    except ValueError:
        raise typer.BadParameter(f'"{text}" is not newest, best or a step', param_hint="'--checkpoint'") from None


def print_json(data: Any) -> None:
    typer.echo(json.dumps(data, indent=2), file=_json_stream.get())


@contextmanager
def json_only_stdout() -> Iterator[None]:
    """Keep standard output for `print_json`. Whatever else is printed, as by an environment, goes to standard error.

    The process's own descriptor stays redirected, since a C library may flush what it printed only at exit.
    """
    if not (stream := _json_stream.get()):
        stream = sys.stdout
        if stream is sys.__stdout__ and sys.__stdout__ and sys.__stderr__:
            sys.__stdout__.flush()
            stream = os.fdopen(os.dup(1), "w")
            os.dup2(2, 1)
    token = _json_stream.set(stream)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _json_stream.reset(token)


def print_diagnostics(diagnostics: Iterable[Diagnostic], console: Console = err) -> None:
    for diagnostic in diagnostics:
        report = Text(f"{diagnostic}\n")
        color = "red" if diagnostic.severity == "error" else "yellow"
        report.highlight_regex(r"\A\w+\[[^]]*]|(?m:\^+$)", f"bold {color}")
        console.print(report)


def load_pack(reference: str | PackSource, overrides: Iterable[str] | None = None) -> Universe:
    """Compile a pack and print its warnings."""
    universe = load(reference, overrides or ())
    print_diagnostics(universe.warnings)
    return universe


def open_editable_pack(reference: str) -> "Document":
    """Open a pack for editing and saving, or raise if it is one that is never changed in place."""
    from worldloom_studio.models.workspace.document import Document

    document = Document(read_pack(reference))
    if document.saves_as_copy:
        advice = f"make a copy first with `worldloom new NAME --from {reference}`"
        raise WorldloomError(f"{reference} is never changed; {advice}")
    return document


def progress_bar(*, transient: bool = False) -> Progress:
    """Return a progress bar on standard error. A task's description and its optional field `note` are plain text."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        _NoteColumn(""),
        console=err,
        transient=transient,
        disable=transient and not err.is_terminal,  # It would leave an empty line in a log.
    )


class _NoteColumn(TextColumn):
    def render(self, task: Any) -> Text:
        return Text(task.fields.get("note", ""))
