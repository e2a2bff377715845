import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from worldloom.training import random_policy
from worldloom.training.envs.host_to_device_env import HostToDeviceEnv
from worldloom.training.envs.tensor_env import CpuTensorEnv
from worldloom.universe import load
from worldloom.worlds import open_world

CPU = torch.device("cpu")


class Copies(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        self.count += operation.overloadpacket in (torch.ops.aten.copy_, torch.ops.aten._to_copy)
        return operation(*arguments, **(keywords or {}))


@pytest.mark.parametrize("pack", ["village", "2048", "gym:CartPole-v1", "gym:Pendulum-v1"])
def test_it_gives_what_the_hosts_arena_does_with_one_copy_a_step(pack):
    universe = load(pack)
    host, staged = CpuTensorEnv(open_world(universe, 3)), HostToDeviceEnv(open_world(universe, 3), CPU)
    policy, episodes = random_policy(universe), 0

    for _ in range(220):
        actions = torch.from_numpy(policy.act(host.observations.numpy(), host.action_mask.numpy()))
        with Copies() as copies:
            found = staged.step(actions)
        expected = host.step(actions)

        assert copies.count == 1
        torch.testing.assert_close(vars(found), vars(expected), rtol=0, atol=0)
        assert torch.equal(staged.observations, host.observations)
        np.testing.assert_equal(*(vars(env.take_steps()[0].outcome) for env in (staged, host)))
        episodes += int(expected.ended.sum())
        host.reset_ended()
        staged.reset_ended()
        assert torch.equal(staged.observations, host.observations)
        assert torch.equal(staged.action_mask, host.action_mask)
    assert episodes
