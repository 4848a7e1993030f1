"""The functions that the docs show."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, cast

from kinesic.core.camera import Camera
from kinesic.core.errors import DamagedRecordingWarning, KinesicError, naming_keywords
from kinesic.io.depth.extrinsics import Extrinsics
from kinesic.io.depth.intrinsics import Intrinsics
from kinesic.io.sources import InputPaths, existing_paths
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.job import Job
from kinesic.jobs.parts_job import PartsJob
from kinesic.live.trackers import BodyTracker, HeadTracker
from kinesic.parts.choice import own_models, part_names
from kinesic.parts.registry import PARTS, channels_of, parts_named
from kinesic.results.corrections.apply import TracksT
from kinesic.results.corrections.find import Corrections
from kinesic.results.find_recording import corrections_files, find_recording, recording_beside
from kinesic.results.formats.choose import holds_tracks, read_tracks
from kinesic.results.formats.hints import ReadHints
from kinesic.results.tracks import Tracks
from kinesic.results.views import BodyTracks, HeadTracks, TracksView, view_of
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.region import GivenRegion

__all__ = [
    "BodyTracker",
    "BodyTracks",
    "Camera",
    "HeadTracker",
    "HeadTracks",
    "add_parts",
    "load",
    "track_body",
    "track_head",
]


@naming_keywords()
def track_body(
    source: InputPaths,
    *,
    hands: bool | None = None,
    face: bool | None = None,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    stills: bool = False,
    people: str = "main",
    person: int | None = None,
    region: GivenRegion = None,
    raw: bool = False,
    mirrored: bool = False,
    parts: Sequence[str] = (),
    corrections: bool | str | os.PathLike[str] = True,
    model: str | os.PathLike[str] | None = None,
    finder: str | os.PathLike[str] | None = None,
    hand_model: str | os.PathLike[str] | None = None,
    face_model: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> BodyTracks:
    """Track the upper body in a video, a folder of frames, or unrelated pictures.

    Args:
        source: A video, a folder, or a list of pictures.
        hands: Also track 21 points of each hand, as `left_hand` and `right_hand`.
        face: Also track the face's 68 points, rotation and signals, as `face`.
        start: Begin at this second. Frame numbers and times stay those of the whole recording.
        end: Stop before this second.
        fps: The rate of a folder of frames.
        stills: Treat the pictures or frames as unrelated.
        people: "main" for the main person and those who stay with them, or "all" to add
            passers-by.
        person: Keep only this person, as numbered by `people="all"`.
        region: Left, top, right and bottom of the part of the picture whose occupant is person 0.
            In pixels, or in fractions of the picture if all four are at most 1.
        raw: Do not smooth, repair or fill.
        mirrored: Whether the footage is a mirror image, as selfies often are.
        parts: The same by name, as in `["hands", "face"]`.
        corrections: True for the viewer's corrections beside the recording, unless `raw` or
            `stills` is set. False for none, or the file that holds them.
        model: "accurate" for the slower and better one, or a pose model of your own.
        finder: A finder model of your own.
        hand_model: "accurate", or a hand model of your own. It switches `hands` on.
        face_model: A face model of your own. It switches `face` on.
        threads: By default one for each core, up to 8. The result does not depend on it.
        device: "cpu", or "cuda" for a GPU through PyTorch.
        progress: Called from any thread with the frames done and the frames in all.

    Returns:
        The tracks. From a damaged recording they hold what could be read, and a
        `DamagedRecordingWarning` is given.

    Raises:
        KinesicError: If the input or a keyword cannot be used.

    Example:
        >>> tracks = kinesic.track_body("talk.mp4", start=10, end=70)
        >>> wrist = tracks.xy[:, 0, tracks.joints.index("right_wrist")]
    """
    options = Options.from_arguments(locals())
    job = BodyJob(
        tuple(existing_paths(source)),
        options,
        fps=fps,
        model=model,
        finder=finder,
        device=device,
        mirrored=mirrored,
        parts=parts_named(part_names(locals())),
        part_models=own_models(locals()),
    )
    chosen = job.corrections() if corrections is True else _named(corrections, job.source[0])
    return cast(BodyTracks, _corrected(_run(job, progress), chosen))


@naming_keywords()
def add_parts(
    tracks: Tracks,
    recording: InputPaths | None = None,
    *,
    hands: bool | None = None,
    face: bool | None = None,
    parts: Sequence[str] = (),
    raw: bool = False,
    mirrored: bool = False,
    hand_model: str | os.PathLike[str] | None = None,
    face_model: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> BodyTracks:
    """Add hands or faces to bodies that are tracked already, by kinesic or by another tool.

    Args:
        tracks: From `track_body` or `load`. They are not changed.
        recording: Their footage. By default, the one that they name.
        hands: Add 21 points of each hand, in place of any that the tracks have.
        face: Add the face's 68 points, rotation and signals, likewise.
        parts: The same by name, as in `["hands", "face"]`.
        raw: Do not smooth or fill what is added.
        mirrored: Whether the footage is a mirror image. By default, the bodies' sides tell.
        hand_model: "accurate", or a hand model of your own. It switches `hands` on.
        face_model: A face model of your own. It switches `face` on.
        threads: By default one for each core, up to 8. The result does not depend on it.
        device: "cpu", or "cuda" for a GPU through PyTorch.
        progress: Called from any thread with the frames done and the frames in all.

    Returns:
        Tracks of the same frames and people.

    Raises:
        KinesicError: If no part is asked for, or the tracks are not of this recording.

    Example:
        >>> tracks = kinesic.add_parts(kinesic.load("talk.csv"), "talk.mp4", hands=True)
    """
    named = Path(tracks.metadata.source)
    if not (recording := recording or (recording_beside(named) if holds_tracks(named) else named)):
        raise KinesicError(f"no recording lies beside {named}: pass --recording")
    job = PartsJob(
        tuple(existing_paths(recording)),
        Options(raw=raw, threads=threads),
        device=device,
        mirrored=mirrored,
        parts=parts_named(part_names(locals())),
        part_models=own_models(locals()),
        saved=tracks,
    )
    return cast(BodyTracks, _run(job, progress))


@naming_keywords()
def track_head(
    source: InputPaths,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    stills: bool = False,
    people: str = "main",
    person: int | None = None,
    region: GivenRegion = None,
    raw: bool = False,
    zero: bool | tuple[float, float] = False,
    intrinsics: Intrinsics | list[Intrinsics] = None,
    depth_unit: float | None = None,
    topic: str | None = None,
    extrinsics: Extrinsics = None,
    offsets: Sequence[float] | None = None,
    model: str | os.PathLike[str] | None = None,
    finder: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> HeadTracks:
    """Track heads in colour, infrared or depth.

    From colour and infrared, the tracks also hold the face's points and signals.

    Args:
        source: A video, a bag of depth, a folder or pictures. In depth, also a list with a
            recording for each sensor.
        start: Begin at this second. Frame numbers and times stay those of the whole recording.
        end: Stop before this second.
        fps: The rate of a folder of frames.
        stills: Treat the pictures or frames as unrelated.
        people: "main" for the main person and those who stay with them, or "all" to add
            passers-by.
        person: Keep only this person, as numbered by `people="all"`.
        region: Left, top, right and bottom of the part of the picture whose occupant is person 0.
            In pixels, or in fractions of the picture if all four are at most 1.
        raw: Do not smooth, repair or fill.
        zero: True to give poses relative to each person's resting pose, or a span in seconds
            whose mean pose is zero.
        intrinsics: A `Camera`, a tuple of fx, fy, cx and cy, or a file; or a list with one for
            each sensor. By default, the recording's own. Without any, depth is refused, and
            colour and infrared give no position.
        depth_unit: Millimetres in one stored unit.
        topic: The depth topic, for a bag with several.
        extrinsics: A file, or a 4x4 matrix from each sensor's frame to the world's. By default
            they are estimated from the head.
        offsets: For each recording, the second at which it began.
        model: "accurate" to fit each frame to the person's own head, in depth. Or a pose model of
            your own, which for colour and infrared is a face model.
        finder: A finder model of your own.
        threads: By default one for each core, up to 8. The result does not depend on it.
        device: "cpu", or "cuda" for a GPU through PyTorch.
        progress: Called from any thread with the frames done and the frames in all.

    Returns:
        The tracks. From a damaged recording they hold what could be read, and a
        `DamagedRecordingWarning` is given.

    Raises:
        KinesicError: If the input or a keyword cannot be used.

    Example:
        >>> heads = kinesic.track_head("drive.mkv", zero=True)
        >>> yaw = heads.angles[:, 0, 0]
    """
    options = Options.from_arguments(locals())
    job = HeadJob(
        tuple(existing_paths(source)),
        options,
        fps=fps,
        model=model,
        finder=finder,
        device=device,
        zero=zero,
        intrinsics=intrinsics,
        depth_unit=depth_unit,
        topic=topic,
        extrinsics=extrinsics,
        offsets=offsets,
    )
    return cast(HeadTracks, _run(job, progress))


@naming_keywords()
def load(
    path: str | os.PathLike[str],
    *,
    fps: float | None = None,
    recording: str | os.PathLike[str] | None = None,
    size: tuple[int, int] | None = None,
    corrections: bool | str | os.PathLike[str] = True,
) -> TracksView:
    """Read saved tracks, kinesic's own or another tracker's.

    Args:
        path: A .csv, .npz, .parquet or .pose file, or OpenPose's folder.
        fps: The rate, for a format that has no times.
        recording: The footage, to take those times from instead, and to find corrections beside.
        size: The picture's width and height. A CSV lacks it, and saving as .pose needs it.
        corrections: True for the viewer's corrections beside the tracks or their recording.
            False for none, or the file that holds them.

    Returns:
        `BodyTracks` or `HeadTracks`, by what the file holds.

    Raises:
        KinesicError: If the file holds no tracks, or comes from a newer kinesic.

    Example:
        >>> tracks = kinesic.load("openpose-json", fps=25)
    """
    footage = None if recording is None else existing_paths(recording)[0]
    hints = ReadHints(recording=footage, fps=fps, part_channels=channels_of(PARTS))
    (file,) = existing_paths(Path(path))
    tracks = view_of(read_tracks(file, hints))
    if corrections is not False:
        footage = footage or find_recording(file, tracks.metadata)
    if corrections is True:
        chosen = Corrections.read(corrections_files(file, tracks.metadata, footage), footage)
    else:
        chosen = _named(corrections, footage)
    tracks = _corrected(tracks, chosen)
    if size is None and hints.opened and not min(tracks.metadata.size):
        size = hints.opened.size
    return tracks.with_metadata(size=tuple(size)) if size else tracks


def _named(file: Literal[False] | str | os.PathLike[str], recording: Path | None) -> Corrections:
    return Corrections() if file is False else Corrections.named(existing_paths(file)[0], recording)


def _corrected(tracks: TracksT, corrections: Corrections) -> TracksT:
    outcome = corrections.apply(tracks)
    for note in outcome.notes:
        warnings.warn(note, stacklevel=4)
    return outcome.tracks


def _run(job: Job, progress: Progress | None) -> Tracks:
    with job.open() as recordings:
        tracks = job.track(recordings, progress)
    if tracks.damage:
        message = f"{tracks.metadata.source}: {'; '.join(tracks.damage[:5])}"
        warnings.warn(message, DamagedRecordingWarning, stacklevel=4)
    return tracks
