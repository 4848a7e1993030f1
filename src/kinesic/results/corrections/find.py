"""Which files of corrections there are, and which of their edits belong to some tracks."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from kinesic.core.errors import KinesicError
from kinesic.io.sources import footage_fingerprint, recordings_named_like
from kinesic.results.corrections.apply import Corrected, corrected
from kinesic.results.corrections.edit import DELETE, Edit, points_by_name
from kinesic.results.corrections.file import read_corrections
from kinesic.results.corrections.locate import has_other_times
from kinesic.results.corrections.rows import TracksT

SUFFIX = ".corrections.json"
SAVED_WITHOUT = "these tracks were saved without somebody who is no longer deleted: track again"


def usual_file(path: Path) -> Path:
    """For a recording or its tracks."""
    path = path.absolute()
    return path.with_name((path.name if path.is_dir() else path.stem) + SUFFIX)


def files_beside(*paths: Path | None) -> list[Path]:
    files = (
        file
        for path in (path.absolute() for path in paths if path and path.absolute().name)
        for file in (usual_file(path), path.with_name(path.name + SUFFIX))
    )
    return list(dict.fromkeys(file for file in files if file.is_file()))


@dataclass(frozen=True)
class Outcome(Corrected[TracksT]):
    files: list[Path]
    """Those whose edits were applied."""
    notes: list[str]
    """A line for whatever was not."""
    edits: list[Edit]
    """All that were made on this recording, in their order, with the undone ones."""


@dataclass(frozen=True)
class Corrections:
    edits: dict[Path, list[Edit]] = field(default_factory=dict)
    recording: Path | None = None
    is_named: bool = False
    """The user chose the file, so it is a mistake if nothing in it belongs to the tracks."""

    @classmethod
    def read(cls, files: Iterable[Path], recording: Path | None) -> "Corrections":
        return cls({file: read_corrections(file).edits for file in files}, recording)

    @classmethod
    def named(cls, file: Path, recording: Path | None) -> "Corrections":
        return replace(cls.read([file], recording), is_named=True)

    def apply(self, tracks: TracksT) -> Outcome[TracksT]:
        if not (any(self.edits.values()) and points_by_name(tracks)):
            return Outcome(tracks, [], [], [], [], [])
        own, notes = self.own_edits(tracks.metadata.fingerprint)
        for file, edits in own.items():
            if any(has_other_times(tracks, edit) for edit in edits):
                # Unless an edit names its recording, one that is out of step casts doubt on it.
                own[file] = [e for e in edits if e.recording and not has_other_times(tracks, e)]
                left_out = [edit for edit in edits if edit not in own[file]]
                notes += _note(left_out, file, "made on a recording with other frame times")
        if self.is_named and notes and not any(own.values()):
            raise KinesicError(notes[0])
        # A file may be a copy of another. An edit that is undone in either is undone.
        copies = sorted((e for edits in own.values() for e in edits), key=lambda e: e.undone)
        merged = sorted({edit.id: edit for edit in copies}.values(), key=lambda edit: edit.made)
        result = corrected(tracks, merged)
        applied, astray = {done.edit for done in result.applied}, set(result.astray)
        for file, edits in own.items():
            left_out = [edit for edit in edits if edit in astray]
            notes += _note(left_out, file, "for a person or point that these tracks lack")
        record = tracks.metadata.corrections
        if any(edit.undone and edit.action == DELETE and record.get(edit.id) for edit in merged):
            notes.append(SAVED_WITHOUT)
        files = [file for file, edits in own.items() if applied.intersection(edits)]
        return Outcome(result.tracks, result.applied, result.astray, files, notes, merged)

    def own_edits(self, fingerprint: str = "") -> tuple[dict[Path, list[Edit]], list[str]]:
        """Those that may have been made on the recording, and notes on the others."""
        if not fingerprint and self.recording:
            fingerprint = footage_fingerprint(self.recording)
        stated = {edit.recording for edits in self.edits.values() for edit in edits} - {""}
        if not fingerprint and len(stated) > 1:
            files = ", ".join(map(str, self.edits))
            raise KinesicError(f"the edits in {files} are of several recordings: pass --recording")
        own, notes = {}, []
        for file, edits in self.edits.items():
            others = {e for e in edits if fingerprint and e.recording not in ("", fingerprint)}
            notes += _note(others, file, "made on another recording")
            unsigned = {edit for edit in edits if not edit.recording}
            if unsigned and (name := self._unshared_name(file)):
                why = f"several recordings have its name; if they are this one's, call it {name}"
                notes += _note(unsigned, file, why)
                others |= unsigned
            own[file] = [edit for edit in edits if edit not in others]
        return own, notes

    def _unshared_name(self, file: Path) -> str | None:
        """A name that only our recording has, if the file's could stand for another one too."""
        if self.is_named or not self.recording or file != usual_file(self.recording):
            return None
        if self.recording.is_dir() or len(recordings_named_like(self.recording, folders=False)) < 2:
            return None
        return self.recording.name + SUFFIX


def _note(edits: Iterable[Edit], file: Path, why: str) -> list[str]:
    count = sum(not edit.undone for edit in edits)
    return [f"{count:,} of the edits in {file} cannot be applied: {why}"] if count else []
