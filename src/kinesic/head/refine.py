"""The accurate model: fit every frame to a surface of that person's own head."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.recording import Fault, Frame, Recording
from kinesic.core.rotation import nearest_rotation, rigid, to_angles
from kinesic.head.pose import CONFIDENCE, POSITION, ROTATION, precision_of, rotation_of
from kinesic.head.surface import Surface, points_of_head
from kinesic.io.archive import Packed
from kinesic.tracking.chunks import Sightings, run_stage
from kinesic.tracking.link import rows_by
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.people import NOBODY
from kinesic.tracking.some_frames import SomeFrames
from kinesic.tracking.stage import Stage, indexed_images

_LEAST_FRAMES, _GATHERED_FRAMES = 10, 120
_ROUNDS, _BIN_DEGREES = 3, 12


def refine(
    recording: Recording[DepthImage],
    sightings: Sightings,
    person: np.ndarray,
    options: Options,
    progress: Progress | None,
) -> None:
    """Improve the sightings' poses in place. The recording is read twice more."""
    values = sightings.estimates.values
    # After a cut, the same number may be somebody else.
    person_in_shot = (
        person * len(sightings.timeline.shot) + sightings.timeline.shot[sightings.frame]
    )
    groups = [
        r for r in rows_by(person_in_shot) if person[r[0]] != NOBODY and len(r) >= _LEAST_FRAMES
    ]
    if not groups:
        return
    samples = [_select_diverse(rows, values) for rows in groups]

    def gather(row: int, image: DepthImage) -> np.ndarray:
        return points_of_head(image, _pose(values[row]))

    clouds = dict(_visit(recording, sightings, np.concatenate(samples), gather, options, progress))
    surfaces = {
        person_in_shot[rows[0]]: _surface([clouds.pop(row) for row in rows], values[rows])
        for rows in samples
    }

    def fit(row: int, image: DepthImage) -> np.ndarray:
        return surfaces[person_in_shot[row]].fit(gather(row, image), _pose(values[row]))

    for row, pose in _visit(recording, sightings, np.concatenate(groups), fit, options, progress):
        values[row, ROTATION], values[row, POSITION] = pose[:3, :3].ravel(), pose[:3, 3]


def _pose(row: np.ndarray) -> np.ndarray:
    return rigid(rotation_of(row), row[POSITION])


def _select_diverse(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Confident rows that show the head from as many sides as the recording does."""
    confidence = values[rows, CONFIDENCE]
    rows = rows[confidence >= 0.5 * np.median(confidence)]
    bins = np.round(to_angles(rotation_of(values[rows]))[:, :2] / _BIN_DEGREES).astype(int) @ (
        1000,
        1,
    )
    shuffle = np.random.default_rng(0).permutation
    in_turn = itertools.zip_longest(*(shuffle(rows[members]) for members in rows_by(bins)))
    chosen = (row for turn in in_turn for row in turn if row is not None)
    return np.array(list(itertools.islice(chosen, _GATHERED_FRAMES)))


def _surface(clouds: list[np.ndarray], values: np.ndarray) -> Surface:
    network = poses = [_pose(row) for row in values]
    weights = precision_of(values[:, CONFIDENCE])
    for _ in range(_ROUNDS):
        surface = Surface.gathered(clouds, poses)
        poses = [surface.fit(cloud, pose) for cloud, pose in zip(clouds, poses, strict=True)]
        # The fit cannot tell where straight ahead is, so keep the network's mean pose.
        drift = np.average(np.linalg.inv(poses) @ network, axis=0, weights=weights)
        poses = list(poses @ rigid(nearest_rotation(drift[:3, :3]), drift[:3, 3]))
    return Surface.gathered(clouds, poses)


def _visit(
    recording: Recording[DepthImage],
    sightings: Sightings,
    rows: np.ndarray,
    work: Callable[[int, DepthImage], np.ndarray],
    options: Options,
    progress: Progress | None,
) -> Iterator[tuple[int, np.ndarray]]:
    """Run a stage that calls `work` on each of these rows of the sightings, with its image."""
    rows = rows[np.argsort(sightings.frame[rows], kind="stable")]
    time, row_frame = sightings.timeline.time, sightings.frame[rows]

    def visit(chunk: range, frames: Iterator[Frame[DepthImage]], _: list[Fault]) -> Packed:
        results = {
            row: work(row, image)
            for index, image in indexed_images(time, chunk, frames)
            for row in rows[slice(*np.searchsorted(row_frame, [index, index + 1]))].tolist()
        }
        ends = np.cumsum(list(map(len, results.values()))).tolist()
        values = np.concatenate(list(results.values()) or [np.zeros(0)])
        return {"rows": list(results), "ends": ends}, {"values": values}

    stage = Stage(work.__name__, visit, partial(SomeFrames, wanted=time[row_frame], singly=True))
    for header, arrays in run_stage(recording, stage, options, progress):
        yield from zip(header["rows"], np.split(arrays["values"], header["ends"]), strict=False)
