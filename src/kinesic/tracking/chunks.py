"""Running a recording's chunks side by side, and joining their results."""

import threading
from collections import defaultdict
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.memory import release_free_memory
from kinesic.core.recording import Fault, Recording
from kinesic.core.warp import Size
from kinesic.io.archive import Packed
from kinesic.results.timeline import Timeline
from kinesic.tracking.cuts import change_between, shot_starts
from kinesic.tracking.estimator import Estimates, Estimator, SeenT
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.orientation import upright
from kinesic.tracking.repeats import is_same_picture
from kinesic.tracking.stage import Stage, whole
from kinesic.tracking.track_chunk import ChunkResult, track_chunk

_FEW_CHUNKS_A_THREAD, _LONG_CHUNK_RATIO = 10, 1.55
_RECENT_FRAMES = 6


@dataclass(frozen=True)
class Sightings:
    """Everything that was seen in a recording, before anyone has a number."""

    timeline: Timeline
    frame: np.ndarray
    """Each row's index in the timeline."""
    tracklet: np.ndarray
    estimates: Estimates
    appearances: list[np.ndarray]
    faults: list[Fault]
    size: Size = (0, 0)
    """Of the recording's pictures. Stills may each have their own: see `size_at`."""
    still_sizes: np.ndarray | None = None
    """(frames, 2) of width and height."""
    repeats: np.ndarray | None = None
    """(frames,): true where a frame shows the same picture as the one before."""

    def size_at(self, frame_index: int) -> Size:
        if self.still_sizes is None:
            return self.size
        width, height = self.still_sizes[frame_index].tolist()
        return width, height


def run_stage(
    recording: Recording[SeenT], stage: Stage, options: Options, progress: Progress | None
) -> Generator[Packed, None, None]:
    """Each chunk's result in turn: from the options' store, or else worked out."""
    span, store = options.span, options.store
    if store and options.spread:
        options.spread(stage, recording, store, progress)
    prepared = stage.prepare(recording)
    total = int(np.count_nonzero(span.holds(recording.times)))
    done, cancelled = 0, threading.Event()

    def advance(frames: int = 1) -> None:
        nonlocal done
        if cancelled.is_set():
            raise CancelledError
        done += frames
        if progress:
            progress(min(done, total), total)

    def run(chunk: range) -> Packed:
        key = stage.key(recording, chunk)
        if store and (result := store.get(key)):
            advance(len(chunk))
            return result
        result = stage.run_chunk(prepared, chunk, span, advance)
        if store:
            store.put(key, result)
        return result

    chunks, threads = prepared.work_chunks(span), options.thread_count
    # With few chunks, a long one left to the end would keep all threads but one waiting.
    few = 1 < threads < len(chunks) <= _FEW_CHUNKS_A_THREAD * threads
    pool = ThreadPoolExecutor(threads)
    recording.close()
    try:
        long = _LONG_CHUNK_RATIO * np.median([len(chunk) for chunk in chunks]) if few else np.inf
        order = sorted(chunks, key=lambda chunk: -len(chunk) * (len(chunk) > long))
        results = {chunk: pool.submit(run, chunk) for chunk in order}
        for chunk in chunks:
            yield results.pop(chunk).result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
        recording.close()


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
    prepare: Callable[[Recording[SeenT]], Recording[SeenT]] = whole,
    stage_name: str = "follow",
) -> Sightings:
    """The first stage: find and follow everybody. For `prepare`, see `Stage`."""
    stills, joined = is_stills(recording, options), _Joined()
    if options.region and not stills:
        options.region.check_overlaps(recording.size)
    estimator = upright(recording, estimator)
    stage = Stage(
        stage_name,
        lambda _, frames, faults: track_chunk(estimator, stills, frames, faults),
        prepare,
    )
    with closing(run_stage(recording, stage, options, progress)) as results:
        for packed in results:
            joined.add(ChunkResult.unpacked(packed))
    release_free_memory()
    if not joined.frames:
        length = recording.times[-1]
        raise KinesicError(f"no frame lies in that span: the last one is at {length:.2f} s")
    times = joined["times"]
    timeline = Timeline(
        frame=recording.number_of_first(times) + np.arange(len(times)),
        time=times.round(6),
        shot=np.arange(len(times)) if stills else joined.shots(),
        file=tuple(file or recording.path.name for file in joined.files) if stills else None,
    )
    faults = [f for f in (*recording.faults, *joined.faults) if options.span.holds(f.time)]
    estimates = Estimates(**{name: joined[name] for name in Estimates.__annotations__})
    return Sightings(
        timeline=timeline,
        frame=joined["frame"],
        tracklet=joined["tracklet"],
        estimates=estimates,
        appearances=joined.appearances,
        faults=faults,
        size=recording.size,
        repeats=joined["repeats"],
        still_sizes=joined["sizes"] if stills else None,
    )


class _Joined:
    """Chunks end to end. Arrays grow in place, so that no copy is needed to join them."""

    def __init__(self) -> None:
        self.frames = 0
        self.files: list[str | None] = []
        self.faults: list[Fault] = []
        self.appearances: list[np.ndarray] = []
        self._bytes: dict[str, bytearray] = defaultdict(bytearray)
        self._latest: dict[str, np.ndarray] = {}
        self._thumbnail: np.ndarray | None = None

    def add(self, chunk: ChunkResult) -> None:
        self.faults += chunk.faults
        if not len(chunk.times):
            return
        if len(chunk.ends):
            chunk.changes[0] = change_between(self._thumbnail, chunk.ends[0])
            # A key frame is coded anew, so it is never as exact a repeat as the others.
            if self._thumbnail is not None and self._latest["repeats"][-_RECENT_FRAMES:].any():
                chunk.repeats[0] = is_same_picture(self._thumbnail, chunk.ends[0])
            self._thumbnail = chunk.ends[1]
        self._latest = vars(chunk.estimates) | {
            "times": chunk.times,
            "sizes": chunk.sizes,
            "changes": chunk.changes,
            "signatures": chunk.signatures,
            "repeats": chunk.repeats,
            "dissolving": chunk.dissolving,
            "frame": chunk.frame + self.frames,
            "tracklet": chunk.tracklet + len(self.appearances),
        }
        for name, values in self._latest.items():
            self._bytes[name] += values.tobytes()
        self.frames += len(chunk.times)
        self.files += chunk.files
        self.appearances.extend(chunk.appearances)

    def shots(self) -> np.ndarray:
        """Each frame's shot, counted from 0."""
        true, starts = ~self["repeats"], np.zeros(self.frames, bool)
        names = ("times", "changes", "signatures", "dissolving")
        starts[true] = shot_starts(*(self[name][true] for name in names))
        return np.cumsum(starts)

    def __getitem__(self, name: str) -> np.ndarray:
        like = self._latest[name]
        return np.frombuffer(self._bytes[name], like.dtype).reshape(-1, *like.shape[1:])
