"""The record of a batch: what became of each file, and by which settings."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kinesic.core.errors import KinesicError
from kinesic.core.version import check_version
from kinesic.jobs import storage

VERSION = 1
WAITING, DONE, DAMAGED, FAILED = "waiting", "done", "damaged", "failed"
_LEAST_SECONDS_APART = 2.0


@dataclass
class Entry:
    file: str
    output: str
    settings: dict[str, Any]
    state: str = WAITING
    message: str = ""
    stamp: str = ""
    content: str = ""
    """Of the input: see `stamps`."""
    figures: dict[str, float] = field(default_factory=dict)
    thumbnail: str = ""


class Manifest:
    def __init__(self, path: Path) -> None:
        self.path, self._due = path, 0.0
        self.entries: dict[str, Entry] = {}
        with storage.remote_errors(path):
            text = path.read_bytes() if path.exists() else None
        if text is not None:
            try:
                stored = json.loads(text)
                check_version(stored["version"], VERSION, path)
                self.entries = {fields["file"]: Entry(**fields) for fields in stored["files"]}
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                raise KinesicError(f"{path} is not kinesic's manifest: move it away") from error

    def save(self) -> None:
        began = time.monotonic()
        lines = ",\n".join(json.dumps(asdict(entry)) for entry in self.entries.values())
        storage.write_bytes(
            self.path, f'{{"version": {VERSION}, "files": [\n{lines}\n]}}\n'.encode()
        )
        now = time.monotonic()
        self._due = now + max(_LEAST_SECONDS_APART, 50 * (now - began))

    def save_when_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()
