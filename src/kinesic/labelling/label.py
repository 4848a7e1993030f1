"""From unlabelled videos to a training set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinesic.body.estimators import open_body_estimator
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_folder
from kinesic.io.sources import existing_paths, open_footage
from kinesic.labelling.coco_set import OWN_FILES, CocoSet
from kinesic.labelling.hands import HandSet, diverse_hands, hands_of
from kinesic.labelling.select import select_diverse
from kinesic.labelling.teacher import (
    label_with_file,
    label_with_model,
    read_body_tracks,
    track_hands,
)
from kinesic.models.model import ACCURATE
from kinesic.results.formats.choose import holds_tracks
from kinesic.tracking.options import Progress


@dataclass(frozen=True)
class Labelling:
    """The settings of `kinesic label`."""

    teacher: str = ACCURATE
    """A model, another tracker's output file, or a folder with such a file for each video."""
    flipped: Path | None = None
    """That tracker's output for the mirrored videos."""
    neighbours: int = 1
    """Frames to store on each side of a labelled one."""
    most: int = 500
    """The limit on labelled frames for each video."""
    fps: float | None = None
    """For folders of frames."""
    hands: bool = False
    """Write crops of hands, in place of bodies."""


@dataclass(frozen=True)
class VideoSummary:
    """How many frames a video has, how many have trusted labels, and how many were kept."""

    video: Path
    frames: int
    trusted: int
    kept: int
    damage: tuple[str, ...]


def label(
    videos: Sequence[Path],
    output: Path,
    settings: Labelling,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Iterator[VideoSummary]:
    """Label `videos` with a teacher, and write them as a COCO set in the folder `output`.

    Yields:
        A summary after each video. The folder appears only once the iterator is exhausted.

    Raises:
        KinesicError: If no frame has trusted labels, or `output` may not be replaced.
    """
    videos = existing_paths(videos)
    teacher, fps = settings.teacher, settings.fps
    is_model = teacher in (ACCURATE, "default") or teacher.lower().endswith(".onnx")
    if is_model and settings.flipped:
        raise KinesicError("--flipped goes with another tracker's file: a model flips by itself")
    if settings.hands and settings.flipped:
        raise KinesicError("--flipped checks bodies, and does not go with --hands")
    files = [] if is_model else _file_for_each(videos, Path(teacher))
    flipped = _file_for_each(videos, settings.flipped) if settings.flipped else [None] * len(videos)
    if settings.hands:
        with atomic_folder(output, overwrite, OWN_FILES, videos) as partial:
            yield from _label_hands(videos, files, HandSet(partial), settings, progress)
        return
    model = open_body_estimator(pose=teacher if is_model else ACCURATE)
    offsets = [offset for offset in range(-settings.neighbours, settings.neighbours + 1) if offset]
    teachers = set()
    with atomic_folder(output, overwrite, OWN_FILES, videos) as partial:
        dataset = CocoSet(partial, offsets, model)
        for index, video in enumerate(videos):
            with open_footage(video, fps, stills=video.is_dir() and not fps) as recording:
                if is_model:
                    taught = label_with_model(recording, model, progress)
                else:
                    taught = label_with_file(recording, files[index], flipped[index])
                kept = select_diverse(taught.labels, settings.most)
                fields = {"group": video.resolve().stem, "model_labelled_by": taught.teacher}
                dataset.add(recording, taught.tracks, kept, fields)
            teachers.add(taught.teacher)
            frames, trusted = len(taught.tracks.frame), len(taught.labels.frame_index)
            yield VideoSummary(video, frames, trusted, len(kept.frame_index), taught.tracks.damage)
        if not dataset.images:
            raise KinesicError("the teacher is sure of nobody's shoulders and arms in any frame")
        by = teachers.pop() if len(teachers) == 1 else "the trackers that each picture names"
        dataset.finish(f"Keypoints model-labelled by {by}. Masks model-labelled by kinesic.")


def _label_hands(
    videos: Sequence[Path],
    files: Sequence[Path],
    dataset: HandSet,
    settings: Labelling,
    progress: Progress | None,
) -> Iterator[VideoSummary]:
    """With no `files` of another tracker's, the teacher is a hand model."""
    fps = settings.fps
    for index, video in enumerate(videos):
        with open_footage(video, fps, stills=video.is_dir() and not fps) as recording:
            if files:
                tracks = read_body_tracks(files[index], recording)
                teacher = f"the tracker that wrote {files[index].name}"
            else:
                tracks = track_hands(recording, settings.teacher, progress)
                teacher = f"kinesic's hand model {Path(settings.teacher).stem}"
            trusted = hands_of(tracks)
            kept = diverse_hands(trusted, settings.most)
            fields = {"group": video.resolve().stem, "model_labelled_by": teacher}
            dataset.add(recording, tracks, kept, fields)
        yield VideoSummary(video, len(tracks.frame), len(trusted), len(kept), tracks.damage)
    if not dataset.images:
        raise KinesicError("the teacher is sure of no hand in any frame")
    dataset.finish("Hands model-labelled by the tracker that each picture names.")


def _file_for_each(videos: Sequence[Path], given: Path) -> list[Path]:
    """`given` is one video's tracks, or a folder with those of each under the video's name."""
    existing_paths(given)
    if holds_tracks(given) and len(videos) == 1:
        return [given]
    files = []
    candidates = [path for path in given.iterdir() if holds_tracks(path)] if given.is_dir() else []
    for video in videos:
        stem = video.resolve().stem
        found = [p for p in candidates if stem == p.stem or p.stem.startswith(f"{stem}DLC")]
        if len(found) != 1:
            raise KinesicError(f"{given} must be a folder with one file of tracks named {stem}")
        files += found
    return files
