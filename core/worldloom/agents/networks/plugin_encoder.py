"""Run any `torch.nn.Module` as a network's encoder, by the rules that the built-in layers keep.

Those rules are that a seed decides the initial weights, that only a pass which is given a generator is random, and that
the weights stay where the optimiser put them. `encoder_check` tries a module against the rest before it trains.
"""

import threading
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor, nn
from torch.nn.parameter import is_lazy

from worldloom.agents.cuda_graphs import is_capturing
from worldloom.agents.networks.normalisers import INPUT_CLIP
from worldloom.errors import WorldloomError
from worldloom.global_rng import seeded_global_rng
from worldloom.universe.schema.encoder import EncoderChoice
from worldloom.universe.universe import ObservationLayout

_SEED_RANGE = 2**32
_ACTIVATION_NAMES = {nn.ReLU: "relu", nn.Tanh: "tanh", nn.ELU: "elu", nn.GELU: "gelu", nn.SiLU: "swish"}
_CHANNELS_FIRST = (nn.modules.conv._ConvNd, nn.modules.batchnorm._NormBase, nn.GroupNorm)
_LIBRARY_FOLDERS = (Path(torch.__file__).parent, Path(np.__file__).parent, Path(__file__).parent)


@dataclass(frozen=True)
class TracedLayer:
    """One call of a layer inside an encoder, on one observation."""

    output: Tensor  # [units, *positions]
    parameter_count: int
    activation: str = ""
    """The name of the activation module that took the layer's result, and whose own result `output` then is."""


