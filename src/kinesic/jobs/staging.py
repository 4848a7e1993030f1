"""Running a job whose input or outputs may lie on S3."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from kinesic.core.errors import KinesicError
from kinesic.jobs import storage
from kinesic.jobs.job import Job
from kinesic.jobs.outputs import Output


class Staged(NamedTuple):
    job: Job
    outputs: list[Output]
    origin: str | None = None
    """The input's URL, if the job reads a copy."""


@contextmanager
def staged(job: Job, outputs: Sequence[Output], overwrite: bool) -> Iterator[Staged]:
    """Local stand-ins, whose outputs are uploaded at the end. They outlive a run that is killed."""
    remote = [output.path for output in outputs if storage.is_remote(output.path)]
    if not remote and not any(map(storage.is_remote, job.source)):
        yield Staged(job, list(outputs))
        return
    for target in remote:
        storage.check_target(target, overwrite, job.source[0])
    folder = storage.scratch_dir(*job.source, *(output.path for output in outputs))
    stand_in = {target: folder / f"{at}-{target.name}" for at, target in enumerate(remote)}
    for file in stand_in.values():
        file.unlink(missing_ok=True)
    try:
        source = tuple(
            storage.fetch(path, folder, job.files_beside) if storage.is_remote(path) else path
            for path in job.source
        )
        origin = str(job.source[0]) if storage.is_remote(job.source[0]) else None
        local = [output._replace(path=stand_in.get(output.path, output.path)) for output in outputs]
        yield Staged(replace(job, source=source), local, origin)
        for target, file in stand_in.items():
            storage.publish(file, target)
    except KinesicError:
        storage.discard(folder)
        raise
    storage.discard(folder)
