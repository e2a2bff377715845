"""The child process that runs checks. It takes `DEVICE FOLDER NAME ...`, and prints a line of JSON for each check."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path


def main(device: str, folder: str, *names: str) -> None:
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints stays out of the results.
    from worldloom_studio.check.checks import run_check

    for name in names:
        print(json.dumps(asdict(run_check(name, device, Path(folder, name)))), file=results, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
