"""A trained pose network that answers each training crop for a smaller one to learn from."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import Video
from kinesic.training.engine.task import Batch
from kinesic.training.tasks.body.pose_network import PoseNetwork

_GUESSES = 12
"""Enough cells for a joint that may be in either of two positions."""


class PoseTeacher:
    def __init__(self, path: Path, device: torch.device, precision: torch.dtype) -> None:
        stored = Checkpoint.read(path)
        if (stored.recipe.task, stored.recipe.video) != ("body-pose", Video()):
            raise KinesicError(f"the teacher {path} is no body-pose network of one plain frame")
        self.pixels, self.precision = stored.recipe.pixels, precision
        self.network = PoseNetwork(stored.recipe).eval()
        stored.restore(self.network, [])
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if stored.recipe.network.transformer:
            # Under autocast its tokens would stay in full precision, and take twice as long.
            self.network.trunk.get_submodule("pretrained").to(precision)

    @torch.no_grad()
    def __call__(self, pixels: Tensor) -> Batch:
        zoom = pixels.shape[1] / self.pixels
        if zoom != 1:
            planes, size = pixels.permute(0, 3, 1, 2).float(), (self.pixels, self.pixels)
            pixels = functional.interpolate(planes, size, mode="bilinear").permute(0, 2, 3, 1)
        lowered = self.precision != torch.float32
        with torch.autocast(pixels.device.type, self.precision, enabled=lowered):
            raw = self.network(pixels)
        maps = self.network.maps_of(raw)
        chance, cells = maps.heat.softmax(dim=-1).topk(_GUESSES)
        positions = maps.positions.gather(-1, cells[:, :, None].expand(-1, -1, 2, -1))
        return {
            "guesses": (positions + 0.5) * zoom - 0.5,
            "guess_chances": chance / chance.sum(dim=-1, keepdim=True),
            "guess_seen": maps.seen.sigmoid(),
        }
