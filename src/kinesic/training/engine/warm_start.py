"""Beginning a run with the weights of an earlier network."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.models.model import Model
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.optimiser import KERNEL_RMS


def take_weights(network: nn.Module, path: Path, sample_pixels: Callable[[], Tensor]) -> None:
    """Take every layer that fits from a run, a .safetensors file or an exported model."""
    if path.suffix.lower() == ".onnx":
        taken = _take_exported(network, path, sample_pixels())
    else:
        taken = _take_checkpoint(network, path)
    if not taken:
        raise KinesicError(f"no layer of {path} fits the recipe's network")


def _take_checkpoint(network: nn.Module, path: Path) -> bool:
    own = network.state_dict()
    stored = Checkpoint.read(path).part("network")
    if (stem := "trunk.stem.0.weight") in own and stem in stored:
        # Zero-initialise the input channels of further frames.
        more = max(own[stem].shape[1] - stored[stem].shape[1], 0)
        stored[stem] = functional.pad(stored[stem], (0, 0, 0, 0, 0, more))
    matching = {
        name: value
        for name, value in stored.items()
        if name in own and own[name].shape == value.shape
    }
    network.load_state_dict(matching, strict=False)
    return any(value.ndim == 4 for value in matching.values())


@torch.no_grad()
def _take_exported(network: nn.Module, path: Path, pixels: Tensor) -> bool:
    """Export folds batch normalisation into the kernels. It is measured again on `pixels`."""
    if not path.is_file():
        raise KinesicError(f"the model {path} does not exist")
    Model(path.read_bytes())  # Refuses what is no model of ours.
    layers, hooks = dict(network.named_modules()), []
    for name, weight, bias in _exported_layers(onnx.load(path).graph):
        layer = layers.get(name)
        if isinstance(layer, nn.Conv2d) and layer.in_channels != weight.shape[1]:
            weight = _plain_stem(weight, layer)
        if not isinstance(layer, nn.Conv2d | nn.Linear) or layer.weight.shape != weight.shape:
            continue
        layer.weight.copy_(weight)
        if layer.bias is not None:
            layer.bias.copy_(bias)
            continue
        rms = weight.square().mean(dim=(1, 2, 3)).sqrt().clamp(min=1e-8).to(pixels.device)
        layer.weight *= KERNEL_RMS / rms[:, None, None, None]
        unfold = _unfolding(rms / KERNEL_RMS, bias.to(pixels.device))
        hooks.append(_norm_after(name, layers).register_forward_pre_hook(unfold))
    network.eval()(pixels)
    for hook in hooks:
        hook.remove()
    return bool(hooks)


def _norm_after(name: str, layers: dict[str, nn.Module]) -> nn.Module:
    """Its namesake in a ResNet's block, and else the next one."""
    if (namesake := layers.get(name.replace("conv", "bn"))) is not None and "conv" in name:
        return namesake
    later = list(layers.values())[list(layers).index(name) :]
    return next(layer for layer in later if isinstance(layer, nn.BatchNorm2d))


def _unfolding(gain: Tensor, bias: Tensor) -> Callable[..., None]:
    """A hook that makes a normalisation compute `gain * x + bias` on the batch that it sees."""

    def set_statistics(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        statistics = {"running_mean": mean, "running_var": variance}
        affine = {"weight": gain * (variance + norm.eps).sqrt(), "bias": gain * mean + bias}
        norm.load_state_dict(norm.state_dict() | statistics | affine)

    return set_statistics


def _exported_layers(graph: onnx.GraphProto) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Each layer's name in PyTorch, weight and bias. Of an ensemble, its first member's."""
    arrays = {stored.name: to_array(stored) for stored in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in arrays:
            levels, scale = arrays[node.input[0]], arrays[node.input[1]]
            arrays[node.output[0]] = (levels.T * scale).T.astype(np.float32)
    for node in graph.node:
        member, *scopes = node.name.split("/")
        if node.op_type not in ("Conv", "Gemm", "MatMul") or member not in ("", "0"):
            continue
        # The scopes repeat their parents' names: coarse/coarse.0/coarse.0.0/Conv.
        pairs = itertools.pairwise(scope for scope in scopes if scope not in ("", "network"))
        name = ".".join(scope for scope, inner in pairs if not inner.startswith(f"{scope}."))
        if (weight := arrays.get(node.input[1])) is None:
            continue
        if node.op_type == "MatMul":
            weight = weight.T
            bias = next((v for key, v in arrays.items() if key.endswith(f"{name}.bias")), None)
        else:
            bias = arrays.get(node.input[-1])
        if bias is not None:
            yield name, torch.tensor(weight), torch.tensor(bias)


def _plain_stem(weight: Tensor, stem: nn.Conv2d) -> Tensor:
    """Undo `int8_rewrites.speed_up_stem`."""
    if weight.shape[1] != stem.stride[1] * stem.in_channels:
        return weight
    weight = weight.unflatten(1, (stem.stride[1], stem.in_channels)).permute(0, 2, 3, 4, 1)
    return weight.flatten(3)[..., : stem.kernel_size[1]]
