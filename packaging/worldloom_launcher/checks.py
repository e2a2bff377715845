"""Run the tests, with the linter, the type checker and the layer check beside them, and report on them all."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from worldloom_launcher.environment import Environment
from worldloom_launcher.messages import say
from worldloom_launcher.processes import Command, run, started

STATIC_CHECKS = (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",))
KERNEL_COMPILER = "worldloom.precompile"
IN_PARALLEL = ("--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal")


def run_checks(environment: Environment, pytest_arguments: Sequence[str]) -> int:
    """Run every check, whatever becomes of the others. Return 1 if any failed."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The tests start Python hundreds of times.
    with ExitStack() as stack:
        static_checks = {}
        for tool, *arguments in STATIC_CHECKS:
            log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            command: Command = (environment.program(tool), *arguments)
            check = stack.enter_context(started(command, cwd=environment.checkout, stdout=log, stderr=log))
            static_checks[" ".join((tool, *arguments))] = check, log

        _compile_kernels(environment)
        statuses = {"pytest": _run_tests(environment, pytest_arguments)}

        for title, (check, log) in static_checks.items():
            say(f"==> {title}")
            statuses[title] = check.wait()
            log.seek(0)
            print(log.read(), end="", flush=True)

    failed = [title for title, status in statuses.items() if status != 0]
    say(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0


def _compile_kernels(environment: Environment) -> None:
    """Fill numba's cache once, or each of pytest's workers would. The tests report any failure."""
    say("==> kernels")
    command = (environment.program("python"), "-m", KERNEL_COMPILER)
    with started(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as compiler:
        compiler.wait()


def _run_tests(environment: Environment, arguments: Sequence[str]) -> int:
    """pytest stays in the user's folder, where the paths among its arguments have their meaning."""
    say("==> pytest")
    tests = environment.checkout / "tests"
    selection = () if any(_names_tests(argument, tests) for argument in arguments) else (tests, *IN_PARALLEL)
    return run((environment.program("pytest"), *selection, *arguments))


def _names_tests(argument: str, tests: Path) -> bool:
    path = Path(argument.partition("::")[0])
    return os.access(path, os.F_OK) and path.resolve().is_relative_to(tests)
