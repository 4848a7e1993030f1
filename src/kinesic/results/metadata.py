"""Where tracks come from."""

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from kinesic.core.recording import Fault, Recording
from kinesic.core.warp import Size
from kinesic.io.links import follow_link, link_to, without_folders


@dataclass(frozen=True)
class Metadata:
    source: str = field(compare=False)
    """Where the recording lies. A file stores the way there from its own folder."""
    size: Size
    """Of the picture, or (0, 0) if it is not known."""
    model: str
    damage: tuple[str, ...] = ()
    frames: dict[str, Any] = field(default_factory=dict)
    """Frames of reference, as 4x4 lists: "extrinsics" for each sensor, and "zero" by person."""
    zeroed: bool = False
    """For a table, which says that its poses have a zero, but not which."""
    media_offset: float = 0.0
    """The first frame's time on a player's clock, which starts earlier if the sound does."""
    fingerprint: str = ""
    """Of the footage, if it is known."""
    corrections: dict[str, Any] = field(default_factory=dict)
    """By the id of each edit in these tracks: the frames it swapped, or the values it replaced."""

    @classmethod
    def of(cls, recording: Recording[Any], model: str, faults: list[Fault]) -> "Metadata":
        damage = _without_folders(describe_faults(faults), recording.path)
        source, offset = str(recording.path.absolute()), round(recording.media_offset, 6)
        return cls(source, recording.size, model, damage, media_offset=offset)

    @classmethod
    def from_json(cls, fields: dict[str, Any], file: Path) -> "Metadata":
        read: dict[str, Any] = {name: tuple(fields[name]) for name in ("size", "damage")}
        read["corrections"] = dict(fields.get("corrections", {}))
        if not _is_url(fields["source"]):
            link = fields["source"]
            if PureWindowsPath(link).is_absolute() and not Path(link).is_absolute():
                # Of a version 1 path from Windows, only the name is of use elsewhere.
                link = PureWindowsPath(link).name
            read["source"] = str(follow_link(link, file.resolve().parent))
        return cls(**fields | read)

    def to_json(self, file: Path) -> dict[str, Any]:
        if _is_url(self.source):
            return vars(self)
        source = Path(self.source)
        damage = _without_folders(self.damage, source)
        return vars(self) | {"source": link_to(source, file.parent), "damage": damage}

    @property
    def extrinsics(self) -> np.ndarray:
        return np.array(self.frames.get("extrinsics", np.eye(4)[None]))

    def is_zeroed(self, person: int) -> bool:
        return self.zeroed or str(person) in self.frames.get("zero", {})

    def to_first_sensor(self, person: int) -> np.ndarray:
        """The 4x4 matrix from the frame that a person's poses are in to the first sensor's."""
        zero = self.frames.get("zero", {}).get(str(person), np.eye(4))
        return np.linalg.inv(self.extrinsics[0]) @ zero


def _is_url(source: str) -> bool:
    return source.startswith("s3://")


def _without_folders(damage: tuple[str, ...], recording: Path) -> tuple[str, ...]:
    return tuple(without_folders(line, [recording]) for line in damage)


def describe_faults(faults: list[Fault]) -> tuple[str, ...]:
    """One line for each kind of fault in each damaged stretch."""
    stretches: list[tuple[str, float, float]] = []
    for fault in sorted(faults, key=lambda fault: (fault.what, fault.time)):
        if stretches and stretches[-1][0] == fault.what and fault.time - stretches[-1][2] < 1:
            stretches[-1] = fault.what, stretches[-1][1], fault.time
        else:
            stretches.append((fault.what, fault.time, fault.time))
    lines = []
    for what, start, end in sorted(stretches, key=lambda stretch: stretch[1]):
        where = f"at {start:.2f} s" if end == start else f"from {start:.2f} to {end:.2f} s"
        lines.append(what if np.isnan(start) else f"{where}: {what}")
    return tuple(lines)
