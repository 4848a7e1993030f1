"""Which recordings a batch is asked for, and where each one's tracks go."""

import glob
import itertools
import os
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from kinesic.core.errors import KinesicError
from kinesic.io.depth.bags import BAG_SUFFIXES
from kinesic.io.depth.folder import DEPTH_SUFFIXES
from kinesic.io.pictures import PICTURE_SUFFIXES, natural_key
from kinesic.io.sources import VIDEO_SUFFIXES
from kinesic.jobs.storage import is_remote, location, remote_errors


class _Reader(NamedTuple):
    """What a kind of job takes for a recording."""

    recording_suffixes: Collection[str]
    frame_suffixes: Collection[str]
    reads_depth: bool
    """If so, folders may be ROS bags, and folders of frames need no rate."""


_READERS = {
    "body": _Reader(VIDEO_SUFFIXES, PICTURE_SUFFIXES, reads_depth=False),
    "head": _Reader(BAG_SUFFIXES | {".mkv", ".avi", ".nut"}, DEPTH_SUFFIXES, reads_depth=True),
}
_LISTS = (".txt", ".lst", ".list")


@dataclass(frozen=True)
class Item:
    source: Path
    name: str
    """Its path from the top of the corpus."""
    stem: str
    """That of its output, from the output folder."""

    def is_in_shard(self, number: int, shards: int) -> bool:
        """By name alone, so that adding files moves no other to another shard."""
        return zlib.crc32(self.name.encode(errors="replace")) % shards == number


def find_items(given: Sequence[str], kind: str, has_fps: bool, output: Path) -> list[Item]:
    """`given` are folders, globs, recordings, or text files that list those."""
    sources: dict[str, Path] = {}
    tops, reader = [], _READERS[kind]
    frame_folders = has_fps or reader.reads_depth
    for text, must_exist in _entries(given):
        path = location(text)
        with remote_errors(path):
            if path.is_dir():
                found, top = list(_walk(path, reader, frame_folders, _key(output))), path
            elif glob.has_magic(text) and not path.exists():
                top = location(re.split(r"[*?\[]", text)[0].rpartition("/")[0] or ".")
                pattern = text.removeprefix(str(top)).lstrip("/") if str(top) != "." else text
                found = [
                    p for p in top.glob(pattern) if p.suffix.lower() in reader.recording_suffixes
                ]
                found = [p for p in found if not p.name.startswith(".")]
            elif path.exists() or not must_exist:
                found, top = [path], path.parent
            else:
                raise KinesicError(f"{path} does not exist")
        sources |= {_key(source): source for source in found}
        tops.append(_key(top.parent if found == [top] else top))
    if not sources:
        raise KinesicError(f"there is no {kind} recording in {', '.join(given)}")
    levels = zip(*(PurePosixPath(top).parts for top in tops), strict=False)
    shared = len(list(itertools.takewhile(lambda parts: len(set(parts)) == 1, levels)))
    names = {key: "/".join(PurePosixPath(key).parts[shared:]) for key in sources}
    stems = Counter(_without_suffix(name).casefold() for name in names.values())
    items = [
        Item(
            sources[key],
            name,
            name if stems[_without_suffix(name).casefold()] > 1 else _without_suffix(name),
        )
        for key, name in names.items()
    ]
    return sorted(items, key=lambda item: natural_key(item.name))


def _key(path: Path) -> str:
    return (
        str(path).removeprefix("s3:/")
        if is_remote(path)
        else Path(os.path.abspath(path)).as_posix()
    )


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


def _walk(folder: Path, reader: _Reader, frame_folders: bool, output: str) -> Iterator[Path]:
    visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    if not is_remote(folder):
        is_bag = reader.reads_depth and (folder / "metadata.yaml").is_file()
        frames = sum(path.suffix.lower() in reader.frame_suffixes for path in visible)
        if is_bag or (frame_folders and frames > max(1, len(visible) // 4)):
            yield folder
        if is_bag:
            return
    for path in visible:
        if path.suffix.lower() in reader.recording_suffixes and not path.is_dir():
            yield path
        elif path.is_dir() and _key(path) != output and not _leads_back(path):
            yield from _walk(path, reader, frame_folders, output)


def _leads_back(path: Path) -> bool:
    return not is_remote(path) and any(path.samefile(above) for above in path.absolute().parents)
