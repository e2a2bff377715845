import random

import pytest
from numba.cuda import simulator

from worldloom.jit.cuda.arguments import DeviceArray
from worldloom.kinds.town.cuda.kernel import cuda_town_kernel
from worldloom.universe import load

from ..simulation.random_packs import BOUNDARIES, SUBSTRATES, random_pack


@pytest.fixture
def simulated():
    """The CUDA kernel under numba's simulator, for tensors on the CPU. It has one thread more than there are worlds."""

    def kernel(rules, batch, actions):
        rules, batch = (
            parts._make(part.numpy() if isinstance(part, DeviceArray) else part for part in parts)
            for parts in (rules, batch)
        )
        launch = simulator.jit(cuda_town_kernel)[1, actions.shape[0] + 1]
        orders = memoryview(actions.numpy())  # a bare array would be sent to a real device
        return lambda task: launch(task, rules, batch, orders)

    return kernel


@pytest.fixture(params=SUBSTRATES)
def random_universes(request):
    """Makes random universes of one substrate, which take the boundaries in turn."""

    def universes(count):
        for number in range(count):
            chance = random.Random(f"{request.param} {number}")
            yield load(random_pack(chance, request.param, BOUNDARIES[number % len(BOUNDARIES)]))

    return universes
