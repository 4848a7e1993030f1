"""A whole corpus: track what is not yet done, and keep a record."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.io.atomic import remove_leftovers
from kinesic.io.links import without_folders
from kinesic.jobs import storage
from kinesic.jobs.batch_task import FileTask, work
from kinesic.jobs.corpus import Item, find_items
from kinesic.jobs.job import Job
from kinesic.jobs.journal import Journal
from kinesic.jobs.manifest import DAMAGED, DONE, FAILED, WAITING, EarlierNames, Entry, Manifest
from kinesic.jobs.report import report_page
from kinesic.jobs.stamps import content_of, digest_of
from kinesic.jobs.workers import Lost, Workers
from kinesic.results.formats.choose import format_named
from kinesic.tracking.options import Progress, available_cores


@dataclass(frozen=True, kw_only=True)
class BatchJob:
    job: Job
    """For every file, with no source yet."""
    folder: Path
    format: str = "csv"
    overwrite: bool = False
    workers: int | None = None
    timeout: float = 300.0
    shard: tuple[int, int] | None = None
    ray: str | None = None

    def own_file(self, stem: str, suffix: str) -> Path:
        return self.folder / (
            stem + ("-{}-of-{}".format(*self.shard) if self.shard else "") + suffix
        )


@dataclass(frozen=True)
class BatchOutcome:
    entries: list[Entry]
    skipped: int


def run_batch(
    batch: BatchJob,
    given: Sequence[str],
    progress: Progress | None = None,
    on_entry: Callable[[Entry], None] = lambda _: None,
) -> BatchOutcome:
    job = batch.job
    if batch.ray:
        with needs_extra("ray"):
            from kinesic.jobs.cluster import check_address
        check_address(batch.ray)
    suffix = format_named(batch.format, job.channels).suffix
    earlier = EarlierNames(batch.folder, lambda source: storage.stamp(job.files_of(source)))
    items = find_items(given, job.kind, job.fps is not None, batch.folder, earlier)
    items = [item for item in items if batch.shard is None or item.is_in_shard(*batch.shard)]
    settings = job.settings() | {"format": batch.format.lower()}
    with ExitStack() as stack:
        if not storage.is_remote(batch.folder):
            batch.folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(Journal(batch.own_file("manifest", ".json"), ""))
            remove_leftovers(batch.own_file("manifest", ".json"))
        manifest = Manifest(batch.own_file("manifest", ".json"))
        report = batch.own_file("report", ".html")
        if not manifest.entries:
            storage.check_target(report, batch.overwrite, Path())
        taken = {e.output.casefold(): e.file for e in manifest.entries.values()}
        plans = [_plan(batch, item, suffix, settings, manifest, taken) for item in items]
        tasks = [plan for plan in plans if isinstance(plan, FileTask)]
        refused = [plan for plan in plans if isinstance(plan, Entry)]
        for entry in refused:
            on_entry(entry)
        # Saved first, so that after a kill the outputs that appeared since are known to be ours.
        manifest.save()
        try:
            _work_through(batch, tasks, manifest, progress, on_entry)
        finally:
            manifest.save()
        known = manifest.entries | {entry.file: entry for entry in refused}
        entries = [known[item.name] for item in items]
        storage.write_bytes(report, report_page(entries).encode(errors="replace"))
    return BatchOutcome(entries, len(items) - len(tasks) - len(refused))


def _plan(
    batch: BatchJob,
    item: Item,
    suffix: str,
    settings: dict,
    manifest: Manifest,
    taken: dict[str, str],
) -> FileTask | Entry | None:
    """A task, the entry of a file that is refused, or nothing for one that is finished."""
    earlier = manifest.entries.get(item.name)
    names = [
        f"{item.stem}{suffix}",
        f"{item.name}{suffix}",
        f"{item.name}-{digest_of(item.name)[:6]}{suffix}",
    ]
    if earlier and earlier.settings.get("format") == settings["format"]:
        names.insert(0, earlier.output)
    output = next(name for name in names if taken.get(name.casefold(), item.name) == item.name)
    taken[output.casefold()] = item.name
    thumbnail = f"thumbnails/{digest_of(item.name)}.jpg"
    entry = Entry(item.name, output, settings, thumbnail=thumbnail, folder=item.folder)
    try:
        inputs = batch.job.files_of(item.source)
        entry.stamp = storage.stamp(inputs)
        with storage.remote_errors(batch.folder):
            exists = (batch.folder / output).exists()
    except (KinesicError, OSError) as error:
        return replace(entry, state=FAILED, message=without_folders(str(error), [item.source]))
    is_ours = False
    if exists and earlier and (earlier.output, earlier.settings) == (output, settings):
        is_ours = earlier.state == WAITING and earlier.stamp == entry.stamp
        if earlier.state in (DONE, DAMAGED) and _is_unchanged(earlier, entry, inputs):
            earlier.stamp, earlier.folder = entry.stamp, entry.folder
            return None
    if exists and not (is_ours or batch.overwrite):
        why = f"{output} exists, from other settings, input or corrections: pass --overwrite"
        entry = replace(entry, state=FAILED, message=why)
        # The record of how that output was made stays true.
        manifest.entries.setdefault(item.name, entry)
        return entry
    manifest.entries[item.name] = entry
    job = replace(batch.job, source=(item.source,))
    return FileTask(job, batch.folder, entry, batch.format, exists, batch.ray)


def _is_unchanged(earlier: Entry, entry: Entry, inputs: list[Path]) -> bool:
    if earlier.stamp == entry.stamp:
        return True
    return not storage.is_remote(inputs[0]) and earlier.content == content_of(inputs)


def _work_through(
    batch: BatchJob,
    tasks: list[FileTask],
    manifest: Manifest,
    progress: Progress | None,
    on_entry: Callable[[Entry], None],
) -> None:
    cores = batch.job.options.threads or available_cores()
    count = max(min(batch.workers or cores, len(tasks)), 1)
    threads = max(cores // count, 1)
    tasks = [replace(task, job=task.job.with_options(threads=threads)) for task in tasks]
    finished = 0

    def on_wait(running: float) -> None:
        if progress:
            progress(round(finished + running, 1), len(tasks))  # type: ignore[arg-type]
        manifest.save_when_due()

    for task, result in Workers(work, count, batch.timeout).run(tasks, on_wait):
        if isinstance(result, Lost):
            result = replace(task.entry, state=FAILED, message=result.why)
        # The report is made to be passed on.
        result.message = without_folders(result.message, [*task.job.source, task.target])
        manifest.entries[result.file] = result
        finished += 1
        on_entry(result)
