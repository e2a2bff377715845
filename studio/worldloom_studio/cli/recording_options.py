"""The options that filter and sort a run's recordings, for every command that has them."""

import math
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer

if TYPE_CHECKING:
    from worldloom.runs import RecordingFilter

_HELP_PANEL = "Choosing recordings"

StageOption = Annotated[
    int | None, typer.Option("--stage", min=1, help="Only recordings of this stage.", rich_help_panel=_HELP_PANEL)
]
ReasonOption = Annotated[
    str | None,
    typer.Option(
        "--reason",
        help="Kept for this reason: periodic, stage_transitions, performance, stage_boundaries or by_hand.",
        rich_help_panel=_HELP_PANEL,
    ),
]
MinReturnOption = Annotated[
    float | None,
    typer.Option("--min-return", help="Only recordings with at least this return.", rich_help_panel=_HELP_PANEL),
]
MaxReturnOption = Annotated[
    float | None,
    typer.Option("--max-return", help="Only recordings with at most this return.", rich_help_panel=_HELP_PANEL),
]
EndingOption = Annotated[
    str | None, typer.Option("--ending", help="Whose ending has these words in it.", rich_help_panel=_HELP_PANEL)
]
OrderOption = Annotated[
    Literal["oldest", "newest", "best", "worst", "longest", "shortest"],
    typer.Option("--sort", help="Which come first.", rich_help_panel=_HELP_PANEL),
]
LimitOption = Annotated[
    int | None, typer.Option("--limit", min=1, help="Only the first so many.", rich_help_panel=_HELP_PANEL)
]


def recording_filter(
    stage: int | None, reason: str | None, min_return: float | None, max_return: float | None, ending: str | None
) -> "RecordingFilter":
    from worldloom.runs.recordings import RecordingFilter, RecordingReason

    reasons = {name: name for name in get_args(RecordingReason)}
    known = reasons.get((reason or "").replace("-", "_").replace(" ", "_"))
    if reason is not None and known is None:
        raise typer.BadParameter(f'"{reason}" is none of {", ".join(reasons)}', param_hint="'--reason'")
    if not (-math.inf if min_return is None else min_return) <= (math.inf if max_return is None else max_return):
        raise typer.BadParameter("no return lies between them", param_hint="'--min-return' and '--max-return'")
    return RecordingFilter(stage, known, min_return, max_return, ending)
