"""Running a recording's chunks side by side, and joining their results."""

import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Fault, Frame, Recording, Span
from kinesic.io.archive import Packed
from kinesic.tracking.cuts import change_between, find_cuts
from kinesic.tracking.estimator import Estimates, Estimator, SeenT
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.sight import ChunkResult, sight
from kinesic.tracks.base import Timeline

Work = Callable[[Iterator[Frame[SeenT]], list[Fault]], Packed]
"""Takes a chunk's frames, and the list that their faults are added to as they are read."""
SIGHT = "sight"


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


def work_name(stage: str, recording: Recording[SeenT], chunk: range) -> str:
    return f"{stage} {recording.path} {chunk.start}"


def work_on(
    recording: Recording[SeenT],
    chunk: range,
    span: Span,
    work: Work[SeenT],
    on_frame: Callable[[], None] = lambda: None,
) -> Packed:
    faults: list[Fault] = []

    def wanted() -> Iterator[Frame[SeenT]]:
        for frame in recording.frames(chunk, faults):
            if frame.time > span.end + 1:
                return
            if span.holds(frame.time):
                yield frame
                on_frame()

    return work(wanted(), faults)


def map_chunks(
    recording: Recording[SeenT],
    stage: str,
    work: Work[SeenT],
    options: Options,
    progress: Progress | None,
) -> list[Packed]:
    """Work on each chunk, unless the options' store has its result for this stage."""
    span, store = options.span, options.store
    total = int(np.count_nonzero(span.holds(recording.times)))
    chunks = recording.chunks(span)
    done = {c: store.get(work_name(stage, recording, c)) if store else None for c in chunks}
    count = itertools.count(1 + sum(len(chunk) for chunk in chunks if done[chunk]))
    cancelled = threading.Event()

    def on_frame() -> None:
        if cancelled.is_set():
            raise CancelledError
        if progress:
            progress(min(next(count), total), total)

    def run(chunk: range) -> Packed:
        if (result := done[chunk]) is None:
            result = work_on(recording, chunk, span, work, on_frame)
            if store:
                store.put(work_name(stage, recording, chunk), result)
        return result

    with ThreadPoolExecutor(options.thread_count) as pool:
        try:
            return list(pool.map(run, chunks))
        finally:
            cancelled.set()


def is_stills(recording: Recording[SeenT], options: Options) -> bool:
    untimed = bool(np.isnan(recording.times).all())
    if untimed and (options.start, options.end) != (None, None):
        raise KinesicError("--start and --end need frames that have times")
    return options.stills or untimed


def run_chunks(
    recording: Recording[SeenT],
    estimator: Estimator[SeenT],
    options: Options,
    progress: Progress | None = None,
) -> Sightings:
    span, stills = options.span, is_stills(recording, options)
    packed = map_chunks(recording, SIGHT, partial(sight, estimator, stills), options, progress)
    results = list(map(ChunkResult.unpacked, packed))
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
        if len(before.ends) and len(after.ends):
            after.changes[0] = change_between(before.ends[1], after.ends[0])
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
