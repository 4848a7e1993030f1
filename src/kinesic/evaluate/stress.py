"""A labelled set made worse in the ways that real footage is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from kinesic.body.estimators import AnyBodyEstimator
from kinesic.body.masks import mask_of
from kinesic.core.picture import Picture
from kinesic.core.skeleton import box_of
from kinesic.core.warp import sample, transform_points, view_around
from kinesic.datasets.labelled import LabelledPicture, with_arms
from kinesic.io.pictures import picture_bytes, read_picture, write_picture
from kinesic.synth.photo import blended, streaked

OWN_FILES = r"[a-z-]+(/\d+\.png)?"
_SMALL_WIDTH_PIXELS = 18
_STUDIO = (640, 360)


@dataclass(frozen=True)
class _Case:
    rng: np.random.Generator
    pixels: np.ndarray
    xy: np.ndarray
    width: float
    others: Sequence[LabelledPicture]
    masker: AnyBodyEstimator


Changed = tuple[np.ndarray, np.ndarray]
"""The new picture, and the affine that takes its pixels to the old one's."""
_SAME = np.eye(3)


def _motion_blur(case: _Case) -> Changed:
    return streaked(case.rng, case.pixels, int(0.1 * case.width) * 2 + 1), _SAME


def _low_light(case: _Case) -> Changed:
    dark = 0.18 * case.pixels + case.rng.normal(0, 3, case.pixels.shape)
    return dark.round().clip(0, 255).astype(np.uint8), _SAME


def _compression(case: _Case) -> Changed:
    packed = np.frombuffer(picture_bytes(case.pixels, ".jpg", quality=8), np.uint8)
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB)), _SAME


def _small(case: _Case) -> Changed:
    step = max(case.width / _SMALL_WIDTH_PIXELS, 1)
    middle = (np.array(case.pixels.shape[1::-1]) - 1) / 2
    size = (384, 216)
    affine = view_around(middle, step, size)
    return sample(case.pixels, affine, size, fill=110), affine


def _grey(case: _Case) -> Changed:
    return cv2.merge([cv2.cvtColor(case.pixels, cv2.COLOR_RGB2GRAY)] * 3), _SAME


def _interpreter(case: _Case) -> Changed:
    """Cut out at the lower right, before other people who are further away."""
    behind = np.zeros((*_STUDIO[::-1], 3), np.uint8)
    width, height = half = _STUDIO[0] // 2, _STUDIO[1] // 2
    corners = ((0, 0), (0, width), (height, 0), (height, width))
    for (top, left), other in zip(corners, case.others, strict=True):
        x, y, size = np.nan_to_num(box_of(other.xy[0]), nan=60)
        affine = view_around((x, y) + size * case.rng.normal(0, 0.7, 2), size / 42, half)
        tile = sample(read_picture(Path(str(other.source))), affine, half, fill=None)
        behind[top : top + height, left : left + width] = streaked(case.rng, tile, 5)
    step, neck = case.width / 72, box_of(case.xy)[:2]
    floor = min(case.pixels.shape[0], neck[1] + 2 * case.width)
    centre = neck[0] - 0.25 * _STUDIO[0] * step, floor - _STUDIO[1] * step / 2
    affine = view_around(centre, step, _STUDIO)
    mask = mask_of(case.masker, Picture.from_rgb(case.pixels), case.xy[None])
    mask = sample(with_arms(mask, case.xy, case.width), affine, _STUDIO)
    return blended(sample(case.pixels, affine, _STUDIO), behind, mask), affine


STRESSES: dict[str, Callable[[_Case], Changed]] = {
    "clean": lambda case: (case.pixels, _SAME),
    "motion-blur": _motion_blur,
    "low-light": _low_light,
    "compression": _compression,
    "small": _small,
    "grey": _grey,
    "interpreter": _interpreter,
}


def stressed(
    pictures: Sequence[LabelledPicture], name: str, folder: Path, masker: AnyBodyEstimator
) -> list[LabelledPicture]:
    """Write the set's pictures under one stress. The same set always gives the same pictures."""
    folder.mkdir()
    widths = np.array([box_of(picture.xy[0])[2] for picture in pictures])
    groups = np.array([picture.group for picture in pictures])
    changed = []
    for number, picture in enumerate(pictures):
        if not widths[number] > 0:
            continue
        same = groups == picture.group
        rng = np.random.default_rng(number)
        pool = np.flatnonzero(same if same.all() else ~same)
        others = [pictures[at] for at in rng.choice(pool, 4)]
        pixels, width = read_picture(Path(str(picture.source))), np.nanmedian(widths[same])
        pixels, affine = STRESSES[name](_Case(rng, pixels, picture.xy[0], width, others, masker))
        write_picture(folder / f"{number}.png", pixels)
        xy = transform_points(np.linalg.inv(affine), picture.xy[:1])
        changes = {"source": folder / f"{number}.png", "xy": xy, "hidden": picture.hidden[:1]}
        changed.append(replace(picture, **changes))  # type: ignore[arg-type]
    return changed
