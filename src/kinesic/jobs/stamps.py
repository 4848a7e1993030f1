"""Noticing that an input has changed."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kinesic.io.fingerprint import fingerprint_of


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def files_under(paths: Iterable[Path]) -> list[Path]:
    held = (sorted(path.glob("[!.]*")) if path.is_dir() else [path] for path in paths)
    return [file for files in held for file in files if file.is_file()]


def stamp_of(paths: Iterable[Path]) -> str:
    """Quick, and changed by any write. But also by a copy or a chmod, unlike `content_of`."""
    stats = ((file.name, file.stat()) for file in files_under(paths))
    return digest_of([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats])


def revision_of(paths: Iterable[Path]) -> str:
    """Changed by a write, but not by new rights, owners, links or attributes."""
    files = files_under(paths)
    stats = ((file.name, file.stat()) for file in files)
    written = [(name, s.st_size, s.st_mtime_ns) for name, s in stats]
    return digest_of([written, fingerprint_of(files)])


def content_of(paths: Iterable[Path]) -> str:
    digests = []
    for path in files_under(paths):
        with open(path, "rb") as file:
            digests.append((path.name, hashlib.file_digest(file, "sha256").hexdigest()))
    return digest_of(digests)
