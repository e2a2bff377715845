"""The table of checks, and those that do not train. Each check returns a CheckResult, or raises."""

import subprocess
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch

from worldloom.errors import WorldloomError
from worldloom.processes import report
from worldloom.universe import load
from worldloom_studio.check import CheckResult
from worldloom_studio.check.training import move_checkpoints, train_briefly

_TOWNS = ("village", "economy", "labyrinth", "signpost", "tesseract")
_RND = "drive_as_code.drive_as_code.intrinsic={strategy: rnd, base_weight: 0.1}"
_SHORT_EVALUATION = "brain.search.evaluation_episodes=4"


def report_check(name: str, device: str, folder: str) -> None:
    """In a child process, run one check and report its result."""
    report(asdict(run_check(name, device, Path(folder))))


def run_check(name: str, device: str, folder: Path) -> CheckResult:
    """Run one check, and turn any exception into a failed result. `folder` is a new path for the runs that it makes."""
    try:
        return CHECKS[name](device, folder)
    except WorldloomError as error:
        return CheckResult("failed", str(error))
    except Exception as error:  # drivers and compilers fail in ways of their own
        frames = traceback.extract_tb(error.__traceback__)
        our_frames = [frame for frame in frames if "worldloom" in Path(frame.filename).parts[-4:-1]] or frames
        location = f"{'/'.join(Path(our_frames[-1].filename).parts[-2:])}:{our_frames[-1].lineno}"
        summary = str(error).strip().partition("\n")[0]
        return CheckResult("failed", f"{type(error).__name__} at {location}: {summary}")


def _multiply_matrices(device: str, folder: Path) -> CheckResult:
    matrix = torch.randint(-4, 5, (256, 256), generator=torch.Generator().manual_seed(0))
    moved = matrix.to(device, torch.float32)
    if not torch.equal((moved @ moved).cpu().long(), matrix @ matrix):  # Small whole numbers are never rounded.
        raise WorldloomError("a product of matrices came out wrong")
    return CheckResult("passed", "; ".join(["a product of matrices is exact", *_cuda_details(device)]))


def _cuda_details(device: str) -> list[str]:
    if device != "cuda":
        return []
    details = ["compute capability {}.{}".format(*torch.cuda.get_device_capability())]
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    with suppress(OSError, subprocess.SubprocessError):
        versions = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout.split()
        details += [f"driver {version}" for version in versions[:1]]
    return details


def _compare_kernels(device: str, folder: Path) -> CheckResult:
    if device != "cuda":
        return CheckResult("skipped", "only CUDA has a kernel of its own")
    from worldloom.kinds.town.cuda.build import load_town_kernel
    from worldloom.kinds.town.cuda.self_test import compare_with_cpu

    gpu = torch.device("cuda", torch.cuda.current_device())
    kernel = load_town_kernel(gpu)
    for town in _TOWNS:
        try:
            compare_with_cpu(kernel, gpu, load(town))
        except WorldloomError as error:
            raise WorldloomError(f"in {town}, {error}") from None
    return CheckResult("passed", f"agrees with the CPU's in {len(_TOWNS)} towns")


CHECKS: dict[str, Callable[[str, Path], CheckResult]] = {
    "device": _multiply_matrices,
    "kernel": _compare_kernels,
    "ppo": partial(train_briefly, pack="village", algorithm="ppo", must_learn=True),
    "recurrent": partial(train_briefly, pack="signpost", algorithm="ppo"),
    "gymnasium": partial(train_briefly, pack="gym:CartPole-v1", algorithm="ppo", must_learn=True),
    "dqn": partial(train_briefly, pack="village", algorithm="dqn", must_learn=True),
    "novelty": partial(train_briefly, pack="village", algorithm="ppo", overrides=[_RND]),
    "checkpoints": move_checkpoints,
    "alphazero": partial(train_briefly, pack="tictactoe", algorithm="alphazero", overrides=[_SHORT_EVALUATION]),
    "muzero": partial(train_briefly, pack="tictactoe", algorithm="muzero", overrides=[_SHORT_EVALUATION]),
    "teacher": partial(train_briefly, pack="village", algorithm="ppo", teacher=True),
}
