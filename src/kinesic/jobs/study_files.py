"""The recordings, tracks and annotations of a study, found in folders and by globs."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath

from kinesic.core.errors import KinesicError
from kinesic.io.depth.sources import is_depth
from kinesic.io.globs import is_pattern, matches_of
from kinesic.io.links import home_folder
from kinesic.io.pairing import folded, paired
from kinesic.io.pictures import PICTURE_SUFFIXES, files_in, natural_key
from kinesic.io.sources import BAG_SUFFIXES, VIDEO_SUFFIXES, existing_paths
from kinesic.jobs.naming import names_of
from kinesic.results.formats.choose import holds_tracks

ANNOTATION_SUFFIXES = (".eaf", ".textgrid")
_RECORDING_SUFFIXES = VIDEO_SUFFIXES | BAG_SUFFIXES
_TRACKS_SUFFIXES = (".npz", ".parquet", ".csv", ".tsv", ".pose")
"""Where one recording has several, the first loses least."""
_TRACKS_HEADING = re.compile(rb"(?i)\b(nose[\W_]x|(head[\W_])?yaw|bodyparts)\b")
_OUR_TABLES = ("-measures", "-events", "-glances", "-summary", "_speed")
_HEADER_BYTES = 8192


@dataclass(frozen=True)
class Member:
    """One recording of a study."""

    name: str
    """Its path from the top of the study, without a suffix unless a namesake needs that."""
    source: Path
    """Its saved tracks if it has any, and else itself."""
    recording: Path | None = None

    @property
    def is_saved(self) -> bool:
        return holds_tracks(self.source)


@dataclass
class StudyFiles:
    has_fps: bool = False
    """Without a rate, a folder of pictures is no recording."""
    left_out: Collection[Path] = ()
    annotations: list[Path] = field(default_factory=list)
    other_tables: list[Path] = field(default_factory=list)
    """Those that were passed over, since they hold no tracks."""
    _tops: dict[Path, Path] = field(default_factory=dict)
    """For each recording or file of tracks, the folder in which it was looked for."""

    def add(self, given: Path) -> None:
        """A folder, a glob or a file."""
        if is_pattern(given):
            top, paths = matches_of(given)
            if not paths:
                raise KinesicError(f"{given} matches nothing")
        else:
            paths = existing_paths(given)
            top = given.parent if self.is_one_input(given) else given
        skipped = set(map(_absolute, self.left_out))
        for path in self._under(paths, skipped - {_absolute(given)} if given.is_dir() else skipped):
            if path.suffix.lower() in ANNOTATION_SUFFIXES:
                self.annotations.append(path)
            elif self._is_member(path, is_named=path == given):
                self._tops.setdefault(path, _absolute(top))

    def is_one_input(self, path: Path) -> bool:
        """Whether it is a file, or a folder of frames, depth or OpenPose's results."""
        if not path.is_dir():
            return not is_pattern(path)
        if holds_tracks(path):
            return True
        with suppress(KinesicError):
            if not files_in(path, VIDEO_SUFFIXES) and is_depth(path):
                return True
        return self.has_fps and bool(files_in(path, PICTURE_SUFFIXES)) > bool(
            files_in(path, VIDEO_SUFFIXES)
        )

    def _under(self, paths: Iterable[Path], skipped: set[Path]) -> Iterator[Path]:
        for path in paths:
            if _absolute(path) in skipped:
                continue
            if self.is_one_input(path):
                yield path
            elif not any(path.samefile(above) for above in _absolute(path).parents):
                visible = (child for child in path.iterdir() if not child.name.startswith("."))
                yield from self._under(sorted(visible), skipped)

    def _is_member(self, path: Path, is_named: bool) -> bool:
        suffix = path.suffix.lower()
        if suffix in (".csv", ".tsv") and not _has_tracks_heading(path):
            if path.stem.endswith(_OUR_TABLES):
                return False
            if not is_named:
                self.other_tables.append(path)
                return False
        return is_named or path.is_dir() or suffix in (*_RECORDING_SUFFIXES, *_TRACKS_SUFFIXES)

    def members(self) -> list[Member]:
        """Saved tracks stand for their recording, which then is not tracked again."""
        found = list({_absolute(path): path for path in self._tops}.values())
        tracks = _best_of_each_stem(path for path in found if holds_tracks(path))
        recordings = [path for path in found if not holds_tracks(path)]
        saved = paired(tracks, recordings)
        # Tracks that compete for one recording, as those of two models do, keep their own names.
        named = {
            path: own[0] if len(own := saved.get(path, [])) == 1 else path for path in recordings
        }
        recording_of = {file: path for path, files in saved.items() for file in files}
        named = {
            path: source for path, source in named.items() if source != path or path not in saved
        }
        sources = set(named.values())
        named |= {path: path for path in tracks if path not in sources}
        tops: dict[PurePath, PurePath] = {_absolute(path): self._tops[path] for path in named}
        names = names_of(tops, {}, home_folder())
        stems = Counter(folded(_without_suffixes(name)) for name in names.values())
        members = []
        for path, source in named.items():
            stem = _without_suffixes(name := names[_absolute(path)])
            members.append(
                Member(stem if stems[folded(stem)] == 1 else name, source, recording_of.get(source))
            )
        return sorted(members, key=lambda member: natural_key(member.name))


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _has_tracks_heading(path: Path) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return bool(_TRACKS_HEADING.search(file.read(_HEADER_BYTES)))
    return True


def _best_of_each_stem(tracks: Iterable[Path]) -> list[Path]:
    ranks, by_stem = {suffix: at for at, suffix in enumerate(_TRACKS_SUFFIXES)}, defaultdict(list)
    for path in tracks:
        by_stem[_absolute(path).parent, path.stem].append(path)
    return [
        min(paths, key=lambda path: ranks.get(path.suffix.lower(), len(ranks)))
        for paths in by_stem.values()
    ]


def _without_suffixes(name: str) -> str:
    """Also of a.mp4.csv, as a batch names the tracks of namesakes."""
    for suffixes in (_TRACKS_SUFFIXES, _RECORDING_SUFFIXES):
        if (suffix := PurePosixPath(name).suffix).lower() in suffixes:
            name = name.removesuffix(suffix)
    return name


def annotation_files(given: Sequence[Path]) -> list[Path]:
    """Those in these folders and globs. A file that is named counts, whatever its suffix."""
    files = StudyFiles()
    for path in given:
        if path.is_file():
            files.annotations.append(path)
        else:
            files.add(path)
    if not files.annotations:
        raise KinesicError(f"there is no .eaf or .TextGrid in {', '.join(map(str, given))}")
    return files.annotations
