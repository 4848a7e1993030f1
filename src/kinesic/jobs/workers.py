"""Processes that take one task at a time, so that a crash or a hang costs only that task."""

import ctypes
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

TaskT = TypeVar("TaskT")
Heartbeat = Callable[[float], None]
"""Says that the task is alive, and how much of it is done."""

_CONTEXT = multiprocessing.get_context("spawn")


@dataclass(frozen=True)
class Lost:
    why: str


class _Pulse(ctypes.Structure):
    """A worker's last heartbeat, in shared memory."""

    _fields_ = (("time", ctypes.c_double), ("share_done", ctypes.c_double))


class _Worker:
    def __init__(self, work: Callable[[Any, Heartbeat], Any]) -> None:
        self.pipe, other_end = _CONTEXT.Pipe()
        self.pulse = _CONTEXT.RawValue(_Pulse)
        self.process = _CONTEXT.Process(target=_serve, args=(work, other_end, self.pulse))
        self.process.start()
        other_end.close()
        self.task: Any = None

    def give(self, task: Any) -> None:
        self.task, self.pulse.time, self.pulse.share_done = task, time.monotonic(), 0.0
        self.pipe.send(task)

    def stop(self) -> None:
        self.pipe.close()
        self.process.join(5 if self.task is None else 0)
        self.process.kill()
        self.process.join()


def _serve(work: Callable[[Any, Heartbeat], Any], pipe: Any, pulse: Any) -> None:
    def heartbeat(share: float) -> None:
        pulse.time, pulse.share_done = time.monotonic(), share

    def die_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()
    while True:
        try:
            task = pipe.recv()
        except EOFError:
            return
        pipe.send(work(task, heartbeat))


class Workers(Generic[TaskT]):
    def __init__(self, work: Callable[[TaskT, Heartbeat], Any], count: int, timeout: float) -> None:
        self.work, self.count, self.timeout = work, count, timeout

    def run(
        self, tasks: Iterable[TaskT], on_wait: Callable[[float], None]
    ) -> Iterator[tuple[TaskT, Any]]:
        """Each task with its result, or `Lost`. `on_wait` gets the shares done of those running."""
        waiting, busy = list(tasks)[::-1], list[_Worker]()
        try:
            while waiting or busy:
                while waiting and len(busy) < self.count:
                    busy.append(_Worker(self.work))
                    busy[-1].give(waiting.pop())
                ready = wait([worker.pipe for worker in busy], timeout=0.2)
                on_wait(sum(worker.pulse.share_done for worker in busy))
                for worker in list(busy):
                    if (result := self._outcome(worker, worker.pipe in ready)) is None:
                        continue
                    task = worker.task
                    if waiting and not isinstance(result, Lost):
                        worker.give(waiting.pop())
                    else:
                        worker.task = task if isinstance(result, Lost) else None
                        worker.stop()
                        busy.remove(worker)
                    yield task, result
        finally:
            for worker in busy:
                worker.stop()

    def _outcome(self, worker: _Worker, is_ready: bool) -> Any:
        if is_ready:
            try:
                return worker.pipe.recv()
            except (EOFError, OSError):
                worker.process.join(5)
                return Lost(f"it crashed its worker (exit code {worker.process.exitcode})")
        if time.monotonic() - worker.pulse.time > self.timeout:
            return Lost(f"it made no progress for {self.timeout:g} s")
        return None
