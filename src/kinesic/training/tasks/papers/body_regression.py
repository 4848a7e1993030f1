"""The method of Pfister et al. (2014): regress seven joints in [0, 1] from a face's crop."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from torch import Tensor

from kinesic.body.face_crop import MARGIN, FaceCrop
from kinesic.body.video_input import VideoInput
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS, OTHER_SIDE, RIGHT_WITHIN, SEVEN
from kinesic.core.warp import transform_points
from kinesic.models.card import log_odds
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network, Task
from kinesic.training.tasks.papers.regression import IMAGENET_MEAN, RegressionNetwork, config_of
from kinesic.training.tasks.papers.signer_frames import LabelledFrame, signer_frames, usable_frames

_MAX_FRAMES_TO_FIT = 20_000
"""The crop's factor is learnt from at most this many frames, spread evenly."""
_JITTER = 0.25
"""The standard deviation of the colour mix's entries, and of its log gain."""


class JointNetwork(RegressionNetwork):
    """From a crop to `joints` (batch, 7, 2), as fractions of the crop's side."""

    outputs = ("joints",)

    def __init__(self, recipe: Recipe) -> None:
        # With a video's mean, each byte is 128 plus half the difference from that mean.
        mean, gain = (IMAGENET_MEAN, 1) if recipe.video.mean == "none" else ((128.0,) * 3, 2)
        frames = recipe.video.frames
        super().__init__(recipe, [*mean] * frames, gain / frames, 2 * len(SEVEN))

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.last_layer(self(pixels)).reshape(-1, len(SEVEN), 2) + 0.5,)

    def targets(self, batch: Batch) -> Tensor:
        return batch["xy"].flatten(1) - 0.5

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        targets = self.targets(batch)
        errors = (self.last_layer(raw) - targets.nan_to_num()) * targets.isfinite()
        return errors.square().sum(dim=1).mean() / 2


class BodyRegressionTask(Task):
    """Learn from a set in BBC Pose's layout. Its validation videos are held out."""

    skeleton = tuple(JOINTS[joint] for joint in SEVEN)

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.config, self.video = config_of(recipe), VideoInput(**recipe.video.model_dump())
        if len(recipe.data) > 1 or (path := recipe.data[0].path) is None:
            raise KinesicError("body-regression takes one data set, in BBC Pose's layout")
        self.frames = signer_frames((data / path).resolve())
        self._trained = self._frames_of("train")
        if not self._trained:
            raise KinesicError(f"{data / path} has no labelled training video")
        self._held_out = self._frames_of("val") or self._trained
        fitted = self._trained[:: -(-len(self._trained) // _MAX_FRAMES_TO_FIT)]
        faces = np.array([self.frames.face(frame.signer) for frame in fitted])
        self.crop = FaceCrop.holding(recipe.pixels, faces, np.array([f.xy for f in fitted]))

    def _frames_of(self, split: str) -> list[LabelledFrame]:
        videos = (video for video in self.frames.videos if video.split == split)
        used = (video for video in videos if self.recipe.data[0].extended or not video.is_extension)
        return [frame for video in used for frame in usable_frames(video, video.tracked)]

    @staticmethod
    def network_for(recipe: Recipe) -> Network:
        return JointNetwork(recipe)

    def preprocessing(self) -> dict[str, Any]:
        return asdict(self.crop) | {"video": asdict(self.video), "ten_crop": self.config.ten_crop}

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        labelled = self._held_out if held_out else self._trained
        frame = labelled[rng.integers(len(labelled))]
        signer, augment = frame.signer, self.config.augment and not held_out
        shift = rng.integers(-MARGIN, MARGIN + 1, 2) * augment
        flip = augment and rng.random() < 0.5
        affine = self.crop.view(self.frames.face(signer), shift.tolist(), flip)
        if augment and self.config.warp:
            affine = affine @ _random_warp(rng, self.config.warp, self.crop.pixels)
        pixels = self.crop.cut(affine, self.video, *self.frames.inputs(signer, self.video))
        if augment:
            pixels = _jitter_colours(rng, pixels)
        xy = transform_points(np.linalg.inv(affine), frame.xy[OTHER_SIDE] if flip else frame.xy)[
            SEVEN
        ]
        _, _, width = signer.box
        return {
            "pixels": pixels,
            "xy": ((xy + 0.5) / self.crop.pixels).astype(np.float32),
            "width": np.array(width / affine[1, 1] / self.crop.pixels, np.float32),
        }

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        errors = _errors(predicted[0], truth)
        errors = errors[np.isfinite(errors)]
        return {f"joints within {d}": 100 * float(np.mean(errors <= d)) for d in (0.2, 0.1)}

    def calibration(self, predicted: list[np.ndarray], truth: Example) -> dict[str, list[float]]:
        """The network gives no confidence, so each joint's accuracy serves as one."""
        errors = _errors(predicted[0], truth)
        right = ((errors <= RIGHT_WITHIN).sum(axis=0) + 1) / (np.isfinite(errors).sum(axis=0) + 2)
        intercepts = log_odds(right).round(3).tolist()
        return {name: [0, value] for name, value in zip(self.skeleton, intercepts, strict=True)}


def _random_warp(rng: np.random.Generator, spread: float, pixels: int) -> np.ndarray:
    """A small rotation, stretch and shear about the face, as (3, 3)."""
    warp, face = np.eye(3), np.array([0.5, 0.2]) * pixels
    warp[:2, :2] += rng.normal(0, spread, (2, 2))
    warp[:2, 2] = face - warp[:2, :2] @ face
    return warp


def _jitter_colours(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Mix the colour channels about middle grey, in the same way for every frame."""
    mix = (np.eye(3) + rng.normal(0, _JITTER, (3, 3))) * np.exp(rng.normal(0, _JITTER))
    about_grey = np.column_stack([mix, 128 * (1 - mix.sum(axis=1))])
    return cv2.transform(pixels.reshape(len(pixels), -1, 3), about_grey).reshape(pixels.shape)


def _errors(joints: np.ndarray, truth: Example) -> np.ndarray:
    """(examples, 7) in shoulder widths, NaN where there is no label."""
    return np.linalg.norm(joints - truth["xy"], axis=-1) / truth["width"][:, None]
