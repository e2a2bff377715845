"""Try an installed Worldloom from an empty folder: `python3 packaging/check_install.py PROGRAM`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def check(program: str, folder: Path) -> None:
    def run(*arguments: str) -> str:
        print("==> worldloom", *arguments, flush=True)
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [program, *arguments]
        return subprocess.run(command, cwd=folder, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout

    print(run("--version"))
    run("train", "village", "--out", "run", "--steps", "100000")
    run("export", "run", "--video", "village.mp4")
    if not (folder / "village.mp4").stat().st_size:
        raise SystemExit("The video is empty.")
    for figure in json.loads(run("bench", "startup", "--json"))["benchmarks"]["startup"]:  # It opens the studio.
        print(f"{figure['name']}: {figure['value']:.2f} {figure['unit']}")
    print("It works.")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (found := shutil.which(sys.argv[1])):
        raise SystemExit("Give the path of a worldloom program.")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            check(str(Path(found).absolute()), Path(scratch))
        except subprocess.CalledProcessError as error:
            raise SystemExit(f"It failed, with status {error.returncode}.") from None
