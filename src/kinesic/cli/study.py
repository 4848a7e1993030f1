"""One input or a whole study, for the commands that take either."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import typer

from kinesic.analysis.conditions import Conditions
from kinesic.annotations.read_elan import video_stems
from kinesic.cli.inputs import Input
from kinesic.cli.terminal import BAD_INPUT, DAMAGED, say
from kinesic.core.errors import KinesicError
from kinesic.io.growing_table import beside
from kinesic.io.pairing import paired
from kinesic.io.sources import VIDEO_SUFFIXES, existing_paths
from kinesic.io.table import Column
from kinesic.jobs.study_files import Member, StudyFiles, annotation_files
from kinesic.parts.choice import part_names

_MOST_NAMED = 5


class Study:
    """With one input, its errors end the command. In a study, a bad file fails alone."""

    def __init__(
        self,
        arguments: Mapping[str, Any],
        outputs: Iterable[Path | None] = (),
        parts: Iterable[str] = (),
        is_whole: bool = False,
        tracks_heads: bool = False,
    ) -> None:
        """Find the inputs.

        Args:
            arguments: A command's `locals()`, with `sources` and any of the shared options.
            outputs: Files and folders that are not to be taken for inputs.
            parts: Those to track in a recording, unless they are switched off.
            is_whole: Whether to treat even one input as a study.
            tracks_heads: Whether to track only the heads in a recording.
        """
        self._arguments, self._tracks_heads = arguments, tracks_heads
        self._parts, self._added_parts = part_names(arguments, parts), part_names(arguments)
        sources, sheet = arguments["sources"], arguments.get("conditions")
        left_out = [path for path in (*outputs, sheet) if path]
        self._files = StudyFiles(arguments.get("fps") is not None, left_out)
        self._is_one = len(sources) == 1 and self._files.is_one_input(sources[0])
        self.is_whole = is_whole or sheet is not None or not self._is_one
        if self._is_one:
            self.members = [Member(existing_paths(sources)[0].resolve().stem, sources[0])]
        else:
            self.members = self._found(sources)
        self.stem = self.members[0].name if self._is_one else _stem_of(sources)
        """For the names of its outputs."""
        named = [
            arguments.get(name) for name in ("recording", "corrections", "thresholds", "zones")
        ]
        self.files = [path for path in (*named, sheet) if path]
        """All that is read, and so must not be replaced."""
        self.files += [path for m in self.members for path in (m.source, m.recording) if path]
        self._conditions = self._read_conditions(sheet) if sheet else None
        self._last: Input | None = None
        self._states = {"done": 0, "damaged": 0, "failed": 0}

    def _found(self, sources: Sequence[Path]) -> list[Member]:
        for flag in ("recording", "corrections"):
            if self._arguments.get(flag):
                raise KinesicError(f"--{flag} is for one input: a study's are paired by name")
        for source in sources:
            self._files.add(source)
        if not (members := self._files.members()):
            where = ", ".join(map(str, sources))
            raise KinesicError(f"there are no recordings or tracks in {where}")
        _mention("Left out, since they hold no tracks", self._files.other_tables)
        return members

    def _read_conditions(self, sheet: Path) -> Conditions:
        names = [member.name for member in self.members]
        conditions = Conditions(existing_paths(sheet)[0], names)
        _mention(f"No row in {sheet}", [name for name in names if not conditions.has(name)])
        _mention(f"Spelt in several ways in {sheet}", list(conditions.look_alikes()))
        if not self._is_one:
            _mention(f"In {sheet}, but not found", conditions.unused)
        return conditions

    def annotations(
        self, given: Sequence[Path], suffixes: Sequence[str] = (".eaf", ".textgrid")
    ) -> dict[Member, list[Path]]:
        """Each recording's files: among those `given`, or else among those that lie with it."""
        if self._is_one and len(given) == 1 and not (given[0].is_dir() or "*" in str(given[0])):
            self.files += existing_paths(given)
            return {self.members[0]: list(given)}
        if given:
            # A shell gives the option only the first match of a glob, and the rest as inputs.
            pool = annotation_files(given) + [
                p for p in self._files.annotations if p in self._arguments["sources"]
            ]
        else:
            folders = {member.source.parent for member in self.members}
            pool = self._files.annotations + [
                path for at in folders for path in sorted(at.iterdir())
            ]
        pool = list({p.resolve(): p for p in pool if p.suffix.lower() in suffixes}.values())
        owners = {member.recording or member.source: member for member in self.members}
        found = paired(pool, owners)
        taken = {file for files in found.values() for file in files}
        free = [file for file in pool if file not in taken]
        found |= paired(free, [owner for owner in owners if owner not in found], _linked_stems)
        taken = {file for files in found.values() for file in files}
        if given and not self._is_one:
            _mention("No recording is named like", [file for file in pool if file not in taken])
        self.files += taken
        return {owners[owner]: sorted(files, key=_elan_first) for owner, files in found.items()}

    def each(self, work: Callable[[Member, Input], None]) -> None:
        """Raises a KinesicError if nothing could be done."""
        for member in self.members:
            if not self.is_whole:
                work(member, given := self._input(member))
                self._last = given
                return
            try:
                work(member, given := self._input(member))
            except Exception as error:
                is_plain = isinstance(error, KinesicError | OSError)
                say(f"kinesic: {member.name}: failed: {error if is_plain else repr(error)}")
                self._states["failed"] += 1
                continue
            self._states["damaged" if given.damage else "done"] += 1
            if given.damage:
                say(f"kinesic: {member.name}: damaged: {'; '.join(given.damage[:3])}")
            del given
        if self._states["failed"] == len(self.members):
            raise KinesicError("every file failed, so nothing was written")

    def _input(self, member: Member) -> Input:
        option = self._arguments.get
        is_video = member.source.suffix.lower() in VIDEO_SUFFIXES
        # In a study, an option is for those of its files that it suits.
        return Input(
            member.source,
            option("recording"),
            option("corrections"),
            option("fps") if self._is_one or not is_video else None,
            option("person"),
            option("model") if self._is_one or not member.is_saved else None,
            option("intrinsics"),
            region=option("region"),
            parts=self._added_parts if member.is_saved else self._parts,
            tracks_heads=self._tracks_heads,
            namesake=member.recording,
            title=member.name if self.is_whole else "",
        )

    def labelled(self, member: Member, columns: list[Column]) -> list[Column]:
        """In a study, the file and its conditions go before a table's own columns."""
        if not self.is_whole:
            return columns
        people = next(column.values for column in columns if column.name == "person")
        stated = self._conditions.columns(member.name, people) if self._conditions else []
        file = Column("file", np.full(len(people), member.name, object))
        return [file, *beside(columns, stated, "condition_"), *columns]

    def finish(self, written: Sequence[Path]) -> None:
        if self._last:
            self._last.finish(written)
            return
        say(", ".join(f"{count:,} {state}" for state, count in self._states.items() if count))
        for path in written:
            say(f"Wrote {path}")
        if self._states["failed"] or self._states["damaged"]:
            raise typer.Exit(BAD_INPUT if self._states["failed"] else DAMAGED)


