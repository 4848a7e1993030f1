"""The first three stages of a ResNet-18, to start from timm's ImageNet weights."""

import os
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError

CHANNELS = (64, 128, 256)
_KERNEL_SIZE = 0.08
"""Kernels are scaled to this root mean square, at which the trainer's usual rates suit them."""


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(outputs), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, features: Tensor) -> Tensor:
        branch = self.bn2(self.conv2(functional.relu(self.bn1(self.conv1(features)))))
        return functional.relu(branch + self.downsample(features))


class ResNetStages(nn.Module):
    """Layers have timm's names. Those at a quarter of the size or more are not trained."""

    def __init__(self) -> None:
        super().__init__()
        stem, fine, middle = CHANNELS
        self.conv1, self.bn1 = nn.Conv2d(3, stem, 7, 2, 3, bias=False), nn.BatchNorm2d(stem)
        self.layer1 = nn.Sequential(_Block(stem, stem), _Block(stem, stem))
        self.requires_grad_(False)
        self.layer2 = nn.Sequential(_Block(stem, fine), _Block(fine, fine))
        self.layer3 = nn.Sequential(_Block(fine, middle), _Block(middle, middle))

    def train(self, mode: bool = True) -> "ResNetStages":
        super().train(mode)
        self.bn1.eval()
        self.layer1.eval()
        return self

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        stem = functional.max_pool2d(functional.relu(self.bn1(self.conv1(pixels))), 3, 2, 1)
        fine = self.layer2(self.layer1(stem))
        return fine, self.layer3(fine)

    @torch.no_grad()
    def load_pretrained(self, name: str, data: Path) -> None:
        """`name` is a .safetensors file under `data`, or else a model on Hugging Face."""
        try:
            weights = load_file(data / name if name.endswith(".safetensors") else _download(name))
            self.load_state_dict({key: weights[key] for key in self.state_dict()})
        except (KeyError, RuntimeError, SafetensorError) as error:
            raise KinesicError(f"{name} is not a ResNet-18 with timm's layer names") from error
        for layer in (*self.layer2.modules(), *self.layer3.modules()):
            if isinstance(layer, nn.Conv2d):
                layer.weight *= _KERNEL_SIZE / layer.weight.std()


def _download(name: str) -> str:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(name, "model.safetensors", token=False)
    except Exception as error:  # Its own errors and its HTTP library's share no other base.
        raise KinesicError(f"cannot download {name}: {type(error).__name__}") from error