class PluginEncoder(nn.Module):
    """A plug-in's module, which maps inputs [B, I] to features [B, width]."""

    averaged_statistics: Tensor | None
    """The running statistics of its batch norms, averaged over the same updates as a saved policy's weights."""

    def __init__(self, settings: EncoderChoice, layout: ObservationLayout, seed: int = 0) -> None:
        """Build the module on the CPU, whatever the default device, and run it once to learn its shapes."""
        super().__init__()
        self.name, self._settings, self._layout, build = settings.type, settings, layout, settings.load()
        self.reads_raw_inputs = False
        self._generator: Generator | None = None
        """The generator of the update that is under way, during which the module is in training mode."""
        with torch.device("cpu"), torch.inference_mode(False), seeded_global_rng(seed):
            with self.reporting("as it was built"):
                self.module = build(layout, settings) if hasattr(build, "settings_type") else build(layout)
            if not isinstance(self.module, nn.Module):
                raise self.refusal(f"it is a {type(self.module).__name__}", "make it a torch.nn.Module")
            self.reads_raw_inputs = bool(getattr(self.module, "raw_inputs", False))
            self.capturable = bool(getattr(self.module, "capturable", False))
            self._always_eval = [module for module in self.module.modules() if not module.training]
            with self.reporting("on a batch of observations"), torch.no_grad():
                self.module.eval()
                self.width = self._as_features(self.module(self.example_inputs(3)), 3).shape[1]
            self._adopt_tensors()
            self.layers = {
                name: layer for row in self.example_inputs(4).split(1) for name, layer in self.trace(row).items()
            }
            statistics = [tensor.flatten() for tensor in self._running_statistics()]
            self.register_buffer("averaged_statistics", torch.cat(statistics) if statistics else None)
        self.register_load_state_dict_pre_hook(PluginEncoder._require_same_tensors)

    def __deepcopy__(self, memo: object) -> "PluginEncoder":
        """Build the module again. A plain copy would share whatever its closures and hooks refer to."""
        copy = PluginEncoder(self._settings, self._layout)
        copy.load_state_dict(self.state_dict())
        return copy.to(next((tensor.device for tensor in chain(self.parameters(), self.buffers())), "cpu"))

    def forward(self, inputs: Tensor, generator: Generator | None = None) -> Tensor:
        """Run in evaluation mode or, given a generator, in training mode with random numbers that follow from it.

        Training mode lasts until `finish_update`: for any later pass that takes gradients, and for the backward pass,
        in which activation checkpointing runs layers again.
        """
        addresses, tracks_gradients = [weights.data_ptr() for weights in self._weights], torch.is_grad_enabled()
        with ExitStack() as stack:
            # A tensor that the module cached in inference mode could not be used in training.
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.set_grad_enabled(tracks_gradients))
            if generator is None:
                generator = self._generator if tracks_gradients else None
                stack.callback(self._set_mode, self._generator)
            self._set_mode(generator)
            stack.enter_context(self.reporting("in training mode" if generator else "in evaluation mode"))
            if generator and not self.capturable:
                stack.enter_context(_seeded_from(generator))
            features = self._as_features(self.module(inputs.clone()), inputs.shape[0])
        if addresses != [weights.data_ptr() for weights in self._weights]:
            raise self.refusal(
                "its forward pass moves its weights, out of the optimiser's reach",
                "do not assign to a parameter's `data`, nor call `flatten_parameters`",
            )
        return features

    def example_inputs(self, count: int) -> Tensor:
        """Return inputs [count, I] of the kind that the module takes, the same ones each time."""
        shape, rng = (count, self._layout.size), np.random.default_rng(0)
        if not self.reads_raw_inputs:
            return torch.from_numpy(rng.standard_normal(shape, np.float32).clip(-INPUT_CLIP, INPUT_CLIP))
        centre = self.baseline_inputs().numpy()
        low, high = (
            np.maximum(self._layout.low, centre - INPUT_CLIP),
            np.minimum(self._layout.high, centre + INPUT_CLIP),
        )
        return torch.from_numpy(rng.uniform(low, high, shape).astype(np.float32))

    def baseline_inputs(self) -> Tensor:
        """Return inputs [I] that carry no information: zeros, or for raw inputs the nearest within the bounds."""
        zeros = np.zeros(self._layout.size, np.float32)
        return torch.from_numpy(zeros.clip(self._layout.low, self._layout.high) if self.reads_raw_inputs else zeros)

    @torch.no_grad()
    def trace(self, inputs: Tensor) -> dict[str, TracedLayer]:
        """Return the innermost layers with weights that inputs [1, I] pass through, in order, by their names.

        A second call of a layer has `:2` after its name. With one row, it does not matter which axis is the batch.
        """
        names = {
            module: name
            for name, module in self.module.named_modules()
            if name and "parametrizations" not in name.split(".") and not isinstance(module, torch.jit.ScriptModule)
        }
        thread, calls, layers = threading.get_ident(), Counter[nn.Module](), dict[str, TracedLayer]()
        results: dict[Tensor, tuple[str, nn.Module]] = {}

        def record(module: nn.Module, arguments: tuple[Any, ...], output: Any) -> None:
            output = output[0] if isinstance(output, tuple) and output else output
            if threading.get_ident() != thread or not isinstance(output, Tensor) or not output.numel():
                return
            if type(module) in _ACTIVATION_NAMES and arguments and arguments[0] in results:
                key, source = results[arguments[0]]
                activation = _ACTIVATION_NAMES[type(module)]
                layers[key] = TracedLayer(_units_first(source, output), layers[key].parameter_count, activation)
                return
            count = sum(weights.numel() for weights in module.parameters())
            if count and not any(inner in calls for inner in module.modules() if inner is not module):
                calls[module] += 1
                key = names[module] + (f":{calls[module]}" if calls[module] > 1 else "")
                layers[key], results[output] = TracedLayer(_units_first(module, output), count), (key, module)

        with ExitStack() as hooks:
            for module in names:
                hooks.enter_context(module.register_forward_hook(record))
            self(inputs)
        return layers

    def finish_update(self, rate: Any) -> None:
        """Leave training mode, and average the running statistics at the rate at which the weights are averaged."""
        self._set_mode(None)
        if self.averaged_statistics is not None:
            self.averaged_statistics.lerp_(torch.cat([each.flatten() for each in self._running_statistics()]), rate)

    def use_averaged_statistics(self) -> None:
        """Give the batch norms the statistics that go with the averaged weights."""
        if self.averaged_statistics is not None:
            statistics = self._running_statistics()
            averages = self.averaged_statistics.split([tensor.numel() for tensor in statistics])
            for tensor, average in zip(statistics, averages, strict=True):
                tensor.copy_(average.view_as(tensor))

    def refusal(self, cause: str, hint: str) -> WorldloomError:
        return WorldloomError(f'the encoder "{self.name}" cannot be used, as {cause}\nhint: {hint}')

    @contextmanager
    def reporting(self, occasion: str) -> Iterator[None]:
        """Report an exception in the plug-in's code as a WorldloomError that says where it was raised."""
        try:
            yield
        except (WorldloomError, torch.OutOfMemoryError):
            raise
        except Exception as error:
            if is_capturing():
                raise  # The learner goes on with plain launches.
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if not any(map(Path(frame.filename).is_relative_to, _LIBRARY_FOLDERS))]
            place = f", at line {own[-1].lineno} of {own[-1].filename}" if own else ""
            message = f'the encoder "{self.name}" failed {occasion}{place}: {type(error).__name__}: {error}'
            if isinstance(error, IndexError) and not self.reads_raw_inputs:
                message += "\nhint: its inputs are standardised. To use them as indices, set `raw_inputs = True` on it."
            raise WorldloomError(message) from error

    def _as_features(self, output: Any, rows: Any) -> Tensor:
        if not isinstance(output, Tensor):
            raise self.refusal(f"it returns a {type(output).__name__}", "return one tensor, with the batch first")
        if not torch.jit.is_tracing() and (output.shape[:1] != (rows,) or 0 in output.shape[1:]):
            cause = f"it returns the shape {tuple(output.shape)} for a batch of {rows}"
            raise self.refusal(cause, "return a row of features for each observation, with the batch first")
        return (output.flatten(1) if output.ndim > 1 else output[:, None]).float().contiguous()

    def _adopt_tensors(self) -> None:
        """Make the parameters fit a flat vector, and note the buffers in which an infinity is no sign of divergence."""
        owners: dict[int, str] = {}
        for name, tensor in chain(self.module.named_parameters(), self.module.named_buffers()):
            if is_lazy(tensor):
                raise self.refusal(f"its lazy {name} is never called", "remove that layer, or give it its input size")
        for name, weights in self.module.named_parameters():
            if weights.numel() and (owner := owners.setdefault(weights.data_ptr(), name)) != name:
                hint = "to tie weights, give both layers the same Parameter"
                raise self.refusal(f"{owner} and {name} are two parameters in the same memory", hint)
        self._weights = tuple(self.module.parameters())
        for weights in self._weights:
            weights.data = weights.data.contiguous()
        buffers = self.module.named_buffers("module", remove_duplicate=False)
        self.infinite_buffers = {name for name, tensor in buffers if tensor.isinf().any()}

    def _running_statistics(self) -> list[Tensor]:
        return [
            tensor for name, tensor in self.module.named_buffers() if name.endswith(("running_mean", "running_var"))
        ]

    def _set_mode(self, generator: Generator | None) -> None:
        """Train with a generator, or else evaluate. Layers that the constructor put in evaluation mode stay in it."""
        if generator is not self._generator:
            self._generator = generator
            self.module.train(generator is not None)
            for module in self._always_eval:
                module.training = False

    def _require_same_tensors(self, stored: dict[str, Tensor], prefix: str, *_: Any) -> None:
        found = {(name, tensor.shape) for name, tensor in stored.items() if name.startswith(prefix)}
        if different := found ^ {(name, tensor.shape) for name, tensor in self.state_dict(prefix=prefix).items()}:
            cause = f"the stored {min(different)[0]} does not fit the installed version"
            raise self.refusal(cause, "install the version that it was trained with")


def draw_seed(generator: Generator) -> int:
    return int(torch.randint(_SEED_RANGE, (), generator=generator, device=generator.device))


@contextmanager
def _seeded_from(generator: Generator) -> Iterator[None]:
    """Seed the global generators from the learner's, which a checkpoint holds, and restore them afterwards."""
    device = generator.device
    with seeded_global_rng(seed := draw_seed(generator)), ExitStack() as stack:
        if device.type != "cpu":
            backend = torch.get_device_module(device)
            stack.callback(backend.set_rng_state, backend.get_rng_state(device), device)
            backend.set_rng_state(Generator(device).manual_seed(seed).get_state(), device)
        yield


def _units_first(module: nn.Module, output: Tensor) -> Tensor:
    """Copy a layer's output as [units, *positions]. Its units are a convolution's channels, or else its last axis."""
    is_channels_first = isinstance(module, _CHANNELS_FIRST) and output.ndim > 1
    values = torch.atleast_1d(output).movedim(1 if is_channels_first else -1, 0)
    return values.reshape(len(values), *(size for size in values.shape[1:] if size > 1)).to(torch.float32, copy=True)
