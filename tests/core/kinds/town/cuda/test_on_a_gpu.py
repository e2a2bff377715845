"""What only a real device can show: `pytest -m gpu`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from worldloom.kinds.town.cuda.build import load_town_kernel
from worldloom.kinds.town.cuda.self_test import compare_with_cpu
from worldloom.training.envs.cuda_support import cpu_fallback_notice, make_cuda_env
from worldloom.training.envs.step_log import TRANSFER_STEPS
from worldloom.universe import load
from worldloom.worlds import open_world

pytestmark = pytest.mark.gpu


def test_the_kernel_agrees_with_the_cpus_on_random_universes(gpu, random_universes):
    kernel = load_town_kernel(gpu)
    for universe in random_universes(8):
        compare_with_cpu(kernel, gpu, universe, worlds=130)


def test_the_kernel_follows_torchs_stream_on_any_thread(gpu):
    kernel = load_town_kernel(gpu)

    def on_a_side_stream():
        with torch.cuda.stream(torch.cuda.Stream(gpu)):
            compare_with_cpu(kernel, gpu, load("village"), worlds=5000)

    with ThreadPoolExecutor() as thread:
        thread.submit(on_a_side_stream).result()


def test_steps_wait_for_the_device_only_once_in_a_bundle(gpu):
    village = load("village")
    assert cpu_fallback_notice(village, gpu) is None
    env, actions = make_cuda_env(open_world(village, 1000), gpu), torch.zeros(1000, dtype=torch.int64, device=gpu)

    torch.cuda.set_sync_debug_mode("error")
    try:
        for _ in range(2 * TRANSFER_STEPS - 1):
            env.step(actions)
            assert list(env.take_steps()) == []
            env.reset_ended()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    env.step(actions)

    assert len(list(env.take_steps())) == TRANSFER_STEPS