def mirrored(folder: Path, member: Member, suffix: str) -> Path:
    """Where a recording's output goes in a study's output folder. Its folders are made."""
    (path := folder / f"{member.name}{suffix}").parent.mkdir(parents=True, exist_ok=True)
    return path


def output_folder(given: Sequence[Path] | None, suffixes: Iterable[str]) -> Path:
    """For a command that writes a file for each recording of a study."""
    folder, *more = given or [Path()]
    if more or folder.is_file() or (folder.suffix.lower() in suffixes and not folder.is_dir()):
        raise KinesicError("for several inputs, -o names one folder, and --format what goes in it")
    return folder


def _stem_of(sources: Sequence[Path]) -> str:
    is_folder = len(sources) == 1 and sources[0].is_dir()
    return (sources[0].resolve().name if is_folder else "") or "study"


def _linked_stems(file: Path) -> set[str]:
    with suppress(KinesicError, OSError):
        return video_stems(file) if file.suffix.lower() == ".eaf" else set()
    return set()


def _elan_first(file: Path) -> tuple[str, str]:
    return file.suffix.lower(), file.name


def _mention(what: str, names: Sequence[object]) -> None:
    if names:
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        say(f"{what}: {', '.join(map(str, names[:_MOST_NAMED]))}{more}")
