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
from kinesic.core.warp import through
from kinesic.models.card import log_odds
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network, Task
from kinesic.training.tasks.papers.regression import IMAGENET_MEAN, RegressionNetwork, regression_of
from kinesic.training.tasks.papers.signer_frames import Signer, signer_frames, signers_in

_MOST_TO_FIT = 20_000
"""The crop's factor is learnt from at most this many frames, spread evenly."""
_JITTER = 0.25


class JointNetwork(RegressionNetwork):
    outputs = ("joints",)

    def __init__(self, recipe: Recipe) -> None:
        # With a video's mean, a byte holds half the difference from it.
        frames, plain = recipe.video.frames, recipe.video.mean == "none"
        zero = [*(IMAGENET_MEAN if plain else [128.0] * 3)] * frames
        super().__init__(recipe, zero, (1 if plain else 2) / frames, 2 * len(SEVEN))

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.answers(self(pixels)).reshape(-1, len(SEVEN), 2) + 0.5,)

    def wanted(self, batch: Batch) -> Tensor:
        return batch["xy"].flatten(1) - 0.5

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        wanted = self.wanted(batch)
        misses = (self.answers(raw) - wanted.nan_to_num()) * wanted.isfinite()
        return misses.square().sum(dim=1).mean() / 2


class BodyRegressionTask(Task):
    skeleton = tuple(JOINTS[joint] for joint in SEVEN)

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.shape, self.video = regression_of(recipe), VideoInput(**recipe.video.model_dump())
        if len(recipe.data) > 1 or (path := recipe.data[0].path) is None:
            raise KinesicError("body-regression takes one data set, in BBC Pose's layout")
        self.frames = signer_frames((data / path).resolve())
        self._trained = self._signers("train")
        if not self._trained:
            raise KinesicError(f"{data / path} has no labelled training video")
        self._held_out = self._signers("val") or self._trained
        fitted = self._trained[:: -(-len(self._trained) // _MOST_TO_FIT)]
        faces = np.array([self.frames.face(signer) for signer in fitted])
        self.crop = FaceCrop.holding(recipe.pixels, faces, np.array([s.xy for s in fitted]))

    def _signers(self, split: str) -> list[Signer]:
        videos = (video for video in self.frames.videos if video.split == split)
        used = (video for video in videos if self.recipe.data[0].extended or not video.is_extension)
        return [signer for video in used for signer in signers_in(video, video.tracked)]

    @staticmethod
    def network_for(recipe: Recipe) -> Network:
        return JointNetwork(recipe)

    def preprocessing(self) -> dict[str, Any]:
        return asdict(self.crop) | {"video": asdict(self.video), "ten_crop": self.shape.ten_crop}

    def example(self, rng: np.random.Generator, held_out: bool) -> Example:
        signers = self._held_out if held_out else self._trained
        signer, changed = signers[rng.integers(len(signers))], self.shape.augment and not held_out
        shift = rng.integers(-MARGIN, MARGIN + 1, 2) * changed
        flip = changed and rng.random() < 0.5
        view = self.crop.view(self.frames.face(signer), shift.tolist(), flip)
        if changed and self.shape.warp:
            view = view @ _warped(rng, self.shape.warp, self.crop.pixels)
        pixels = self.crop.cut(view, self.video, *self.frames.around(signer, self.video))
        if changed:
            pixels = _jittered(rng, pixels)
        xy = through(np.linalg.inv(view), signer.xy[OTHER_SIDE] if flip else signer.xy)[SEVEN]
        return {
            "pixels": pixels,
            "xy": ((xy + 0.5) / self.crop.pixels).astype(np.float32),
            "width": np.array(signer.box[2] / view[1, 1] / self.crop.pixels, np.float32),
        }

    def figures(self, predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
        errors = _errors(predicted[0], truth)
        errors = errors[np.isfinite(errors)]
        return {f"joints within {d}": 100 * float(np.mean(errors <= d)) for d in (0.2, 0.1)}

    def calibration(self, predicted: list[np.ndarray], truth: Example) -> dict[str, list[float]]:
        """The network has no confidence of its own: each joint gets its rate of being right."""
        errors = _errors(predicted[0], truth)
        right = ((errors <= RIGHT_WITHIN).sum(axis=0) + 1) / (np.isfinite(errors).sum(axis=0) + 2)
        odds = log_odds(right).round(3).tolist()
        return {name: [0, own] for name, own in zip(self.skeleton, odds, strict=True)}


def _warped(rng: np.random.Generator, spread: float, pixels: int) -> np.ndarray:
    """A small turn, stretch and shear about the face."""
    warp, face = np.eye(3), np.array([0.5, 0.2]) * pixels
    warp[:2, :2] += rng.normal(0, spread, (2, 2))
    warp[:2, 2] = face - warp[:2, :2] @ face
    return warp


def _jittered(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Red, green and blue mixed about the middle grey, in the same way for every frame."""
    mix = (np.eye(3) + rng.normal(0, _JITTER, (3, 3))) * np.exp(rng.normal(0, _JITTER))
    about_grey = np.column_stack([mix, 128 * (1 - mix.sum(axis=1))])
    return cv2.transform(pixels.reshape(len(pixels), -1, 3), about_grey).reshape(pixels.shape)


def _errors(joints: np.ndarray, truth: Example) -> np.ndarray:
    return np.linalg.norm(joints - truth["xy"], axis=-1) / truth["width"][:, None]
