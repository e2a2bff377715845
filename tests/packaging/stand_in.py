"""Play pip, or a program that pip installs, according to this file's name. No network is used.

Each call is logged in $CALLS. $FAIL and $HOLD name the stage at which to fail or to wait.
"""

import json
import os
import sys
import sysconfig
import time
from pathlib import Path

CALLS = Path(os.environ.get("CALLS", ""))


def log(*words):
    with CALLS.open("a") as file:
        print(json.dumps(words), file=file)


def reach(stage):
    if os.environ.get("FAIL") == stage:
        sys.exit(7)
    if os.environ.get("HOLD") == stage:
        held = CALLS.with_name("held")
        try:
            held.touch()
            while held.exists():
                time.sleep(0.01)
        except KeyboardInterrupt:
            time.sleep(0.2)
            log("saved", stage)
            sys.exit(0)


def install_project():
    print("Collecting libraries")
    reach("download")
    library = Path(sysconfig.get_path("purelib"), "dev_library" if "dev" in sys.argv[-1] else "library")
    unpacked_before = library.exists()
    library.mkdir(exist_ok=True)
    for name in ("worldloom", "ruff", "mypy", "lint-imports", "pytest"):
        script = Path(sys.executable).with_name(name)
        script.write_text(f'#!/bin/sh\n"exec" "{sys.executable}" "$0" "$@"\n{Path(__file__).read_text()}')
        script.chmod(0o755)
    reach("unpack")
    if not unpacked_before:  # like pip, it never mends a package that seems to be there
        (library / "complete").touch()


if __name__ == "__main__":
    program = Path(__file__).stem
    log(program, *sys.argv[1:])
    if "--editable" in sys.argv:
        install_project()
    elif program == "worldloom":
        print(json.dumps({"cwd": str(Path.cwd())}))
    elif program == "mypy":
        print("What mypy found")
    reach(program)
