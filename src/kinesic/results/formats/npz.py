"""Our own archive, which loses nothing."""

from pathlib import Path
from typing import Any

from kinesic.core.errors import KinesicError
from kinesic.core.version import check_version
from kinesic.io.archive import read_archive, write_archive
from kinesic.results.base import About, Timeline, Tracks
from kinesic.results.body import BodyTracks
from kinesic.results.formats.known import Known
from kinesic.results.head import HeadTracks

VERSION = 1


def write(tracks: Tracks, path: Path) -> None:
    header, arrays = tracks.contents()
    write_archive(path, {"version": VERSION, **header}, arrays)


def read(path: Path, known: Known) -> Tracks:
    header, arrays = read_archive(path)
    try:
        check_version(header["version"], VERSION, path)
        kind = {kind.kind: kind for kind in (BodyTracks, HeadTracks)}[header["kind"]]
        files = None if header["files"] is None else tuple(header["files"])
        tracks = kind(
            Timeline(arrays["frame"], arrays["time"], arrays["shot"], files),
            arrays["row_frame"],
            arrays["row_person"],
            {name: arrays[name] for name in kind.layout},
            about_in(header),
        )
        tracks.check_shapes()
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise KinesicError(f"{path} does not hold kinesic tracks") from error
    return tracks


def about_in(header: dict[str, Any]) -> About:
    fields = header["about"]
    return About(**fields | {name: tuple(fields[name]) for name in ("size", "damage")})
