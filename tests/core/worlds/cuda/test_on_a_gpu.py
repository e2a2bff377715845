"""What only a real device can show: `pytest -m gpu`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from worldloom.training.cuda_arena import BUNDLE, cuda_arena, stepping_notice
from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom.worlds.cuda.building import kernel_on
from worldloom.worlds.cuda.trial import try_out

pytestmark = pytest.mark.gpu


def test_the_kernel_agrees_with_the_cpus_on_random_universes(gpu, inventions):
    kernel = kernel_on(gpu)
    for universe in inventions(8):
        try_out(kernel, gpu, universe, worlds=130)


def test_the_kernel_follows_torchs_stream_on_any_thread(gpu):
    kernel = kernel_on(gpu)

    def on_a_side_stream():
        with torch.cuda.stream(torch.cuda.Stream(gpu)):
            try_out(kernel, gpu, load("village"), worlds=5000)

    with ThreadPoolExecutor() as thread:
        thread.submit(on_a_side_stream).result()


def test_steps_wait_for_the_device_only_once_in_a_bundle(gpu):
    village = load("village")
    assert stepping_notice(village, gpu) is None
    arena, actions = cuda_arena(open_world(village, 1000), gpu), torch.zeros(1000, dtype=torch.int64, device=gpu)

    torch.cuda.set_sync_debug_mode("error")
    try:
        for _ in range(2 * BUNDLE - 1):
            arena.step(actions)
            assert list(arena.take_steps()) == []
            arena.reset_ended()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    arena.step(actions)

    assert len(list(arena.take_steps())) == BUNDLE
