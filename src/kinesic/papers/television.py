"""A stand-in for BBC Pose: clips labelled by our teacher, laid over moving pictures."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.io import savemat

from kinesic.body.estimate import BodyEstimator
from kinesic.body.masks import mask_of
from kinesic.body.track import track
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture, letterbox
from kinesic.core.skeleton import JOINTS, box_of
from kinesic.core.warp import inside, sample, transform_points, view_around
from kinesic.datasets.bbc_pose import ORIGINAL_SOURCE
from kinesic.datasets.labelled import with_arms
from kinesic.datasets.youtube_pose import ORDER
from kinesic.io.pictures import write_picture
from kinesic.io.sources import open_footage
from kinesic.labelling.select import main_joints, trusted_labels
from kinesic.models.model import ACCURATE
from kinesic.results.replay import replay
from kinesic.synth.photo import blended
from kinesic.tracking.options import Options, Progress

RATE, SHOULDER_PIXELS = 25, 50
_SIZE, _SCREEN = (320, 208), (240, 160)
"""The frame, and the programme in its top left corner, in pixels."""
_TEST_SHARE, _VALIDATION_SHARE, _EXTENSION_SHARE = 0.12, 0.08, 0.25
_TEST_EVERY = 5
"""Of the test people's labelled frames, every fifth is tested."""
_BBC_ORDER = [JOINTS.index(name) for name in ORDER]
_FIELDS = "videoName type source train_frames train_joints test_frames test_joints"


def people_in(clips: Sequence[Path]) -> list[list[Path]]:
    """Group clips by person, which is the part of a name after its last underscore."""
    people = defaultdict(list)
    for clip in clips:
        people[clip.stem.rpartition("_")[2].casefold()].append(clip)
    if len(people) < 3:
        raise KinesicError("this needs clips of three people or more, named like 01_person.mp4")
    return [people[name] for name in sorted(people, key=lambda name: zlib.crc32(name.encode()))]


def write_broadcasts(folder: Path, people: list[list[Path]], progress: Progress | None) -> None:
    """Write a set in BBC Pose's layout, one video a person. A skipped number ends a clip."""
    tests, validations = (max(round(s * len(people)), 1) for s in (_TEST_SHARE, _VALIDATION_SHARE))
    splits = (["test"] * tests + ["val"] * validations + ["train"] * len(people))[: len(people)]
    footage: dict[str, list[np.ndarray]] = defaultdict(list)
    for split, clips in zip(splits, people, strict=True):
        footage[split] += map(_first_picture, clips)
    teacher, masker = BodyEstimator.open(pose=ACCURATE), BodyEstimator.open()
    videos = np.zeros((1, len(people)), [(name, "O") for name in _FIELDS.split()])
    for index, (split, clips) in enumerate(zip(splits, people, strict=True)):
        (subfolder := folder / str(index + 1)).mkdir()
        numbers, labels = itertools.count(1), {}
        backgrounds = _backgrounds(np.random.default_rng(index), footage[split])
        for clip in clips:
            for front, mask, xy in _segmented_frames(clip, teacher, masker):
                number = next(numbers)
                write_picture(subfolder / f"{number}.jpg", blended(front, next(backgrounds), mask))
                if np.isfinite(xy).any():
                    labels[number] = xy[_BBC_ORDER] + 1
            next(numbers)
        frames = np.array(list(labels), float)[None]
        joints = np.reshape(list(labels.values()), (-1, len(ORDER), 2)).T
        tested = slice(None, None if split == "test" else 0, _TEST_EVERY)
        is_extension = index >= len(people) - int(_EXTENSION_SHARE * len(people))
        source = "extension" if is_extension else ORIGINAL_SOURCE
        parts = frames, joints, frames[:, tested], joints[..., tested]
        videos[0, index] = f"person {index + 1}", split, source, *parts
        if progress:
            progress(index + 1, len(people))
    (folder / "code").mkdir()
    savemat(folder / "code" / "bbcpose.mat", {"bbcpose": videos})


def _first_picture(clip: Path) -> np.ndarray:
    with open_footage(clip, None, False) as recording:
        frames = recording.all_frames()
        if (image := next((frame.image for frame in frames if frame.image), None)) is None:
            raise KinesicError(f"{clip} has no frame that can be read")
        return image.crop(letterbox(_SCREEN, image.size), _SCREEN)


def _backgrounds(rng: np.random.Generator, footage: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Endless frames: a fixed gradient, and a programme that pans over `footage` and cuts."""
    top, bottom = rng.uniform(20, 235, (2, 3))
    frame = np.linspace(top, bottom, _SIZE[1])[:, None].repeat(_SIZE[0], axis=1).astype(np.uint8)
    while True:
        picture, step = footage[rng.integers(len(footage))], rng.uniform(0.5, 1.4)
        start, drift = rng.uniform(0, _SCREEN), rng.normal(0, 1.5, 2)
        for number in range(rng.integers(RATE, 3 * RATE)):
            affine = view_around(start + number * drift, step, _SCREEN)
            frame[: _SCREEN[1], : _SCREEN[0]] = sample(picture, affine, _SCREEN, fill=None)
            yield frame


def _segmented_frames(
    clip: Path, teacher: BodyEstimator, masker: BodyEstimator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each frame's picture, person mask and trusted joints, at the set's rate and scale."""
    with open_footage(clip, None, False) as recording:
        tracks = track(recording, teacher, Options(person=0))
        labels, poses = trusted_labels(tracks, None), main_joints(tracks)[0]
        if not len(labels.frame_index):
            return
        x, y, width = np.median([box_of(xy) for xy in labels.xy], axis=0)
        step, bottom = width / SHOULDER_PIXELS, min(recording.size[1] - 1, y + 2 * width)
        affine = view_around((x - 0.4 * width, bottom - step * _SIZE[1] / 2), step, _SIZE)
        trusted = np.full_like(poses, np.nan)
        trusted[labels.frame_index] = labels.xy
        poses, trusted = (transform_points(np.linalg.inv(affine), xy) for xy in (poses, trusted))
        trusted[~inside(trusted, _SIZE)] = np.nan
        times = np.arange(tracks.time[0], tracks.time[-1] + 1e-6, 1 / RATE)
        nearest = np.searchsorted((tracks.time[1:] + tracks.time[:-1]) / 2, times)
        repeats = np.bincount(nearest, minlength=len(poses))
        for index, image in replay(recording, tracks):
            if repeats[index]:
                front = image.crop(affine, _SIZE)
                mask = mask_of(masker, Picture.from_rgb(front), poses[index, None])
                mask = with_arms(mask, poses[index], SHOULDER_PIXELS)
                yield from [(front, mask, trusted[index])] * repeats[index]
