import math

import pytest
import torch
from torch import tensor

from worldloom.agents.networks.normalisers import INPUT_CLIP, InputNormaliser, RewardNormaliser


def test_statistics_over_several_batches_are_those_of_all_the_rows():
    rows = tensor([[1.0, 7.0, 100.0], [2.0, 7.0, 300.0], [3.0, 7.0, 500.0], [6.0, 7.0, 700.0]])
    normaliser = InputNormaliser(columns=tensor([0, 2]))
    for batch in rows.split([1, 3]):
        normaliser.update(normaliser.select(batch))

    assert normaliser.mean.tolist() == [3, 400]
    assert normaliser.variance.tolist() == pytest.approx([(4 + 1 + 0 + 9) / 4, 50_000])
    assert normaliser(tensor([[3 + math.sqrt(3.5), 1e9]]))[0].tolist() == pytest.approx([1, INPUT_CLIP], abs=1e-4)


def test_the_reward_scale_follows_the_discounted_return_within_episodes():
    normaliser = RewardNormaliser(worlds=1, gamma=0.5, device=torch.device("cpu"))
    assert normaliser.scale() == 1
    for reward, ended in [(2.0, False), (3.0, True), (1.0, False)]:
        normaliser.update(tensor([reward]), tensor([ended]))
    assert normaliser.scale().item() == pytest.approx(math.sqrt((2**2 + 4**2 + 1**2) / 3))
