"""One job from its input to its files, going on from where an earlier try stopped."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.io.atomic import check_output, hidden_beside, remove_leftovers
from kinesic.jobs.job import Job, Recordings
from kinesic.jobs.journal import Journal
from kinesic.jobs.outputs import Output
from kinesic.jobs.stamps import digest_of, stamp_of
from kinesic.results.base import Tracks
from kinesic.tracking.options import Progress


class Watcher:
    """Is told how a run goes, and may change its tracks before they are written."""

    def __init__(self, origin: str | None = None) -> None:
        self.origin = origin

    def stage(self, name: str) -> AbstractContextManager[Progress | None]:
        return nullcontext()

    def resumed(self) -> None: ...

    def tracked(self, tracks: Tracks) -> Tracks:
        """Tracks name their true source, and not a local copy of it."""
        return replace(
            tracks, about=replace(tracks.about, source=self.origin or tracks.about.source)
        )


Helper = Callable[[Job, Recordings, Journal, Progress | None], None]
"""Puts chunks into the journal that were worked out elsewhere."""


def cluster_helper(address: str | None, origin: str | None = None) -> Helper | None:
    """`origin` is the input's URL, if the job reads a local copy of it."""
    if not address:
        return None
    with needs_extra("ray"):
        from kinesic.jobs.cluster import Cluster
    return Cluster(address, origin)


def run(
    job: Job,
    recordings: Recordings,
    outputs: Sequence[Output],
    overwrite: bool,
    watcher: Watcher,
    helper: Helper | None = None,
) -> Tracks:
    outputs = sorted(dict.fromkeys(outputs), key=lambda output: output.reads_recording)
    inputs, first = job.input_files(recordings), outputs[0].path
    key = digest_of([job.settings(), [str(p.absolute()) for p in job.source], stamp_of(inputs)])
    check_output(hidden_beside(first, ".work"), overwrite=True)
    with Journal(first, key) as journal:
        missing = [output for output in outputs if not _is_written(journal, output)]
        for output in missing:
            output.check(job, recordings, overwrite, inputs)
            if journal.resumed:
                remove_leftovers(output.path)
        if journal.resumed:
            watcher.resumed()
        before = stamp_of(job.source) if all(path.is_file() for path in job.source) else None
        with watcher.stage("Tracking") as progress:
            if helper:
                helper(job, recordings, journal, progress)
            tracks = job.track(recordings, progress, journal)
        if before not in (None, stamp_of(job.source)):
            raise KinesicError(f"{job.source[0]} changed while it was being read")
        tracks = watcher.tracked(tracks)
        for output in missing:
            with watcher.stage("Drawing") if output.reads_recording else nullcontext() as progress:
                output.write(job, recordings, tracks, overwrite, progress)
            journal.put(str(output), ({"stamp": stamp_of([output.path])}, {}))
    return tracks


def _is_written(journal: Journal, output: Output) -> bool:
    noted = journal.get(str(output))
    return noted is not None and noted[0]["stamp"] == stamp_of([output.path])
