"""What every body loader gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.skeleton import JOINTS


@dataclass(frozen=True, eq=False)
class LabelledPicture:
    source: Path | np.ndarray
    """A file, or the RGB pixels themselves."""
    group: str
    """The person or video, by which sets are split."""
    xy: np.ndarray
    """(people, joints, 2), NaN where a joint has no label."""
    hidden: np.ndarray
    """(people, joints): labelled, but covered or outside the picture."""
    mask: Path | np.ndarray | None = None
    """Grey picture of the same size, white on people."""


def in_our_order(values: np.ndarray, names: Sequence[str], missing: float = np.nan) -> np.ndarray:
    """Rearrange an array whose first axis follows `names` to follow our joints."""
    ours = np.full((len(JOINTS), *values.shape[1:]), missing, float)
    for index, name in enumerate(names):
        if name in JOINTS:
            ours[JOINTS.index(name)] = values[index]
    return ours


def one_person(source: Path, group: str, xy: np.ndarray) -> LabelledPicture:
    return LabelledPicture(source, group, xy[None], np.zeros((1, len(JOINTS)), bool))
