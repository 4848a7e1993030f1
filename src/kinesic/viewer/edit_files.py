"""Where the viewer reads and saves corrections."""

import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kinesic.io.sources import footage_fingerprint
from kinesic.results.corrections.edit import Edit
from kinesic.results.corrections.file import CorrectionsFile, read_corrections, write_corrections
from kinesic.results.corrections.find import Corrections, usual_file
from kinesic.results.find_recording import corrections_files, find_recording
from kinesic.results.metadata import Metadata


class EditFiles:
    """Files are read anew for every change, as another viewer may have added to them."""

    def __init__(
        self, source: Path, metadata: Metadata, recording: Path | None, named: Path | None
    ) -> None:
        """`source` is the saved tracks, or the recording itself."""
        self._source, self._metadata, self._recording = source, metadata, recording
        self._named = named
        self.target = named or usual_file(recording or source)

    def read(self) -> Corrections:
        return Corrections.read(self._files(), self._recording)

    def stamp(self) -> list[tuple[int, int, int]]:
        """Changes whenever one of the files does."""
        return [(s.st_ino, s.st_mtime_ns, s.st_size) for s in map(Path.stat, self._files())]

    def add(self, edit: Edit, known: list[Edit]) -> None:
        """It comes after the `known` edits, which may be in other files."""
        edits, link = _content(self.target)
        edit = replace(edit, recording=self._fingerprint, made=_after([*edits, *known]))
        write_corrections(self.target, [*edits, edit], link)
        self._link_recording()

    def set_undone(self, edit: Edit, undone: bool, known: list[Edit]) -> None:
        changes: Any = {"undone": undone, "undone_at": _after(known) if undone else 0.0}
        for file in self._files():
            edits, link = read_corrections(file)
            if any(own.id == edit.id for own in edits):
                edits = [replace(own, **changes) if own.id == edit.id else own for own in edits]
                write_corrections(file, edits, link)
        self._link_recording()

    def _files(self) -> list[Path]:
        if self._named:
            return list(filter(Path.exists, [self._named]))
        return corrections_files(self._source, self._metadata, self._recording)

    @cached_property
    def _fingerprint(self) -> str:
        if self._metadata.fingerprint or not self._recording:
            return self._metadata.fingerprint
        return footage_fingerprint(self._recording)

    def _link_recording(self) -> None:
        """Leave a note beside the tracks, if a command given only those would miss the target."""
        if self._named or self._recording in (None, self._source) or not self.target.exists():
            return
        # Only our own archives name a model, and their recording. Others were told it just now.
        stored = self._metadata if self._metadata.model else Metadata(str(self._source), (0, 0), "")
        seen = corrections_files(self._source, stored, find_recording(self._source, stored))
        if not any(map(self.target.samefile, seen)):
            beside = usual_file(self._source)
            write_corrections(beside, _content(beside).edits, self._recording)


def _after(edits: list[Edit]) -> float:
    """Now, or later if the clock has gone back since one of these was made or undone."""
    return round(max([time.time(), *(max(e.made, e.undone_at) + 0.001 for e in edits)]), 3)


def _content(file: Path) -> CorrectionsFile:
    return read_corrections(file) if file.exists() else CorrectionsFile([])
