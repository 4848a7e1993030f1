"""Hu's three methods: regress a head's pose from the whole frame, or classify where it is."""

import itertools
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.cluster.vq import kmeans, vq
from torch import Tensor
from torch.nn import functional

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import angle_between, from_angle_rows
from kinesic.datasets.frame_set import FrameSet, read_frame_set
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network, Task
from kinesic.training.tasks.papers.forest import CentreForest
from kinesic.training.tasks.papers.regression import IMAGENET_MEAN, RegressionNetwork, config_of

_UNIT = 100.0
"""Millimetres or degrees for each unit of the last layer. The loss is computed after scaling."""
_GRIDS = {2: (1, 2, 1), 32: (4, 4, 2)}
"""For each number of bins, the cells along x, y and z."""


class FrameNetwork(RegressionNetwork):
    """From a whole frame to x, y and z in millimetres, and optionally yaw, pitch and roll."""

    outputs = ("pose",)
    usual: Tensor
    """The mean training pose, which the last layer adds to. Checkpoints store this name."""
    bins: Tensor
    """(bins, 3): the centres of the classes."""

    def __init__(self, recipe: Recipe) -> None:
        config = config_of(recipe)
        pose_size = 6 if config.angles else 3
        mean = [0.0] * 3 + [*IMAGENET_MEAN] * config.colour
        super().__init__(recipe, mean, 1, config.bins or pose_size)
        self.register_buffer("usual", torch.zeros(pose_size))
        self.register_buffer("bins", torch.zeros(config.bins, 3))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        depth, colour = pixels[..., :1].repeat(1, 1, 1, 3), pixels[..., 1:]
        if not self.config.colour:
            return super().forward(depth)
        # Pixels without depth have no colour: give them the mean, which becomes zero.
        colour = torch.where(depth > 0, colour.float(), self.input_mean[3:, 0, 0])
        return super().forward(torch.cat([depth.float(), colour], dim=-1))

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        last_layer = self.last_layer(self(pixels))
        if self.config.bins:
            return (self.bins[last_layer.argmax(dim=1)],)
        return (self.usual + _UNIT * last_layer,)

    def targets(self, batch: Batch) -> Tensor:
        if self.config.bins:
            nearest = torch.cdist(batch["label"][:, :3], self.bins).argmin(dim=1)
            return functional.one_hot(nearest, self.config.bins).float()
        return (batch["label"][:, : len(self.usual)] - self.usual) / _UNIT

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        if self.config.bins:
            return functional.cross_entropy(self.last_layer(raw), self.targets(batch))
        return (_UNIT * (self.last_layer(raw) - self.targets(batch))).square().sum(dim=1).mean() / 2


def held_out_frames(frames: FrameSet, share: float) -> np.ndarray:
    """(frames,) booleans: the frames of a fixed `share` of the people."""
    people = sorted(np.unique(frames.person), key=lambda person: zlib.crc32(str(person).encode()))
    return np.isin(frames.person, people[: round(share * len(people))])


class HeadRegressionTask(Task):
    """Learn from an HDF5 set of frames. If nobody is held out, checks use training frames."""

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.config, source = config_of(recipe), recipe.data[0]
        if len(recipe.data) > 1 or source.path is None:
            raise KinesicError("head-regression takes one data set: an HDF5 file of frames")
        self.frames = read_frame_set(path := data / source.path)
        if (side := self.frames.pixels.shape[1]) != recipe.pixels:
            raise KinesicError(f"{path} has frames of {side} pixels, not the recipe's")
        if self.config.colour and not self.frames.has_colour:
            raise KinesicError(f"{path} has no colour")
        held_out = held_out_frames(self.frames, source.hold_out)
        self.trained = np.flatnonzero(~held_out)
        self._held_out = np.flatnonzero(held_out) if held_out.any() else self.trained
        self.bins = self._bins(self.frames.label[self.trained, :3].astype(float))

    def _bins(self, centres: np.ndarray) -> np.ndarray:
        """The bins' centres (bins, 3). A head belongs to the nearest, on a grid too."""
        if not (count := self.config.bins):
            return np.zeros((0, 3))
        if self.config.binning == "k-means":
            found = kmeans(centres, min(count, len(centres)), iter=5, seed=self.recipe.seed)[0]
            return np.resize(found, (count, 3))
        if count not in _GRIDS:
            raise KinesicError("a grid has 2 or 32 bins")
        cells = np.array(list(itertools.product(*map(range, _GRIDS[count]))))
        return centres.min(axis=0) + np.ptp(centres, axis=0) * (cells + 0.5) / _GRIDS[count]

    @staticmethod
    def network_for(recipe: Recipe) -> Network:
        is_forest = config_of(recipe).layers == "forest"
        return CentreForest(recipe) if is_forest else FrameNetwork(recipe)

    def network(self) -> Network:
        network = self.network_for(self.recipe)
        if isinstance(network, FrameNetwork):
            mean = self.frames.label[self.trained].mean(axis=0)
            network.usual.copy_(torch.from_numpy(mean[: len(network.usual)]))
            network.bins.copy_(torch.from_numpy(self.bins))
        return network

    def preprocessing(self) -> dict[str, Any]:
        bins = self.bins.round(2).tolist()
        return {"pixels": self.recipe.pixels, "colour": self.config.colour, "bins": bins}

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        rows = self._held_out if held_out else self.trained
        row = int(rows[rng.integers(len(rows))])
        pixels = self.frames.inputs(row, self.config.colour)
        return {"pixels": pixels, "label": self.frames.label[row]}

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        found, true = predicted[0][:, :3], truth["label"][:, :3]
        if len(self.bins):
            right = vq(found, self.bins)[0] == vq(true, self.bins)[0]
            return {"heads in the right bin": 100 * float(right.mean())}
        errors = np.linalg.norm(found - true, axis=1)
        return {f"heads within {d} mm": 100 * float(np.mean(errors <= d)) for d in (50, 20)}

    def calibration(self, predicted: list[np.ndarray], truth: Example) -> dict[str, list[float]]:
        if not self.config.angles:
            return {}
        rotations = (from_angle_rows(poses[:, 3:]) for poses in (predicted[0], truth["label"]))
        return {"degrees": [round(float(angle_between(*rotations).mean()), 1)]}
