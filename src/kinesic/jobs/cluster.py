"""Spreading a job's chunks over a Ray cluster. It is only ever joined, never started."""

import logging
import os
import re
import socket
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import numpy as np
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from kinesic.core.errors import KinesicError
from kinesic.io.archive import Packed
from kinesic.jobs import storage
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.job import Job, Recordings
from kinesic.jobs.journal import Journal
from kinesic.jobs.stamps import digest_of
from kinesic.tracking.chunks import SIGHT, is_stills, work_name, work_on
from kinesic.tracking.options import Progress
from kinesic.tracking.sight import sight

_MOST_CHUNKS_A_TASK = 16
_RETRIES = 5


def check_address(address: str) -> None:
    """Ray itself would start a cluster for some words, and wait for minutes at a dead address."""
    if address == "auto":
        return
    if not (match := re.fullmatch(r"\[?([^/\s]+?)\]?:(\d{1,5})", address)):
        raise KinesicError(f"--ray takes auto or a running cluster's HOST:PORT, not {address!r}")
    try:
        socket.create_connection((match[1], int(match[2])), timeout=10).close()
    except (OSError, OverflowError, UnicodeError) as error:
        raise OSError(f"no Ray cluster answers at {address}: {error}") from error


class Cluster:
    def __init__(self, address: str, origin: str | None) -> None:
        check_address(address)
        self.origin = origin
        if not ray.is_initialized():
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
            except Exception as error:
                reason = str(error).partition("\n")[0]
                raise OSError(f"cannot join the Ray cluster at {address}: {reason}") from error

    def __call__(
        self, job: Job, recordings: Recordings, journal: Journal, progress: Progress | None
    ) -> None:
        if len(recordings) > 1:
            raise KinesicError("--ray takes one sensor at a time")
        recording, span = recordings[0], job.options.span
        chunks = recording.chunks(span)
        todo = [c for c in chunks if journal.get(work_name(SIGHT, recording, c)) is None]
        cores = int(ray.cluster_resources().get("CPU", 1))
        size = int(np.clip(len(todo) // (4 * cores), 1, _MOST_CHUNKS_A_TASK))
        copies = os.urandom(8).hex()
        shared = ray.put((_portable(job), self.origin, copies, _identity(job, recording)))
        groups = (todo[at : at + size] for at in range(0, len(todo), size))
        tasks = {_sight.remote(shared, group): group for group in groups}
        total, left, nodes = sum(map(len, chunks)), sum(map(len, todo)), set()
        try:
            while tasks:
                (task,), _ = ray.wait(list(tasks))
                node, results = _result_of(task)
                nodes.add(node)
                for chunk, result in zip(tasks.pop(task), results, strict=True):
                    journal.put(work_name(SIGHT, recording, chunk), result)
                    left -= len(chunk)
                if progress:
                    progress(total - left, total)
        finally:
            for task in tasks:
                ray.cancel(task)
            if self.origin:
                _remove_copies(nodes, copies)


def _portable(job: Job) -> Job:
    """Workers start in another folder."""

    def anchored(value: Any) -> Any:
        is_file = isinstance(value, str | os.PathLike) and os.path.isfile(value)
        return Path(value).absolute() if is_file else value

    source = tuple(path.absolute() for path in job.source)
    job = replace(job, source=source, model=anchored(job.model), finder=anchored(job.finder))
    if isinstance(job, HeadJob):
        given = job.intrinsics if isinstance(job.intrinsics, list) else [job.intrinsics]
        job = replace(
            job, intrinsics=list(map(anchored, given)), extrinsics=anchored(job.extrinsics)
        )
    return job


def _identity(job: Job, recording: Any) -> str:
    sizes = [file.stat().st_size for file in recording.input_files()]
    return digest_of([job.settings(), sizes, recording.times.tolist()])


def _result_of(task: Any) -> tuple[str, list[Packed]]:
    try:
        return ray.get(task)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        kind = KinesicError if isinstance(cause, KinesicError) else OSError
        raise kind(f"on the cluster: {str(cause).strip().splitlines()[0]}") from error


_opened: dict[str, tuple[ExitStack, Job, Any]] = {}
"""In a worker: the recording that it last worked on, since opening one reads all its packets."""


@ray.remote(max_retries=_RETRIES)
def _sight(
    shared: tuple[Job, str | None, str, str], chunks: list[range]
) -> tuple[str, list[Packed]]:
    job, origin, copies, identity = shared
    if copies not in _opened:
        while _opened:
            _opened.popitem()[1][0].close()
        if origin:
            copy = storage.fetch(
                storage.location(origin), storage.workshop(copies), job.kind == "head"
            )
            job = replace(job, source=(copy,))
        recording = (stack := ExitStack()).enter_context(job.open())[0]
        if _identity(job, recording) != identity:
            raise KinesicError("a node has another kinesic, model or input than this machine")
        _opened[copies] = stack, job, job.as_sighted(recording)
    _, job, recording = _opened[copies]
    work = partial(sight, job.estimator(), is_stills(recording, job.options))
    results = [work_on(recording, chunk, job.options.span, work) for chunk in chunks]
    return ray.get_runtime_context().get_node_id(), results


@ray.remote(num_cpus=0, max_retries=0)
def _discard(copies: str) -> None:
    storage.discard(storage.workshop(copies))


def _remove_copies(nodes: set[str], copies: str) -> None:
    places = (NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes)
    for task in [_discard.options(scheduling_strategy=place).remote(copies) for place in places]:
        # A node that has died takes its copy with it.
        with suppress(ray.exceptions.RayError):
            ray.get(task, timeout=30)
