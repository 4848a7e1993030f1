"""The name of each recording in a batch, which its output and its shard follow from."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePath

from kinesic.jobs.stamps import digest_of


def names_of(
    tops: Mapping[PurePath, PurePath],
    earlier: Mapping[PurePath, str],
    home: PurePath | None = None,
) -> dict[PurePath, str]:
    """A different relative path for each recording, on whatever drives they lie.

    Args:
        tops: For each recording, the folder in which it was looked for. All are absolute.
        earlier: The names that recordings must keep.
        home: The user's folder, whose name is kept out.
    """
    by_drive: dict[PurePath, list[PurePath]] = defaultdict(list)
    for top in set(tops.values()):
        by_drive[_drive_of(top, home)].append(top)
    names, taken = {}, set()
    depths = {drive: _shared_depth(own) for drive, own in by_drive.items()}
    for source in sorted(tops, key=lambda source: (source not in earlier, str(source))):
        drive = _drive_of(tops[source], home)
        label = "home" if drive == home else re.sub(r"\W+", "-", drive.drive).strip("-")
        labels = [label] if label and len(by_drive) > 1 else []
        name = earlier.get(source) or "/".join([*labels, *source.parts[depths[drive] :]])
        if name in taken:
            name = f"{digest_of(str(source.parent))[:6]}/{name}"
        names[source] = name
        taken.add(name)
    return names


def _drive_of(top: PurePath, home: PurePath | None) -> PurePath:
    return home if home and top.is_relative_to(home) else type(top)(top.anchor)


def _shared_depth(tops: Collection[PurePath]) -> int:
    levels = zip(*([*reversed(top.parents), top] for top in tops), strict=False)
    return len(list(itertools.takewhile(lambda folders: len(set(folders)) == 1, levels)))
