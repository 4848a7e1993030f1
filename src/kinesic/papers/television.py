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
from kinesic.core.picture import Picture, fitting
from kinesic.core.skeleton import JOINTS, box_of
from kinesic.core.warp import inside, sample, through, view_around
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
_TEST_SHARE, _VALIDATION_SHARE, _EXTENSION_SHARE = 0.12, 0.08, 0.25
_TEST_EVERY = 5
_BBC_ORDER = [JOINTS.index(name) for name in ORDER]
_FIELDS = "videoName type source train_frames train_joints test_frames test_joints"


def people_in(clips: Sequence[Path]) -> list[list[Path]]:
    """Each person's clips. A clip's name ends in its person, after the last underscore."""
    people = defaultdict(list)
    for clip in clips:
        people[clip.stem.rpartition("_")[2].casefold()].append(clip)
    if len(people) < 3:
        raise KinesicError("this needs clips of three people or more, named like 01_person.mp4")
    return [people[name] for name in sorted(people, key=lambda name: zlib.crc32(name.encode()))]


def write_broadcasts(folder: Path, people: list[list[Path]], progress: Progress | None) -> None:
    """One video for each person. A missing frame number parts one clip from the next."""
    tests, checks = (max(round(s * len(people)), 1) for s in (_TEST_SHARE, _VALIDATION_SHARE))
    splits = (["test"] * tests + ["val"] * checks + ["train"] * len(people))[: len(people)]
    footage: dict[str, list[np.ndarray]] = defaultdict(list)
    for split, clips in zip(splits, people, strict=True):
        footage[split] += map(_first_picture, clips)
    teacher, masker = BodyEstimator.open(pose=ACCURATE), BodyEstimator.open()
    videos = np.zeros((1, len(people)), [(name, "O") for name in _FIELDS.split()])
    for at, (split, clips) in enumerate(zip(splits, people, strict=True)):
        (own := folder / str(at + 1)).mkdir()
        numbers, labels = itertools.count(1), {}
        backgrounds = _programme(np.random.default_rng(at), footage[split])
        for clip in clips:
            for front, mask, xy in _cut_out(clip, teacher, masker):
                number = next(numbers)
                write_picture(own / f"{number}.jpg", blended(front, next(backgrounds), mask))
                if np.isfinite(xy).any():
                    labels[number] = xy[_BBC_ORDER] + 1
            next(numbers)
        frames = np.array(list(labels), float)[None]
        joints = np.reshape(list(labels.values()), (-1, len(ORDER), 2)).T
        tested = slice(None, None if split == "test" else 0, _TEST_EVERY)
        is_extension = at >= len(people) - int(_EXTENSION_SHARE * len(people))
        source = "extension" if is_extension else ORIGINAL_SOURCE
        parts = frames, joints, frames[:, tested], joints[..., tested]
        videos[0, at] = f"person {at + 1}", split, source, *parts
        if progress:
            progress(at + 1, len(people))
    (folder / "code").mkdir()
    savemat(folder / "code" / "bbcpose.mat", {"bbcpose": videos})


def _first_picture(clip: Path) -> np.ndarray:
    with open_footage(clip, None, False) as recording:
        frames = recording.all_frames()
        if (image := next((frame.image for frame in frames if frame.image), None)) is None:
            raise KinesicError(f"{clip} has no frame that can be read")
        return image.crop(fitting(_SCREEN, image.size), _SCREEN)


def _programme(rng: np.random.Generator, footage: list[np.ndarray]) -> Iterator[np.ndarray]:
    """A still surround of the video's own, and a screen that pans over people and cuts."""
    top, bottom = rng.uniform(20, 235, (2, 3))
    frame = np.linspace(top, bottom, _SIZE[1])[:, None].repeat(_SIZE[0], axis=1).astype(np.uint8)
    while True:
        picture, step = footage[rng.integers(len(footage))], rng.uniform(0.5, 1.4)
        start, drift = rng.uniform(0, _SCREEN), rng.normal(0, 1.5, 2)
        for moment in range(rng.integers(RATE, 3 * RATE)):
            view = view_around(start + moment * drift, step, _SCREEN)
            frame[: _SCREEN[1], : _SCREEN[0]] = sample(picture, view, _SCREEN, fill=None)
            yield frame


def _cut_out(
    clip: Path, teacher: BodyEstimator, masker: BodyEstimator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The picture, the person's mask and the trusted joints, at our rate and scale."""
    with open_footage(clip, None, False) as recording:
        tracks = track(recording, teacher, Options(person=0))
        labels, poses = trusted_labels(tracks, None), main_joints(tracks)[0]
        if not len(labels.frame_index):
            return
        x, y, width = np.median([box_of(xy) for xy in labels.xy], axis=0)
        step, floor = width / SHOULDER_PIXELS, min(recording.size[1] - 1, y + 2 * width)
        view = view_around((x - 0.4 * width, floor - step * _SIZE[1] / 2), step, _SIZE)
        sure = np.full_like(poses, np.nan)
        sure[labels.frame_index] = labels.xy
        poses, sure = (through(np.linalg.inv(view), xy) for xy in (poses, sure))
        sure[~inside(sure, _SIZE)] = np.nan
        ticks = np.arange(tracks.time[0], tracks.time[-1] + 1e-6, 1 / RATE)
        nearest = np.searchsorted((tracks.time[1:] + tracks.time[:-1]) / 2, ticks)
        repeats = np.bincount(nearest, minlength=len(poses))
        for at, image in replay(recording, tracks):
            if repeats[at]:
                front = image.crop(view, _SIZE)
                mask = mask_of(masker, Picture.from_rgb(front), poses[at, None])
                mask = with_arms(mask, poses[at], SHOULDER_PIXELS)
                yield from [(front, mask, sure[at])] * repeats[at]
