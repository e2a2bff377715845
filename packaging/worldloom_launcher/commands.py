"""Decide what the launcher's arguments ask for, make ready what that needs, and start it."""

import itertools
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from worldloom_launcher import qt
from worldloom_launcher.checks import run_checks
from worldloom_launcher.environment import Environment
from worldloom_launcher.messages import LaunchError, say
from worldloom_launcher.processes import hand_over, run

CHECKOUT = Path(__file__).resolve().parents[2]
STARTER = "village"
STARTER_SECONDS = 15
INTERRUPTED = 130

# Any other word, given alone, is a pack or a run to open in the studio.
COMMANDS = {
    "new",
    "rename",
    "clip",
    "validate",
    "doctor",
    "compile",
    "inspect",
    "schema",
    "zip",
    "unzip",
    "train",
    "sweep",
    "eval",
    "why",
    "tree",
    "elo",
    "export",
    "runs",
    "bench",
    "check",
}


def main(arguments: Sequence[str]) -> int:
    try:
        return _launch(Environment(CHECKOUT), arguments)
    except LaunchError as error:
        say(str(error))
    except OSError as error:
        say(f"Worldloom could not be set up or started: {error}")
    except KeyboardInterrupt:
        say("\nInterrupted.")
        return INTERRUPTED
    return 1


def _launch(environment: Environment, arguments: Sequence[str]) -> int:
    match arguments:
        case ["test", *pytest_arguments]:
            qt.require_libraries(qt.OFFSCREEN)
            environment.prepare(extras_for_tests(sys.platform, platform.machine()))
            return run_checks(environment, pytest_arguments)
        case [] if qt.window_platform() is None:
            say(f"There is no display for the studio, so this trains {STARTER} briefly and films the result.")
            qt.require_libraries(qt.OFFSCREEN)
            environment.prepare()
            return _film_starter(environment.program("worldloom"))
        case []:
            arguments = [STARTER]

    if qt_platform := _qt_platform_for(arguments):
        qt.require_libraries(qt_platform)
    extras = {"bench": arguments[0] == "bench", "cluster": any(word.startswith("--ray") for word in arguments)}
    environment.prepare({extra for extra, is_needed in extras.items() if is_needed})
    return hand_over((environment.program("worldloom"), *arguments))


def extras_for_tests(system: str, machine: str) -> set[str]:
    """Where NVIDIA's compiler can be installed, the tests compile the CUDA kernel, which needs no GPU."""
    has_compiler = system == "linux" and machine in ("x86_64", "aarch64")
    return {"dev", "bench", "cluster"} | ({"cuda"} if has_compiler else set())


def _qt_platform_for(arguments: Sequence[str]) -> str | None:
    """The Qt platform that `worldloom` uses with these arguments, or None if it does without Qt."""
    match arguments:
        case ["export", *options] if any(option.startswith("--video") for option in options):
            return qt.OFFSCREEN
        case [word] | ["open", word] if word not in COMMANDS and not word.startswith("-"):
            return qt.window_platform() or qt.OFFSCREEN
    return None


def _film_starter(worldloom: Path) -> int:
    folder = _claim_run_folder(Path("runs"))
    video = folder / f"{STARTER}.mp4"
    for arguments in (
        ("train", STARTER, "--out", str(folder), "--seconds", str(STARTER_SECONDS)),
        ("export", str(folder), "--video", str(video)),
    ):
        say(f"==> worldloom {' '.join(arguments)}")
        if status := run((worldloom, *arguments)):
            return status
    say(f"The video is {video.resolve()}")
    return 0


def _claim_run_folder(parent: Path) -> Path:
    """Make the first free folder, so that a launcher started at the same moment takes the next."""
    parent.mkdir(exist_ok=True)
    numbers = itertools.count(1)
    while True:
        folder = parent / f"{STARTER}-{next(numbers)}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
