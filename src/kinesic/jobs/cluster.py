"""Spreading a job's chunks over a Ray cluster. It is only ever joined, never started."""

import logging
import os
import re
import socket
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import numpy as np
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Recording
from kinesic.io.archive import Packed
from kinesic.jobs import storage
from kinesic.jobs.job import Job, Recordings
from kinesic.jobs.stamps import digest_of
from kinesic.tracking.options import Progress
from kinesic.tracking.stage import Stage, Store

_MOST_CHUNKS_A_TASK = 16
_RETRIES = 5


@dataclass(frozen=True)
class _Order:
    """What every task of one stage needs. The models travel inside the stage."""

    job: Job
    stage: Stage
    origin: str | None
    identity: str
    token: str
    """Names this order's open recording and its local copy on each node."""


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
    """Spreads the stages of one job. `origin` is the input's URL, if the job reads a copy of it."""

    def __init__(self, address: str, job: Job, recordings: Recordings, origin: str | None) -> None:
        check_address(address)
        if len(recordings) > 1:
            raise KinesicError("--ray takes one sensor at a time")
        self.job, self.origin = job.portable(), origin
        if not ray.is_initialized():
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
            except Exception as error:
                reason = str(error).partition("\n")[0]
                raise OSError(f"cannot join the Ray cluster at {address}: {reason}") from error

    def __call__(
        self, stage: Stage, recording: Recording[Any], store: Store, progress: Progress | None
    ) -> None:
        chunks = stage.prepare(recording).work_chunks(self.job.options.span)
        todo = [chunk for chunk in chunks if store.get(stage.key(recording, chunk)) is None]
        cores = int(ray.cluster_resources().get("CPU", 1))
        size = int(np.clip(len(todo) // (4 * cores), 1, _MOST_CHUNKS_A_TASK))
        token, identity = os.urandom(8).hex(), _identity(self.job, recording)
        shared = ray.put(_Order(self.job, stage, self.origin, identity, token))
        groups = (todo[at : at + size] for at in range(0, len(todo), size))
        tasks = {_run_chunks.remote(shared, group): group for group in groups}
        total, left, nodes = sum(map(len, chunks)), sum(map(len, todo)), set()
        try:
            while tasks:
                (task,), _ = ray.wait(list(tasks))
                node, results = _result_of(task)
                nodes.add(node)
                for chunk, result in zip(tasks.pop(task), results, strict=True):
                    store.put(stage.key(recording, chunk), result)
                    left -= len(chunk)
                if progress:
                    progress(total - left, total)
        finally:
            for task in tasks:
                ray.cancel(task)
            if self.origin:
                _remove_copies(nodes, token)


def _identity(job: Job, recording: Recording[Any]) -> str:
    sizes = [file.stat().st_size for file in recording.input_files()]
    return digest_of([job.plain_settings(), sizes, recording.times.tolist()])


def _result_of(task: Any) -> tuple[str, list[Packed]]:
    try:
        return ray.get(task)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        kind = KinesicError if isinstance(cause, KinesicError) else OSError
        raise kind(f"on the cluster: {str(cause).strip().splitlines()[0]}") from error


_opened: dict[str, tuple[ExitStack, Recording[Any]]] = {}
"""In a worker: the recording that it last worked on, since opening one reads all its packets."""


@ray.remote(max_retries=_RETRIES)
def _run_chunks(order: _Order, chunks: list[range]) -> tuple[str, list[Packed]]:
    job = order.job
    if order.token not in _opened:
        while _opened:
            _opened.popitem()[1][0].close()
        if order.origin:
            source, folder = storage.location(order.origin), storage.scratch_dir(order.token)
            job = replace(job, source=(storage.fetch(source, folder, job.files_beside),))
        recording = (stack := ExitStack()).enter_context(job.open())[0]
        if _identity(job, recording) != order.identity:
            raise KinesicError("a node has another kinesic or input than this machine")
        _opened[order.token] = stack, order.stage.prepare(recording)
    _, recording = _opened[order.token]
    results = [order.stage.run_chunk(recording, chunk, job.options.span) for chunk in chunks]
    return ray.get_runtime_context().get_node_id(), results


@ray.remote(num_cpus=0, max_retries=0)
def _discard(token: str) -> None:
    storage.discard(storage.scratch_dir(token))


def _remove_copies(nodes: set[str], token: str) -> None:
    strategies = (NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes)
    for task in [
        _discard.options(scheduling_strategy=strategy).remote(token) for strategy in strategies
    ]:
        # A node that has died takes its copy with it.
        with suppress(ray.exceptions.RayError):
            ray.get(task, timeout=30)
