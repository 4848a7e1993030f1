"""The record of a batch: what became of each file, and by which settings."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from kinesic.core.errors import KinesicError
from kinesic.core.version import check_version
from kinesic.jobs import storage

VERSION = 2
"""Version 1 lacks `folder`. A manifest that has none is still written as such."""
WAITING, DONE, DAMAGED, FAILED = "waiting", "done", "damaged", "failed"
_FILE_NAMES = r"manifest(-\d+-of-\d+)?\.json"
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
    folder: str = ""
    """Of the input: see `corpus.Item`."""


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
        entries = self.entries.values()
        version = VERSION if any(entry.folder for entry in entries) else 1
        lines = ",\n".join(json.dumps(_fields_of(entry)) for entry in entries)
        storage.write_bytes(
            self.path, f'{{"version": {version}, "files": [\n{lines}\n]}}\n'.encode()
        )
        now = time.monotonic()
        self._due = now + max(_LEAST_SECONDS_APART, 50 * (now - began))

    def save_when_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()


def _fields_of(entry: Entry) -> dict[str, Any]:
    return {name: value for name, value in vars(entry).items() if value or name != "folder"}


class EarlierNames:
    """What the batches into an output folder, of any shard, have called their recordings."""

    def __init__(self, output: Path, stamp_of: Callable[[Path], str]) -> None:
        self._stamp_of = stamp_of
        self._by_file: dict[tuple[str, str], str] = {}
        self._by_folder: dict[str, PurePosixPath] = {}
        self._by_stamp: dict[str, str] = {}
        with storage.remote_errors(output):
            files = sorted(output.glob("manifest*.json"))
        for file in (file for file in files if re.fullmatch(_FILE_NAMES, file.name)):
            for entry in Manifest(file).entries.values():
                name = PurePosixPath(entry.file)
                if PureWindowsPath(entry.file).anchor:
                    continue  # From version 1 over two drives: it leads out of the output folder.
                if entry.folder:
                    self._by_file[entry.folder, name.name] = entry.file
                    self._by_folder.setdefault(entry.folder, name.parent)
                else:
                    self._by_stamp[entry.stamp] = entry.file

    def __call__(self, source: Path, folder: str) -> str | None:
        """A new recording joins those from its folder."""
        name = source.resolve().name if source.name in ("", "..") else source.name
        if known := self._by_file.get((folder, name)):
            return known
        with suppress(KinesicError, OSError):
            if self._by_stamp and (known := self._by_stamp.get(self._stamp_of(source))):
                return known
        return str(self._by_folder[folder] / name) if folder in self._by_folder else None
