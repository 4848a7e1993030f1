"""Pairing the files of a study by their names, in whichever folders they lie."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path


def folded(name: str) -> str:
    """The same for names that differ only in case, outer spaces or how accents are stored."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def paired(
    files: Iterable[Path],
    owners: Iterable[Path],
    names_of: Callable[[Path], Iterable[str]] = lambda file: [file.stem],
) -> dict[Path, list[Path]]:
    """For each owner that has any, the files that go by its stem or its whole name.

    Among namesakes, as p1/trial.mp4 and p2/trial.mp4 are, a file belongs to the one whose folders
    are most like its own. It belongs to none if two are equally alike. An owner takes only the
    files that are most like it, and none from a folder that differs from its own in a number.
    """
    by_name = defaultdict(list)
    for owner in owners:
        for name in {folded(owner.stem), folded(owner.name)}:
            by_name[name].append(owner)
    claims: dict[Path, dict[Path, int]] = defaultdict(dict)
    for file in files:
        namesakes = {owner for name in names_of(file) for owner in by_name.get(folded(name), ())}
        distances = {
            owner: _distance(file, owner) for owner in namesakes if not _are_apart(file, owner)
        }
        if len(nearest := _least(distances)) == 1:
            claims[nearest[0]][file] = distances[nearest[0]]
    return {owner: _least(distances) for owner, distances in claims.items()}


def _own_folders(first: Path, second: Path) -> tuple[Counter[str], Counter[str]]:
    """The names of each one's folders that the other does not have."""
    a, b = (Counter(folded(os.path.abspath(p.parent)).split(os.sep)) for p in (first, second))
    return a - b, b - a


def _distance(first: Path, second: Path) -> int:
    return sum(folders.total() for folders in _own_folders(first, second))


def _are_apart(first: Path, second: Path) -> bool:
    """Folders such as p1 and p2 are those of different people or sittings."""
    a, b = ({re.sub(r"\d+", "0", name) for name in own} for own in _own_folders(first, second))
    return bool(a & b)


def _least(distances: dict[Path, int]) -> list[Path]:
    least = min(distances.values(), default=0)
    return [path for path, distance in distances.items() if distance == least]
