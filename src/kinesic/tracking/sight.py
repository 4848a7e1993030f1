"""Everything that is seen in one chunk."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np

from kinesic.core.picture import THUMBNAIL_SIZE
from kinesic.core.recording import Fault, Frame
from kinesic.io.archive import Packed
from kinesic.tracking.cuts import change_between, differs_in, may_be_a_cut
from kinesic.tracking.estimator import Estimates, Estimator, SeenT
from kinesic.tracking.follow import FIND_SECONDS, Follower

_HOLD_SECONDS, _HOLD_FRAMES = 0.25, 8
_TRUST_SECONDS = 1.5


@dataclass
class ChunkResult:
    """Small arrays about a chunk's frames, and a row for each sighting in them."""

    times: np.ndarray
    changes: np.ndarray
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


def sight(
    estimator: Estimator[SeenT], stills: bool, frames: Iterable[Frame[SeenT]], faults: list[Fault]
) -> Packed:
    follower = Follower(estimator, stills, on_trial=not stills)
    times: list[float] = []
    changes: list[float] = []
    files, sizes, first, last = [], [], None, None
    searched, trusted_until = None, -np.inf
    block: dict[int, SeenT] = {}
    rows: list[tuple[np.ndarray, np.ndarray, Estimates]] = []
    appearances = defaultdict(list)

    def follow_block() -> None:
        for tracklet, present, estimates in follower.follow(list(block.values())):
            numbers = np.array(list(block))[present]
            rows.append((numbers, np.full(len(numbers), tracklet), estimates))
        block.clear()

    for number, frame in enumerate(frames):
        thumbnail = last if frame.image is None or stills else frame.image.thumbnail()
        change = change_between(last, thumbnail)
        cut = stills or may_be_a_cut(change, changes)
        first, last = thumbnail if first is None else first, thumbnail
        times.append(frame.time)
        changes.append(change)
        files.append(frame.file)
        sizes.append(frame.image.size if frame.image else (0, 0))
        if block and (
            cut or len(block) == _HOLD_FRAMES or frame.time - times[min(block)] >= _HOLD_SECONDS
        ):
            follow_block()
        if frame.image is None:
            continue
        due = not block and (frame.time >= follower.next_search or not follower.subjects)
        # Nobody can have come while the picture stayed as it was beside those who are followed.
        if due and not cut and frame.time < trusted_until:
            beside = follower.columns_beside(frame.image.size[0], THUMBNAIL_SIZE[0])
            due = beside is None or differs_in(beside, searched, thumbnail)
        if cut or due:
            follower.search(frame.image, cut)
            searched, follower.next_search = thumbnail, frame.time
            # A chunk's first frame gets a second search, so that one miss costs little.
            if number:
                trusted_until = frame.time + _TRUST_SECONDS
                follower.next_search += FIND_SECONDS
            for subject in follower.subjects:
                appearances[subject.tracklet].append(subject.appearance)
        block[number] = frame.image
    if block:
        follow_block()
    return ChunkResult(
        times=np.array(times),
        changes=np.array(changes, np.float32),
        ends=np.array([] if first is None else [first, last], np.uint8),
        frame=np.concatenate([np.zeros(0, int), *(row[0] for row in rows)]),
        tracklet=np.concatenate([np.zeros(0, int), *(row[1] for row in rows)]),
        appearances=np.array([np.median(own, axis=0) for own in appearances.values()]),
        estimates=Estimates.joined([row[2] for row in rows], estimator.value_shape),
        files=files if stills else [],
        sizes=np.array(sizes if stills else [], int).reshape(-1, 2),
        faults=faults,
    ).packed()
