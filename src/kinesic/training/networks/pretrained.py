"""Starting from ImageNet weights, and the ResNet-18 that timm's fit."""

import os
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.training.engine.optimiser import KERNEL_RMS

CHANNELS = (64, 128, 256)


class Pretrained(nn.Module):
    def __init__(self, source: str | None) -> None:
        """`source` is a .safetensors file under the data folder, or a model on Hugging Face."""
        super().__init__()
        self.source = source
        self._frozen: tuple[nn.Module, ...] = ()

    def freeze(self, *layers: nn.Module) -> None:
        """Keep these layers' weights and batch statistics as they were pretrained."""
        self._frozen = layers
        for layer in layers:
            layer.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    @torch.no_grad()
    def load_pretrained(self, data: Path) -> None:
        if (name := self.source) is None:
            return
        try:
            self.take(load_file(data / name if name.endswith(".safetensors") else _download(name)))
        except (KeyError, RuntimeError, SafetensorError) as error:
            first = next(iter(self.state_dict()))
            raise KinesicError(
                f"{name} does not hold this network's layers, from {first} on"
            ) from error

    def take(self, weights: dict[str, Tensor]) -> None:
        self.load_state_dict({key: weights[key] for key in self.state_dict()})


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


class _ResNetStart(Pretrained):
    """Layers have timm's names."""

    def __init__(self, source: str | None) -> None:
        super().__init__(source)
        stem, fine, middle = CHANNELS
        self.conv1, self.bn1 = nn.Conv2d(3, stem, 7, 2, 3, bias=False), nn.BatchNorm2d(stem)
        self.layer1 = nn.Sequential(_Block(stem, stem), _Block(stem, stem))
        self.layer2 = nn.Sequential(_Block(stem, fine), _Block(fine, fine))
        self.layer3 = nn.Sequential(_Block(fine, middle), _Block(middle, middle))

    def fine(self, pixels: Tensor) -> Tensor:
        stem = functional.max_pool2d(functional.relu(self.bn1(self.conv1(pixels))), 3, 2, 1)
        return self.layer2(self.layer1(stem))


class ResNet18(_ResNetStart):
    """All of it but the classifier."""

    features = 512

    def __init__(self, source: str | None) -> None:
        super().__init__(source)
        self.layer4 = nn.Sequential(_Block(CHANNELS[-1], 512), _Block(512, 512))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.layer4(self.layer3(self.fine(pixels))).mean(dim=(2, 3))


class ResNetStages(_ResNetStart):
    """The first three stages. Layers at a quarter of the size or more are not trained."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.freeze(self.conv1, self.bn1, self.layer1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(pixels)
        return fine, self.layer3(fine)

    def take(self, weights: dict[str, Tensor]) -> None:
        super().take(weights)
        for layer in (*self.layer2.modules(), *self.layer3.modules()):
            if isinstance(layer, nn.Conv2d):
                layer.weight *= KERNEL_RMS / layer.weight.std()


def _download(name: str) -> str:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(name, "model.safetensors", token=False)
    except Exception as error:  # Its own errors and its HTTP library's share no other base.
        raise KinesicError(f"cannot download {name}: {type(error).__name__}") from error
