"""The recording that saved tracks were made from, wherever the two have been moved."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from kinesic.io.sources import footage_fingerprint, recordings_named_like
from kinesic.results.corrections.file import read_corrections
from kinesic.results.corrections.find import files_beside
from kinesic.results.formats.choose import holds_tracks
from kinesic.results.metadata import Metadata


def recording_beside(tracks_file: Path) -> Path | None:
    """The only recording with the stem of the tracks, or a.mp4 for a.mp4.csv."""
    found = _namesakes(tracks_file)
    return found[0] if len(found) == 1 else None


def find_recording(tracks_file: Path, metadata: Metadata) -> Path | None:
    stated, folder = Path(metadata.source), tracks_file.resolve().parent
    links = (read_corrections(file).recording for file in files_beside(tracks_file))
    if metadata.fingerprint:
        near = chain([stated], links, _near(stated, folder), _namesakes(tracks_file))
    else:
        # Version 1 stored absolute paths, which in a copy of a study lead to the original.
        # A CSV's recording is only a guess by its name, and so comes after a link.
        near = chain(links, _near(stated, folder), [stated, recording_beside(tracks_file)])
    # Unlike a Path, os.path does not raise in a folder of somebody else's.
    existing = (path for path in near if path and os.path.exists(path) and not holds_tracks(path))
    return next((path for path in existing if _may_be_it(path, metadata)), None)


def corrections_files(tracks_file: Path, metadata: Metadata, recording: Path | None) -> list[Path]:
    """Those beside saved tracks and beside their recording, even if that is gone."""
    stated = Path(metadata.source)
    is_in_reach = os.path.isdir(stated.parent) and os.access(stated.parent, os.X_OK)
    return files_beside(tracks_file, recording or (stated if is_in_reach else None))


def _may_be_it(path: Path, metadata: Metadata) -> bool:
    """Tracks with no fingerprint go by that of the recording that they name, if it is there."""
    stated = Path(metadata.source)
    try:
        if metadata.fingerprint:
            return footage_fingerprint(path) == metadata.fingerprint
        if path == stated or not (metadata.model and os.path.exists(stated)):
            return True
        return footage_fingerprint(path) == footage_fingerprint(stated)
    except OSError:
        return False


def _namesakes(tracks_file: Path) -> list[Path]:
    return [path for path in recordings_named_like(tracks_file.resolve()) if not holds_tracks(path)]


def _near(stated: Path, folder: Path) -> Iterator[Path]:
    """Where the recording lies if it was copied or moved along with the tracks, nearest first."""
    for above in (folder, *folder.parents):
        if stated.is_relative_to(above):
            yield stated
            break
        shortest = 1 if above == folder or os.path.exists(stated) else 2
        for length in range(len(stated.parts) - 1, shortest - 1, -1):
            yield above.joinpath(*stated.parts[-length:])
    yield folder / stated.name
