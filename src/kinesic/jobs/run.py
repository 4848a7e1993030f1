"""One job from its input to its files, going on from where an earlier try stopped."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.io.atomic import check_parent, remove_leftovers
from kinesic.jobs.job import Job, Recordings
from kinesic.jobs.journal import Journal
from kinesic.jobs.outputs import Output
from kinesic.jobs.stamps import digest_of, revision_of
from kinesic.results.corrections.find import Outcome
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Progress
from kinesic.tracking.stage import Spread


class Watcher:
    """Is told how a run goes, and may change its tracks before they are written."""

    def __init__(self, origin: str | None = None) -> None:
        self.origin = origin
        """The input's URL, if the job reads a local copy of it."""

    def progress(self, name: str) -> AbstractContextManager[Progress | None]:
        return nullcontext()

    def resumed(self) -> None: ...

    def tracked(self, tracks: Tracks) -> Tracks:
        """Tracks name their true source, and not a local copy of it."""
        return tracks.with_metadata(source=self.origin or tracks.metadata.source)

    def corrected(self, outcome: Outcome[Tracks]) -> None: ...


def _cluster(address: str, job: Job, recordings: Recordings, origin: str | None) -> Spread:
    with needs_extra("ray"):
        from kinesic.jobs.cluster import Cluster
    return Cluster(address, job, recordings, origin)


def run(
    job: Job,
    recordings: Recordings,
    outputs: Sequence[Output],
    overwrite: bool,
    watcher: Watcher,
    ray: str | None = None,
) -> Tracks:
    """`ray` is the address of a cluster to spread every stage over."""
    spread = _cluster(ray, job, recordings, watcher.origin) if ray else None
    outputs = sorted(dict.fromkeys(outputs), key=lambda output: output.reads_recording)
    inputs, first = job.input_files(recordings), outputs[0].path
    key = digest_of([job.settings(), [str(p.absolute()) for p in job.source], revision_of(inputs)])
    corrections = job.corrections()
    check_parent(first)
    with Journal(first, key) as journal:
        missing = [output for output in outputs if not _is_written(journal, output)]
        for output in missing:
            output.check(job, recordings, overwrite, inputs)
            if journal.resumed:
                remove_leftovers(output.path)
        if journal.resumed:
            watcher.resumed()
        with _unchanged(job), watcher.progress("Tracking") as progress:
            tracks = job.with_options(store=journal, spread=spread).track(recordings, progress)
        journal.keep()
        outcome = corrections.apply(watcher.tracked(tracks))
        watcher.corrected(outcome)
        tracks = outcome.tracks
        for output in missing:
            with (
                watcher.progress("Drawing") if output.reads_recording else nullcontext() as progress
            ):
                output.write(job, recordings, tracks, overwrite, progress)
            journal.put(str(output), ({"stamp": revision_of([output.path])}, {}))
    return tracks


@contextmanager
def _unchanged(job: Job) -> Iterator[None]:
    before = revision_of(job.source) if all(path.is_file() for path in job.source) else None
    try:
        yield
    except KinesicError:
        # A file that is out of reach for a while raises an OSError here, which keeps the work.
        for path in job.source if before else ():
            path.open("rb").close()
        raise
    if before and before != revision_of(job.source):
        raise KinesicError(f"{job.source[0]} changed while it was being read")


def _is_written(journal: Journal, output: Output) -> bool:
    noted = journal.get(str(output))
    return noted is not None and noted[0]["stamp"] == revision_of([output.path])
