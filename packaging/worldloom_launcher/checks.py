"""Run the linter, the type checker, the layer check and the tests, and report on them all."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from worldloom_launcher.environment import Environment
from worldloom_launcher.messages import say
from worldloom_launcher.processes import run

STATIC_CHECKS = (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",))
IN_PARALLEL = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile")


def run_checks(environment: Environment, pytest_arguments: Sequence[str]) -> int:
    """Run every check, whatever became of the one before. Return 1 if any failed."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The tests start Python hundreds of times.
    statuses = {}
    with _compiling_kernels(environment):
        for tool, *arguments in STATIC_CHECKS:
            title = " ".join((tool, *arguments))
            say(f"==> {title}")
            statuses[title] = run((environment.program(tool), *arguments), cwd=environment.checkout)

    # pytest stays in the user's folder, where the paths among its arguments have their meaning.
    say("==> pytest")
    tests = environment.checkout / "tests"
    selection = () if any(_names_tests(argument, tests) for argument in pytest_arguments) else (tests, *IN_PARALLEL)
    statuses["pytest"] = run((environment.program("pytest"), *selection, *pytest_arguments))

    failed = [title for title, status in statuses.items() if status != 0]
    say(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0


@contextmanager
def _compiling_kernels(environment: Environment) -> Iterator[None]:
    """On a core that the static checks leave idle, or each of pytest's workers would. The tests report any failure."""
    command = (environment.program("python"), "-m", "worldloom.search.warm")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as compiler:
        try:
            yield
            compiler.wait()
        finally:
            compiler.kill()


def _names_tests(argument: str, tests: Path) -> bool:
    path = Path(argument.partition("::")[0])
    return os.access(path, os.F_OK) and path.resolve().is_relative_to(tests)
