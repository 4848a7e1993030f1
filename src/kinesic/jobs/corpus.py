"""Which recordings a batch is asked for, and where each one's tracks go."""

import os
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from kinesic.core.errors import KinesicError
from kinesic.io.depth.bags import BAG_SUFFIXES
from kinesic.io.depth.folder import DEPTH_SUFFIXES
from kinesic.io.globs import is_pattern, matches_of
from kinesic.io.links import home_folder
from kinesic.io.pictures import PICTURE_SUFFIXES, natural_key
from kinesic.io.sources import VIDEO_SUFFIXES
from kinesic.jobs.naming import names_of
from kinesic.jobs.stamps import digest_of
from kinesic.jobs.storage import is_remote, location, remote_errors


class _Reader(NamedTuple):
    """What a kind of job takes for a recording."""

    recording_suffixes: Collection[str]
    frame_suffixes: Collection[str]
    reads_depth: bool
    """If so, folders may be ROS bags, and folders of frames need no rate."""


_READERS = {
    "body": _Reader(VIDEO_SUFFIXES, PICTURE_SUFFIXES, reads_depth=False),
    "head": _Reader(BAG_SUFFIXES | VIDEO_SUFFIXES | {".nut"}, DEPTH_SUFFIXES, reads_depth=True),
}
_LISTS = (".txt", ".lst", ".list")


@dataclass(frozen=True)
class Item:
    source: Path
    name: str
    """Its path from the top of the corpus."""
    stem: str
    """That of its output, from the output folder."""
    folder: str
    """A digest of the way from the output folder to its own, by which a later run knows it."""

    def is_in_shard(self, number: int, shards: int) -> bool:
        """By name alone, so that adding files moves no other to another shard."""
        return zlib.crc32(self.name.encode(errors="replace")) % shards == number


def find_items(
    given: Sequence[str],
    kind: str,
    has_fps: bool,
    output: Path,
    earlier_name: Callable[[Path, str], str | None] = lambda source, folder: None,
) -> list[Item]:
    """`given` are folders, globs, recordings, or text files that list those."""
    reader = _READERS[kind]
    if has_fps:
        reader = reader._replace(frame_suffixes={*reader.frame_suffixes, *PICTURE_SUFFIXES})
    sources: dict[PurePath, Path] = {}
    tops: dict[PurePath, PurePath] = {}
    for text, must_exist in _entries(given):
        path = location(os.path.expanduser(text))
        with remote_errors(path):
            top, found = _recordings_at(path, reader, has_fps, _key(output))
            if must_exist and found == [path] and not path.exists():
                what = f"matches no {kind} recording" if is_pattern(path) else "does not exist"
                raise KinesicError(f"{path} {what}")
        top_key = _key(top).parent if top in found else _key(top)
        for source in found:
            key = _key(source)
            sources[key] = source
            tops[key] = min(top_key, tops.get(key, top_key), key=lambda own: len(own.parts))
    if not sources:
        raise KinesicError(f"there is no {kind} recording in {', '.join(given)}")
    digests = {folder: _digest(folder, output) for folder in {key.parent for key in sources}}
    earlier = {key: earlier_name(source, digests[key.parent]) for key, source in sources.items()}
    names = names_of(tops, {key: name for key, name in earlier.items() if name}, home_folder())
    stems = Counter(_without_suffix(name).casefold() for name in names.values())
    items = [
        Item(
            sources[key],
            name,
            name if stems[_without_suffix(name).casefold()] > 1 else _without_suffix(name),
            digests[key.parent],
        )
        for key, name in names.items()
    ]
    return sorted(items, key=lambda item: natural_key(item.name))


def _recordings_at(
    path: Path, reader: _Reader, has_fps: bool, output: PurePath
) -> tuple[Path, list[Path]]:
    """The folder that they are named from, and they. What leads to nothing is given back."""
    frame_folders = has_fps or reader.reads_depth
    if path.is_dir():
        return path, list(_walk(path, reader, frame_folders, output))
    if is_pattern(path):
        top, matches = matches_of(path)
        if found := list(_among(matches, reader, frame_folders, output)):
            return top, found
    return path.parent, [path]


def _key(path: Path) -> PurePath:
    if is_remote(path):
        return PurePosixPath(str(path).removeprefix("s3:/"))
    return Path(os.path.abspath(path))


def _digest(folder: PurePath, output: Path) -> str:
    """The same after both folders have been moved together."""
    way = str(folder)
    # Keys on S3 are no Paths.
    if isinstance(folder, Path) and not is_remote(output):
        with suppress(ValueError):  # On another drive.
            way = os.path.relpath(folder, output)
    return digest_of(PurePath(way).as_posix())


def _without_suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in VIDEO_SUFFIXES | BAG_SUFFIXES else name


def _entries(given: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """A missing file in a list fails alone. One on the command line stops the batch."""
    for text in given:
        if not (text.lower().endswith(_LISTS) and Path(text).is_file()):
            yield text, True
            continue
        try:
            lines = Path(text).read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise KinesicError(f"{text} is not text in UTF-8: save it as such") from error
        for line in lines:
            if (line := line.strip().strip('"')) and not line.startswith("#"):
                beside = Path(text).parent / line
                is_elsewhere = "://" in line or (not beside.exists() and Path(line).exists())
                yield line if is_elsewhere else str(beside), False


def _walk(folder: Path, reader: _Reader, frame_folders: bool, output: PurePath) -> Iterator[Path]:
    visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    if not is_remote(folder):
        is_bag = reader.reads_depth and (folder / "metadata.yaml").is_file()
        frames = sum(path.suffix.lower() in reader.frame_suffixes for path in visible)
        if is_bag or (frame_folders and frames > max(1, len(visible) // 4)):
            yield folder
        if is_bag:
            return
    yield from _among(visible, reader, frame_folders, output)


def _among(
    paths: list[Path], reader: _Reader, frame_folders: bool, output: PurePath
) -> Iterator[Path]:
    for path in paths:
        if path.suffix.lower() in reader.recording_suffixes and not path.is_dir():
            yield path
        elif path.is_dir() and _key(path) != output and not _leads_back(path):
            yield from _walk(path, reader, frame_folders, output)


def _leads_back(path: Path) -> bool:
    return not is_remote(path) and any(path.samefile(above) for above in path.absolute().parents)
