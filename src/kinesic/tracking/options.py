"""The settings that bodies and heads share."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field, fields
from typing import Any

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Span
from kinesic.tracking.region import Region, region_from
from kinesic.tracking.stage import Spread, Store

Progress = Callable[[int, int], None]
"""Called with the frames done and the frames in all, from any thread."""

_MOST_DEFAULT_THREADS = 8


@dataclass(frozen=True, kw_only=True)
class Options:
    start: float | None = None
    end: float | None = None
    people: str = "main"
    person: int | None = None
    region: Region | None = None
    stills: bool = False
    raw: bool = False
    threads: int | None = field(default=None, repr=False, compare=False)
    store: Store | None = field(default=None, repr=False, compare=False)
    spread: Spread | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not 0 <= self.span.start < self.span.end:
            raise KinesicError("--start must be 0 or more, and before --end")
        if self.people not in ("main", "all"):
            raise KinesicError(f"--people takes main or all, not {self.people!r}")
        if self.person is not None and self.person < 0:
            raise KinesicError("--person must be 0 or more")
        if self.threads is not None and self.threads < 1:
            raise KinesicError("--threads must be 1 or more")

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> "Options":
        """From a command's or a function's `locals()`, whose parameters have our fields' names."""
        given = {item.name: arguments[item.name] for item in fields(cls) if item.name in arguments}
        given["region"] = region_from(given["region"])
        return cls(**given)

    def settings(self) -> dict[str, Any]:
        """Those that change the result, as JSON values."""
        names = ("start", "end", "people", "person", "stills", "raw")
        settings = {name: getattr(self, name) for name in names}
        # Left out when unset, so that manifests from before this option still match.
        if self.region:
            settings["region"] = list(astuple(self.region))
        return settings

    @property
    def span(self) -> Span:
        return Span(self.start or 0.0, math.inf if self.end is None else self.end)

    @property
    def thread_count(self) -> int:
        return self.threads or min(available_cores(), _MOST_DEFAULT_THREADS)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
