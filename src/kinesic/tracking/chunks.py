"""Running a recording's chunks side by side, and joining their results."""

import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Fault, Frame, Recording
from kinesic.tracking.cuts import change_between, find_cuts
from kinesic.tracking.estimator import Estimates, Estimator, SeenT
from kinesic.tracking.follow import ChunkResult, Follower
from kinesic.tracking.options import Options, Progress
from kinesic.tracks.base import Timeline

ResultT = TypeVar("ResultT")


@dataclass(frozen=True)
class Sightings:
    """Everything that was seen in a recording, before anyone has a number."""

    timeline: Timeline
    frame: np.ndarray
    """Each row's place in the timeline."""
    tracklet: np.ndarray
    estimates: Estimates
    appearances: list[np.ndarray]
    faults: list[Fault]


def map_chunks(
    recording: Recording[SeenT],
    work: Callable[[Iterator[Frame[SeenT]], list[Fault]], ResultT],
    options: Options,
    progress: Progress | None,
) -> list[ResultT]:
    """Give `work` the frames of each chunk, and the list that their faults are added to."""
    span = options.span
    total = int(np.count_nonzero(span.holds(recording.times)))
    done, cancelled = itertools.count(1), threading.Event()

    def wanted(chunk: range, faults: list[Fault]) -> Iterator[Frame[SeenT]]:
        for frame in recording.frames(chunk, faults):
            if cancelled.is_set() or frame.time > span.end + 1:
                return
            if span.holds(frame.time):
                yield frame
                if progress:
                    progress(min(next(done), total), total)

    def run(chunk: range) -> ResultT:
        faults: list[Fault] = []
        return work(wanted(chunk, faults), faults)

    with ThreadPoolExecutor(options.thread_count) as pool:
        try:
            return list(pool.map(run, recording.chunks(span)))
        finally:
            cancelled.set()


def run_chunks(
    recording: Recording[SeenT],
    estimator: Estimator[SeenT],
    options: Options,
    progress: Progress | None = None,
) -> Sightings:
    span = options.span
    untimed = bool(np.isnan(recording.times).all())
    if untimed and (options.start, options.end) != (None, None):
        raise KinesicError("--start and --end need frames that have times")
    stills = options.stills or untimed

    def follow(frames: Iterator[Frame[SeenT]], faults: list[Fault]) -> ChunkResult:
        return replace(Follower(estimator, stills).follow(frames), faults=faults)

    results = map_chunks(recording, follow, options, progress)
    faults = [*recording.faults, *(fault for result in results for fault in result.faults)]
    faults = [f for f in faults if span.holds(f.time)]
    results = [result for result in results if len(result.times)]
    if not results:
        length = recording.times[-1]
        raise KinesicError(f"no frame lies in that span: the last one is at {length:.2f} s")
    return _joined(results, recording, estimator.value_shape, stills, faults)


def _joined(
    results: list[ChunkResult],
    recording: Recording[SeenT],
    value_shape: tuple[int, ...],
    stills: bool,
    faults: list[Fault],
) -> Sightings:
    for before, after in itertools.pairwise(results):
        after.changes[0] = change_between(before.thumbnails[1], after.thumbnails[0])
    times = np.concatenate([result.times for result in results])
    changes = np.concatenate([result.changes for result in results])
    names = (file or recording.path.name for result in results for file in result.files)
    timeline = Timeline(
        frame=recording.number_of_first(times) + np.arange(len(times)),
        time=times.round(6),
        shot=np.arange(len(times)) if stills else np.cumsum(find_cuts(changes)),
        file=tuple(names) if stills else None,
    )
    first_frames = np.cumsum([0] + [len(result.times) for result in results])
    first_tracklets = np.cumsum([0] + [len(result.appearances) for result in results])
    return Sightings(
        timeline=timeline,
        frame=np.concatenate([r.frame + first_frames[at] for at, r in enumerate(results)]),
        tracklet=np.concatenate([r.tracklet + first_tracklets[at] for at, r in enumerate(results)]),
        estimates=Estimates.joined([result.estimates for result in results], value_shape),
        appearances=[look for result in results for look in result.appearances],
        faults=faults,
    )
