"""Our drawn figure as a labelled set, so that the networks know it as a person."""

import numpy as np

from kinesic.core.skeleton import JOINTS
from kinesic.datasets.labelled import LabelledPicture
from kinesic.synth.figure import Look, draw_figure, random_pose
from kinesic.synth.patterns import random_pattern

_SIZE, _NECK, _WIDTH = (280, 280), (140, 110), 56
_WHITE = (2550.0,) * 3  # Stays white under any shading.
_SILHOUETTE = Look(_WHITE, _WHITE, _WHITE, _WHITE)


def draw_figures(count: int, seed: int) -> list[LabelledPicture]:
    rng = np.random.default_rng(seed)
    pictures = []
    for index in range(count):
        xy = random_pose(rng) * _WIDTH + _NECK
        picture = random_pattern(rng, _SIZE)
        silhouette = np.zeros_like(picture)
        draw_figure(picture, xy, Look.random(rng))
        draw_figure(silhouette, xy, _SILHOUETTE)
        hidden = np.zeros((1, len(JOINTS)), bool)
        mask = np.where(silhouette[..., 0] > 20, 255, 0).astype(np.uint8)
        pictures.append(LabelledPicture(picture, str(index), xy[None], hidden, mask))
    return pictures
