"""What every body loader gives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import ELBOWS, JOINTS, NOSE, SHOULDERS, WRISTS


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
    neighbours: Mapping[int, Path] = field(default_factory=dict)
    """Other frames of its video, by how many frames later they are."""
    mean: Path | None = None
    """The mean picture of its video."""
    outlines: np.ndarray | None = None
    """(people, 2, 2): the top left and bottom right corner around each, NaN where not given."""
    other_people: np.ndarray | None = None
    """The same around everybody else. None if the set does not say who else is there."""


@contextmanager
def reading_labels(labels: Path) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line that names the file."""
    try:
        yield
    except KinesicError:
        raise
    except Exception as error:  # SciPy's reader alone raises six unrelated kinds.
        raise KinesicError(
            f"cannot read the labels in {labels}: {type(error).__name__}: {error}"
        ) from error


def in_our_order(values: np.ndarray, names: Sequence[str], missing: float = np.nan) -> np.ndarray:
    """Rearrange an array whose first axis follows `names` to follow our joints."""
    ours = np.full((len(JOINTS), *values.shape[1:]), missing, float)
    for index, name in enumerate(names):
        if name in JOINTS:
            ours[JOINTS.index(name)] = values[index]
    return ours


def one_person(source: Path, group: str, xy: np.ndarray) -> LabelledPicture:
    return LabelledPicture(source, group, xy[None], np.zeros((1, len(JOINTS)), bool))


def with_arms(mask: np.ndarray, xy: np.ndarray, width: float) -> np.ndarray:
    """A model's mask often misses a fast hand, which must not vanish with the background."""
    for shoulder, elbow, wrist in zip(xy[SHOULDERS], xy[ELBOWS], xy[WRISTS], strict=True):
        hand = wrist + 0.25 * (wrist - elbow)
        for a, b in ((shoulder, elbow), (elbow, hand), (xy[NOSE], xy[NOSE])):
            if np.isfinite([a, b]).all():
                ends = np.round([a, b]).astype(int).tolist()
                cv2.line(mask, ends[0], ends[1], (255,), int(0.17 * width) + 1, cv2.LINE_AA)
    return mask
