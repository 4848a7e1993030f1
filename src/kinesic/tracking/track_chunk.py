"""Finding and following everybody in one chunk."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Generic

import numpy as np

from kinesic.core.picture import THUMBNAIL_SIZE
from kinesic.core.recording import Fault, Frame
from kinesic.io.archive import Packed
from kinesic.tracking.cuts import (
    DissolveDetector,
    change_between,
    differs_in,
    may_be_a_cut,
    signature_of,
)
from kinesic.tracking.estimator import Estimates, Estimator, SeenT
from kinesic.tracking.follow import FIND_SECONDS, Follower
from kinesic.tracking.repeats import RepeatDetector

_BLOCK_SECONDS, _BLOCK_FRAMES = 0.25, 8
"""A block's frames share their boxes, and run as one batch."""
_LONGEST_SEARCH_PAUSE_SECONDS = 1.5
_NO_THUMBNAIL = np.zeros(THUMBNAIL_SIZE[::-1], np.uint8)


@dataclass
class ChunkResult:
    """Small arrays about a chunk's frames, and a row for each sighting in them."""

    times: np.ndarray
    changes: np.ndarray
    signatures: np.ndarray
    repeats: np.ndarray
    dissolving: np.ndarray
    ends: np.ndarray
    """The first and the last thumbnail, if there are any, to find a cut between chunks."""
    frame: np.ndarray
    tracklet: np.ndarray
    appearances: np.ndarray
    """One for each tracklet."""
    estimates: Estimates
    files: list[str | None]
    sizes: np.ndarray
    """(frames, 2) of width and height for stills, and else empty."""
    faults: list[Fault]

    def packed(self) -> Packed:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        header = {"files": self.files, "faults": list(map(astuple, self.faults))}
        return header, arrays | vars(self.estimates)

    @classmethod
    def unpacked(cls, packed: Packed) -> "ChunkResult":
        header, arrays = packed[0], dict(packed[1])
        estimates = Estimates(**{name: arrays.pop(name) for name in Estimates.__annotations__})
        faults = [Fault(*fault) for fault in header["faults"]]
        return cls(**arrays, estimates=estimates, files=header["files"], faults=faults)


def track_chunk(
    estimator: Estimator[SeenT], stills: bool, frames: Iterable[Frame[SeenT]], faults: list[Fault]
) -> Packed:
    tracker = _ChunkTracker(estimator, stills)
    for frame in frames:
        tracker.add(frame)
    return tracker.finish(faults).packed()


class _ChunkTracker(Generic[SeenT]):
    def __init__(self, estimator: Estimator[SeenT], stills: bool) -> None:
        self.stills, self.follower = stills, Follower(estimator, stills, on_trial=not stills)
        self.repeat_detector, self.dissolve_detector = RepeatDetector(), DissolveDetector()
        self.times: list[float] = []
        self.files: list[str | None] = []
        self.sizes: list[tuple[int, int]] = []
        self.true_frames: list[int] = []
        """The indices of the frames that repeat none. The next two lists go with them."""
        self.changes: list[float] = []
        self.signatures: list[np.ndarray] = []
        self.blends: set[int] = set()
        self.ends: list[np.ndarray] = []
        self.searched_thumbnail, self.pause_until = _NO_THUMBNAIL, -np.inf
        self.block: dict[int, SeenT] = {}
        self.sighted_frames = [np.zeros(0, int)]
        self.tracklets = [np.zeros(0, int)]
        self.estimates: list[Estimates] = []
        self.appearances: dict[int, list[np.ndarray]] = defaultdict(list)

    def add(self, frame: Frame[SeenT]) -> None:
        index, image = len(self.times), frame.image
        self.times.append(frame.time)
        if self.stills:
            self.files.append(frame.file)
            self.sizes.append(image.size if image else (0, 0))
        thumbnail, change = self.ends[1] if self.ends else _NO_THUMBNAIL, 0.0
        if image is not None and not self.stills:
            thumbnail = image.thumbnail()
            if self.repeat_detector.is_repeat(frame.time, image, thumbnail):
                return
            change = change_between(self.ends[1] if self.ends else None, thumbnail)
            self.ends = [self.ends[0] if self.ends else thumbnail, thumbnail]
            self.blends.update(self.dissolve_detector.update(frame.time, index, thumbnail))
        cut = self.stills or may_be_a_cut(change, self.changes)
        self.true_frames.append(index)
        self.changes.append(change)
        self.signatures.append(signature_of(thumbnail))
        if self.block and (cut or self._block_is_full(frame.time)):
            self._follow_block()
        if image is not None:
            if cut or self._search_is_due(frame.time, image, thumbnail):
                self._search(frame.time, image, thumbnail, cut)
            self.block[index] = image

    def _block_is_full(self, time: float) -> bool:
        seconds = time - self.times[min(self.block)]
        return len(self.block) == _BLOCK_FRAMES or seconds >= _BLOCK_SECONDS

    def _search_is_due(self, time: float, image: SeenT, thumbnail: np.ndarray) -> bool:
        follower = self.follower
        if self.block or (follower.subjects and time < follower.next_search):
            return False
        if time >= self.pause_until:
            return True
        # Nobody can have come while the picture stayed as it was beside those who are followed.
        beside = follower.columns_beside(image.size[0], THUMBNAIL_SIZE[0])
        return beside is None or differs_in(beside, self.searched_thumbnail, thumbnail)

    def _search(self, time: float, image: SeenT, thumbnail: np.ndarray, cut: bool) -> None:
        follower = self.follower
        in_doubt = follower.search(image, cut)
        self.searched_thumbnail, follower.next_search = thumbnail, time
        # A chunk's first search is soon repeated if in doubt, so that one miss costs little.
        if len(self.times) > 1 or not in_doubt:
            self.pause_until = time + _LONGEST_SEARCH_PAUSE_SECONDS
            follower.next_search += FIND_SECONDS
        for subject in follower.subjects:
            self.appearances[subject.tracklet].append(subject.appearance)

    def _follow_block(self) -> None:
        indices = np.array(list(self.block))
        for tracklet, present, estimates in self.follower.follow(list(self.block.values())):
            self.sighted_frames.append(indices[present])
            self.tracklets.append(np.full(np.count_nonzero(present), tracklet))
            self.estimates.append(estimates)
        self.block.clear()

    def finish(self, faults: list[Fault]) -> ChunkResult:
        if self.block:
            self._follow_block()
        count, true_frames = len(self.times), np.array(self.true_frames, int)
        copies = np.zeros(count, int)
        copies[true_frames] = np.diff(true_frames, append=count)
        # Each sighting is copied to the frames that repeat its own.
        sighted = np.concatenate(self.sighted_frames)
        rows = np.repeat(np.arange(len(sighted)), copies[sighted])
        frames_on = np.arange(len(rows)) - np.searchsorted(rows, rows)
        estimates = Estimates.joined(self.estimates, self.follower.estimator.value_shape)
        return ChunkResult(
            times=np.array(self.times),
            changes=np.repeat(np.array(self.changes, np.float32), copies[true_frames]),
            signatures=np.repeat(np.array(self.signatures, np.uint8), copies[true_frames], axis=0),
            repeats=copies == 0,
            dissolving=np.isin(np.arange(count), list(self.blends)),
            ends=np.array(self.ends, np.uint8),
            frame=sighted[rows] + frames_on,
            tracklet=np.concatenate(self.tracklets)[rows],
            appearances=np.array([np.median(own, axis=0) for own in self.appearances.values()]),
            estimates=estimates[rows],
            files=self.files,
            sizes=np.array(self.sizes, int).reshape(-1, 2),
            faults=faults,
        )
