"""The face network: the landmark network, with a head for the rotation and the signals."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.core.face import FACE, LEFT_BROW, LEFT_EYE, RIGHT_BROW, RIGHT_EYE
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch
from kinesic.training.tasks.parts.network import LandmarkNetwork, RawLandmarks, known_cross_entropy

RIGHT_WITHIN_SIZES = 0.06
"""About a tenth of the distance between the eyes' outer corners."""
_POINTS = len(FACE.skeleton.names)
_ROTATION, _SIGNALS, _UNCOVERED = slice(0, 6), slice(6, 13), slice(13, 15)
_SIGNAL_WEIGHTS = (1.0, 1.0, 0.8, 0.8, 0.7, 1.0, 0.7)
_CHORD_SCALE = 0.15
"""The distance between two rotation matrices that are 6 degrees apart."""
_HIDDEN = 160

_RIGID = range(27, 48)
_REGIONS = (RIGHT_EYE, LEFT_EYE, RIGHT_BROW, LEFT_BROW, (21, 22, 27), (62, 66), (48, 54), (30, 33))
"""The head sees the mean of the features under each of these."""
_GAPS = (
    ((37, 38), (40, 41), 8.0), ((43, 44), (46, 47), 8.0), ((61, 62, 63), (65, 66, 67), 3.0),
    ((18, 19, 20), (36, 39), 4.0), ((23, 24, 25), (42, 45), 4.0), ((21, 22), (39, 42), 4.0),
    ((21,), (22,), 4.0), ((48,), (54,), 2.0),
)  # fmt: skip
"""And the vector from each first group of points to the second, times a gain."""


class FaceNetwork(LandmarkNetwork):
    """A batch also has `rotation`, `signals` and `uncovered`, each NaN where it is unknown."""

    outputs = ("points", "confidence", "presence", "rotation", "signals", "uncovered")
    regions: Tensor
    measures: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe, _POINTS, _UNCOVERED.stop, RIGHT_WITHIN_SIZES)

        def mean_of(points: Sequence[int]) -> Tensor:
            return torch.eye(_POINTS)[list(points)].mean(dim=0)

        gaps = [gain * (mean_of(end) - mean_of(start)) for start, end, gain in _GAPS]
        measures = torch.cat([torch.eye(_POINTS) - mean_of(_RIGID), torch.stack(gaps)])
        self.register_buffer("measures", measures, persistent=False)
        self.register_buffer("regions", torch.stack(list(map(mean_of, _REGIONS))), persistent=False)
        self.looks = nn.Linear(len(_REGIONS) * recipe.network.head, _HIDDEN)
        self.shape = nn.Linear(2 * len(measures), _HIDDEN)
        self.reading = nn.Sequential(
            nn.LayerNorm(_HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            last := nn.Linear(_HIDDEN, _UNCOVERED.stop),
        )
        nn.init.zeros_(last.weight)

    def forward(self, pixels: Tensor) -> RawLandmarks:
        raw = super().forward(pixels)
        looks = self.looks((self.regions @ raw.pooled).flatten(1))
        with torch.autocast(pixels.device.type, enabled=False):
            # Detached, so that the signals' noisier labels do not move the points.
            shape = self.measures @ raw.points[..., :2].detach()
            radius = shape[:, _RIGID.start : _RIGID.stop].square().mean(dim=(1, 2), keepdim=True)
            shape = self.shape((shape / (2 * radius + 25).sqrt()).flatten(1))
            return raw._replace(extras=raw.extras + self.reading(shape + 0.5 * looks.float()))

    def extra_outputs(self, raw: RawLandmarks) -> tuple[Tensor, ...]:
        extras = raw.extras
        return _rotation(extras), extras[:, _SIGNALS].clamp(0, 1), extras[:, _UNCOVERED].sigmoid()

    def extra_loss(self, raw: RawLandmarks, batch: Batch) -> Tensor:
        extras, rotation, signals = raw.extras, batch["rotation"], batch["signals"]
        chord = ((_rotation(extras) - rotation.nan_to_num()).square().sum(dim=(1, 2)) + 1e-4).sqrt()
        rotation_loss = (chord / _CHORD_SCALE).log1p() * ~rotation[:, 0, 0].isnan()
        truth = signals.nan_to_num()
        apart = functional.smooth_l1_loss(extras[:, _SIGNALS], truth, reduction="none", beta=0.05)
        signal_loss = (apart * ~signals.isnan()) @ apart.new_tensor(_SIGNAL_WEIGHTS)
        cover_loss = known_cross_entropy(extras[:, _UNCOVERED], batch["uncovered"])
        return 1.3 * rotation_loss.mean() + 1.5 * signal_loss.mean() + 0.4 * cover_loss.mean()


def _rotation(extras: Tensor) -> Tensor:
    """From six numbers: the head's y and z axes, which zeros leave facing the camera."""
    down, back = (extras[:, _ROTATION] + extras.new_tensor([0, 1, 0, 0, 0, 1])).split(3, dim=1)
    down = functional.normalize(down)
    back = functional.normalize(back - (back * down).sum(dim=1, keepdim=True) * down)
    return torch.stack([torch.cross(down, back, dim=1), down, back], dim=2)
