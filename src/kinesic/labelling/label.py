"""From unlabelled videos to a training set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinesic.body.estimate import BodyEstimator
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_folder
from kinesic.io.sources import existing_paths, open_footage
from kinesic.labelling.coco_set import OWN_FILES, CocoSet
from kinesic.labelling.select import varied
from kinesic.labelling.teacher import ask_file, ask_model
from kinesic.models.model import ACCURATE
from kinesic.results.formats.choose import holds_tracks
from kinesic.tracking.options import Progress


@dataclass(frozen=True)
class Labelling:
    teacher: str = ACCURATE
    flipped: Path | None = None
    neighbours: int = 1
    most: int = 500
    fps: float | None = None


@dataclass(frozen=True)
class Labelled:
    video: Path
    frames: int
    trusted: int
    kept: int
    damage: tuple[str, ...]


def label(
    videos: Sequence[Path],
    output: Path,
    how: Labelling,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Iterator[Labelled]:
    videos = existing_paths(videos)
    is_model = how.teacher in (ACCURATE, "default") or how.teacher.lower().endswith(".onnx")
    if is_model and how.flipped:
        raise KinesicError("--flipped goes with another tracker's file: a model flips by itself")
    model = BodyEstimator.open(pose=how.teacher if is_model else ACCURATE)
    files = [] if is_model else _file_for_each(videos, Path(how.teacher))
    flipped = _file_for_each(videos, how.flipped) if how.flipped else [None] * len(videos)
    offsets = [later for later in range(-how.neighbours, how.neighbours + 1) if later]
    teachers = set()
    with atomic_folder(output, overwrite, OWN_FILES, videos) as partial:
        labelled = CocoSet(partial, offsets, model)
        for at, video in enumerate(videos):
            with open_footage(video, how.fps, stills=video.is_dir() and not how.fps) as recording:
                if is_model:
                    lesson = ask_model(recording, model, progress)
                else:
                    lesson = ask_file(recording, files[at], flipped[at])
                kept = varied(lesson.labels, how.most)
                fields = {"group": video.resolve().stem, "model_labelled_by": lesson.teacher}
                labelled.add(recording, lesson.tracks, kept, fields)
            teachers.add(lesson.teacher)
            counts = len(lesson.tracks.frame), len(lesson.labels.places), len(kept.places)
            yield Labelled(video, *counts, lesson.tracks.damage)
        if not labelled.images:
            raise KinesicError("the teacher is sure of nobody's shoulders and arms in any frame")
        by = teachers.pop() if len(teachers) == 1 else "the trackers that each picture names"
        labelled.finish(f"Keypoints model-labelled by {by}. Masks model-labelled by kinesic.")


def _file_for_each(videos: Sequence[Path], given: Path) -> list[Path]:
    """`given` is one video's tracks, or a folder with those of each under the video's name."""
    existing_paths(given)
    if holds_tracks(given) and len(videos) == 1:
        return [given]
    files = []
    held = [path for path in given.iterdir() if holds_tracks(path)] if given.is_dir() else []
    for video in videos:
        stem = video.resolve().stem
        found = [p for p in held if stem == p.stem or p.stem.startswith(f"{stem}DLC")]
        if len(found) != 1:
            raise KinesicError(f"{given} must be a folder with one file of tracks named {stem}")
        files += found
    return files
