"""Cheap changes to whole batches, on the training device, for examples that are used again."""

import torch
from torch import Tensor
from torch.nn import functional

from kinesic.training.engine.task import Batch


def mirrored_at_random(batch: Batch, mirrored: Batch) -> Batch:
    """`mirrored` holds the mirror image of each entry that has one. Half the examples take it."""
    pixels = batch["pixels"]
    chosen = torch.rand(len(pixels), device=pixels.device) < 0.5
    return batch | {
        name: torch.where(chosen.view(-1, *[1] * (values.ndim - 1)), values, batch[name])
        for name, values in mirrored.items()
    }


def recoloured(pixels: Tensor) -> Tensor:
    """(batch, height, width, 3) with another brightness, balance and tint. Black stays black."""
    count, device = len(pixels), pixels.device
    gain = 0.12 * torch.randn(count, 1, 1, device=device)
    gain = (gain + 0.04 * torch.randn(count, 1, 3, device=device)).exp()
    tint = 0.1 * torch.randn(count, 3, 3, device=device)
    mix = (torch.eye(3, device=device) + tint - tint.mean(dim=1, keepdim=True)) * gain
    return torch.bmm(pixels.flatten(1, 2).float(), mix).clamp_(0, 255).view(pixels.shape)


def shifted(pictures: Tensor, right: int, down: int) -> Tensor:
    """(batch, height, width, ...) moved by whole pixels, with zeros coming in."""
    return functional.pad(pictures, (0, 0) * (pictures.ndim - 3) + (right, -right, down, -down))
