"""The `worldloom` command.

Each command imports torch, numba and Qt inside its function, so that `--help` and `validate` start at once.
"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import worldloom
from worldloom.plugins import describe_plugin_failure
from worldloom.universe import PackError
from worldloom.universe.diagnostics import closest_match
from worldloom_studio.cli import bench, check, doctor, elo, evaluate, runs, sweep, train, tree, why
from worldloom_studio.cli.console import err, json_only_stdout, out, print_diagnostics, print_json
from worldloom_studio.cli.export import command
from worldloom_studio.cli.packs import archives, clip, commands, rename
from worldloom_studio.display import explain_missing_libraries


class _CommandGroup(TyperGroup):
    """The top-level command group, which opens the studio by default and prints errors without a traceback."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """With no command, or with a pack in place of one, open the studio."""
        if args == ["help"]:
            args = ["--help"]
        first = args[0] if args else ""
        is_command = first in self.commands or (closest_match(first, self.commands) and not Path(first).exists())
        return super().parse_args(ctx, args if is_command or first.startswith("-") else ["open", *args])

    def invoke(self, ctx: Any) -> Any:
        wants_json = "--json" in ctx.args
        with json_only_stdout() if wants_json and not {"-h", "--help"} & {*ctx.args} else nullcontext():
            return self._invoke_reporting_errors(ctx, wants_json=wants_json)

    def _invoke_reporting_errors(self, ctx: Any, *, wants_json: bool) -> Any:
        """Run the command, and turn a WorldloomError or a plug-in's exception into a message and exit status 1."""
        try:
            with explain_missing_libraries():
                return super().invoke(ctx)
        except Exception as error:
            message = str(error) if isinstance(error, worldloom.WorldloomError) else describe_plugin_failure(error)
            if message is None:
                raise
            diagnostics = error.diagnostics if isinstance(error, PackError) else ()
            print_diagnostics(diagnostics)
            if not diagnostics:
                err.print(f"error: {message}", style="red")
            if wants_json:
                print_json({"error": message, "diagnostics": [diagnostic.as_json() for diagnostic in diagnostics]})
        raise typer.Exit(1)


app = typer.Typer(
    cls=_CommandGroup,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from worldloom_studio.models.about import report_lines

        for line in report_lines():
            out.print(line)
        raise typer.Exit


@app.callback()
def _worldloom(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show versions and devices.")
    ] = False,
) -> None:
    """Edit a universe, train agents in it, and watch them learn. With no command, opens the studio."""


@app.command("open")
def open_studio(
    pack: Annotated[
        str | None, typer.Argument(help="A folder, a bundled universe, a run or a sweep. With none, the welcome page.")
    ] = None,
) -> None:
    """Open the studio. `worldloom PACK` does the same."""
    from worldloom_studio.ui.shell.app import run_studio

    raise typer.Exit(run_studio(pack))


app.command("new")(commands.new)
app.command("rename")(rename.rename)
app.command("clip")(clip.clip)
app.command("validate")(commands.validate)
app.command("compile")(commands.compile_pack)
app.command("inspect")(commands.inspect)
app.command("schema")(commands.schema)
app.command("zip")(archives.zip_pack)
app.command("unzip")(archives.unzip_pack)
app.command("doctor")(doctor.doctor)
app.command("train")(train.train)
app.command("sweep")(sweep.sweep)
app.command("eval")(evaluate.evaluate)
app.command("why")(why.why)
app.command("tree")(tree.tree)
app.command("elo")(elo.elo)
app.command("export")(command.export)
app.add_typer(runs.app, name="runs")
app.command("bench")(bench.bench)
app.command("check")(check.check)
