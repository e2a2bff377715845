"""Plug-in encoders: what researchers write, and the mistakes that they make."""

import random
import re
import sys
from contextlib import contextmanager
from importlib.metadata import EntryPoint
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parametrizations
from torch.utils.checkpoint import checkpoint

from worldloom import plugins
from worldloom.extend import EncoderSettings

MANUAL = Path(__file__).parents[1] / "docs" / "guides" / "extending.md"


def point(name, target):
    entry_point = EntryPoint(name, target, "worldloom.encoders")
    vars(entry_point)["dist"] = SimpleNamespace(name="toy-encoders", version="1.0")
    return entry_point


@contextmanager
def installed(folder):
    """Install the encoders of this module under their own names, and the manual's sample as `attention`."""
    sample = re.search(r"```python\n([^`]*EncoderSettings[^`]*)```", MANUAL.read_text(encoding="utf-8"))[1]
    (folder / "manual_encoder.py").write_text(sample, encoding="utf-8")
    points = {name: point(name, f"{__name__}:{name}") for name in globals() if name[0].isupper()}
    points["attention"] = point("attention", "manual_encoder:Attention")
    with patch.dict(plugins.installed_plugins("encoders"), points), patch.object(sys, "path", [str(folder), *sys.path]):
        yield


def uninstalled():
    return patch.dict(plugins.installed_plugins("encoders"), clear=True)


class Everything(nn.Module):
    """It has one of each thing that a flat vector of weights, a checkpoint or an export could trip over."""

    def __init__(self, layout):
        super().__init__()
        self.lazy, self.norm, self.dropout = nn.LazyLinear(8), nn.BatchNorm1d(8), nn.Dropout(0.3)
        self.twice, self.relu, self.tied = nn.Linear(8, 8), nn.ReLU(inplace=True), nn.Linear(8, 8)
        self.tied.weight = self.twice.weight
        self.pretrained = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8)).requires_grad_(False).eval()
        self.pretrained[0].weight.copy_(torch.eye(8))
        self.unused, self.normed = nn.Linear(2, 2), parametrizations.weight_norm(nn.Linear(8, 8))
        self.rms = nn.Sequential(nn.RMSNorm(8), nn.RMSNorm(8, 0.5, elementwise_affine=False))
        self.transposed = nn.Parameter(torch.randn(6, 8).T)
        self.register_buffer("passes", torch.zeros((), dtype=torch.int64))
        self.register_buffer("order", torch.from_numpy(np.random.permutation(8)))
        self.register_buffer("mask", torch.tensor([0, 0, 0, 0, 0, -torch.inf]))

    def forward(self, inputs):
        if self.training:
            self.passes += 1
            inputs += 0.01 * random.random() * np.random.rand()
        hidden = self.relu(self.norm(self.lazy(inputs)))
        hidden = checkpoint(self.dropout, hidden, use_reentrant=False) if self.training else hidden
        hidden = self.normed(self.pretrained(self.tied(self.twice(self.twice(hidden).tanh()))))[:, self.order]
        return (self.rms(hidden) @ self.transposed + self.mask).softmax(1).unflatten(1, (2, 3)).transpose(1, 2)


class Convolutions(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layout, self.conv = layout, nn.Sequential(nn.LazyConv2d(3, 2), nn.ReLU())

    def forward(self, inputs):
        parts = self.layout.split(inputs).values()
        return torch.cat([self.conv(part).flatten(1) if part.ndim == 4 else part for part in parts], 1)


class Embedded(nn.Module):
    raw_inputs = True

    def __init__(self, layout):
        super().__init__()
        self.table = nn.Embedding(int(layout.high.max()) + 1, 2)

    def forward(self, inputs):
        return self.table(inputs.long())


class Plain(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.linear = nn.Linear(layout.size, 4)

    def forward(self, inputs):
        return self.linear(inputs)


class Capturable(Plain):
    capturable = True


class WidthSettings(EncoderSettings):
    """A single layer."""

    width: int = 4
    """The number of its units."""


class Sized(Plain):
    settings_type = WidthSettings

    def __init__(self, layout, settings):
        super().__init__(layout)
        self.linear = nn.Linear(layout.size, settings.width)


def variant(forward=None, base=Plain, **makers):
    """Return an encoder with another forward pass, and with attributes that `makers` build from the instance."""

    def __init__(self, layout):
        base.__init__(self, layout)
        for name, make in makers.items():
            setattr(self, name, make(self))

    return type("Variant", (base,), {"__init__": __init__, "forward": forward or base.forward})


def count_passes(self, inputs):
    self.passes += self.training
    return self.linear(inputs)


def rebind_weights(self, inputs):
    self.linear.weight.data = self.linear.weight.data.clamp(-1, 1)
    return self.linear(inputs)


def learn_while_acting(self, inputs):
    return self.linear(inputs) - self.mean.lerp_(inputs.mean(), 0.1)


def add_private_noise(self, inputs):
    return self.linear(inputs) + self.training * np.random.default_rng().random()


Closure = variant(lambda self, x: self.call(x), call=lambda self: lambda x: self.linear(x).tanh())
Weightless = variant(lambda self, x: x.sin(), linear=lambda _: None)
FixedBatch = variant(lambda self, x: self.linear(x).view(len(x), -1))
NoSuchOperator = variant(linear=lambda self: parametrizations.spectral_norm(self.linear))
Pair = variant(lambda self, x: (x, x))
Pooled = variant(lambda self, x: x.mean(0))
Failing = variant(lambda self, x: self.linear(x[:, :1]))
Logarithm = variant(lambda self, x: x.log())
AlwaysNoisy = variant(lambda self, x: nn.functional.dropout(x))
MixesRows = variant(lambda self, x: x - x.mean(0))
Unregistered = variant(lambda self, x: x * self.gain, gain=lambda _: torch.randn(1))
Counting = variant(count_passes, passes=lambda _: 0)
Rebinding = variant(rebind_weights)
AlwaysLearning = variant(learn_while_acting, mean=lambda _: nn.Buffer(torch.zeros(())))
PrivateNoise = variant(add_private_noise)
PrivateSeed = variant(gain=lambda _: nn.Buffer(torch.tensor(np.random.default_rng().random())))
Double = variant(extra=lambda _: nn.Linear(1, 1).double())
BrainFloat = variant(extra=lambda _: nn.Buffer(torch.zeros(1, dtype=torch.bfloat16)))
NeverCalled = variant(extra=lambda _: nn.LazyLinear(1))
Aliased = variant(alias=lambda self: nn.Parameter(self.linear.weight.T))
Sparse = variant(lambda self, x: self.table((x > 0).long()), table=lambda _: nn.Embedding(2, 2, sparse=True))
Standardised = variant(lambda self, x: self.table(x.long()), table=lambda _: nn.Embedding(2, 2))
CapturedDropout = variant(base=Capturable, linear=lambda _: nn.Dropout())
