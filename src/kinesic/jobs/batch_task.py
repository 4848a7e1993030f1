"""What a batch's worker does with one file."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from kinesic.analysis.doubt import anybody_in_doubt
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Span
from kinesic.io.pictures import picture_bytes
from kinesic.jobs import storage
from kinesic.jobs.job import Job, Recordings
from kinesic.jobs.manifest import DAMAGED, DONE, FAILED, Entry
from kinesic.jobs.outputs import Output
from kinesic.jobs.run import Watcher, run
from kinesic.jobs.staging import staged
from kinesic.jobs.stamps import content_of
from kinesic.jobs.workers import Heartbeat
from kinesic.results.corrections.find import Outcome
from kinesic.results.draw import draw_tracks
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Progress

_THUMBNAIL_HEIGHT = 180


@dataclass(frozen=True)
class FileTask:
    job: Job
    folder: Path
    entry: Entry
    format: str
    overwrite: bool
    ray: str | None

    @property
    def target(self) -> Path:
        return self.folder / self.entry.output


class _HeartbeatWatcher(Watcher):
    def __init__(self, heartbeat: Heartbeat, origin: str | None) -> None:
        super().__init__(origin)
        self.heartbeat, self.edits, self.notes = heartbeat, 0, list[str]()

    def corrected(self, outcome: Outcome[Tracks]) -> None:
        self.edits, self.notes = len(outcome.applied), outcome.notes

    def progress(self, name: str) -> AbstractContextManager[Progress]:
        return nullcontext(lambda done, total: self.heartbeat(done / total))


def work(task: FileTask, heartbeat: Heartbeat) -> Entry:
    entry, target = task.entry, task.target
    try:
        if not storage.is_remote(target):
            target.parent.mkdir(parents=True, exist_ok=True)
        with staged(task.job, [Output(target, task.format)], task.overwrite) as local:
            job, watcher = local.job, _HeartbeatWatcher(heartbeat, local.origin)
            with job.open() as recordings:
                heartbeat(0)
                content = content_of(job.files_of(job.source[0]))
                tracks = run(job, recordings, local.outputs, task.overwrite, watcher, task.ray)
                figures, picture = _review(recordings, tracks)
        if picture is not None:
            storage.write_bytes(task.folder / entry.thumbnail, picture)
    except Exception as error:
        is_plain = isinstance(error, KinesicError | OSError)
        return replace(entry, state=FAILED, message=str(error) if is_plain else repr(error))
    state = DAMAGED if tracks.damage else DONE
    message = "; ".join([*tracks.damage[:3], *watcher.notes])
    figures |= {"corrections": watcher.edits} if watcher.edits else {}
    return replace(entry, state=state, message=message, content=content, figures=figures)


def _review(recordings: Recordings, tracks: Tracks) -> tuple[dict[str, float], bytes | None]:
    """Figures on everybody, and a picture from the chunk where they are most doubtful."""
    lost, unsure = anybody_in_doubt(tracks)
    window = np.ones(min(int(2 * tracks.timeline.rate) + 1, len(lost)))
    worst = float(tracks.time[np.convolve(lost | unsure, window, "same").argmax()])
    figures = {
        "frames": len(tracks.frame),
        "seconds": round(float(tracks.time[-1] - tracks.time[0]) + 1 / tracks.timeline.rate, 2),
        "people": len(np.unique(tracks.row_person[tracks.row_is_seen])),
        "lost": round(float(lost.mean()), 4),
        "doubtful": round(float((lost | unsure).mean()), 4),
        "worst_at": round(worst, 2),
    }
    for frame in recordings[0].all_frames(Span(worst, worst + 1e-3)):
        if frame.image is not None and frame.time >= tracks.time[0] - 1e-5:
            index = int(np.searchsorted(tracks.time, frame.time - 1e-5))
            canvas = draw_tracks(tracks, frame.image, index)
            zoom = _THUMBNAIL_HEIGHT / len(canvas)
            size = max(round(canvas.shape[1] * zoom), 1), _THUMBNAIL_HEIGHT
            small = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
            return figures, picture_bytes(small, ".jpg", quality=80)
    return figures, None
