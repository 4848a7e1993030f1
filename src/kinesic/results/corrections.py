"""What a user has corrected by hand, kept in a file of its own.

An edit stores its result and not its action, so applying it twice does no harm, and it still holds
when the recording is tracked again.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS, OTHER_SIDE
from kinesic.core.version import check_version
from kinesic.io.atomic import atomic_output
from kinesic.results.body import BodyTracks

VERSION = 1
MOVE, SWAP = "move", "swap"
_SAME_TIME = 0.002


@dataclass(frozen=True)
class Edit:
    action: str
    person: int
    frames: np.ndarray
    times: np.ndarray
    joints: list[int]
    values: np.ndarray
    """(frames, joints, 4): x, y, confidence, and 1 if filled in. NaN empties a joint."""


def corrections_beside(path: Path) -> Path:
    path = path.absolute()
    return path.with_name(f"{path.name if path.is_dir() else path.stem}.corrections.json")


def corrections_for(*paths: Path) -> Path | None:
    """The first file of corrections that lies beside one of these tracks or recordings."""
    return next((file for file in map(corrections_beside, paths) if file.is_file()), None)


def moved(
    tracks: BodyTracks, person: int, place: int, joint: int, xy: tuple[float, float] | None
) -> Edit:
    values = np.array([[[np.nan] * 3 + [0] if xy is None else [*xy, 1, 0]]], float)
    return Edit(MOVE, person, tracks.frame[[place]], tracks.time[[place]], [joint], values)


def swapped(tracks: BodyTracks, person: int, first: int, last: int) -> Edit:
    """Left and right exchanged, between two places in the timeline."""
    at, joints = tracks.row_frame, list(range(1, len(JOINTS)))
    rows = np.flatnonzero((tracks.row_person == person) & (at >= first) & (at <= last))
    values = np.dstack([tracks.row_fields[name][rows] for name in BodyTracks.layout])
    values = values[:, OTHER_SIDE][:, joints].astype(float).round(3)
    return Edit(SWAP, person, tracks.frame[at[rows]], tracks.time[at[rows]], joints, values)


def corrected(tracks: BodyTracks, edits: list[Edit]) -> BodyTracks:
    """Edits of frames and people that the tracks leave out are passed over."""
    fields = {name: values.copy() for name, values in tracks.row_fields.items()}
    stride = tracks.people[-1] + 1
    keys = tracks.frame[tracks.row_frame] * stride + tracks.row_person
    for edit in edits:
        wanted = edit.frames * stride + edit.person
        rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        held = (keys[rows] == wanted) & (edit.person < stride)
        rows, values = rows[held], edit.values[held]
        if (np.abs(tracks.time[tracks.row_frame[rows]] - edit.times[held]) > _SAME_TIME).any():
            raise KinesicError("the corrections were made on a recording with other frame times")
        cells = np.ix_(rows, edit.joints)
        fields["xy"][cells], fields["confidence"][cells] = values[..., :2], values[..., 2]
        fields["filled"][cells] = values[..., 3] > 0
    return replace(tracks, row_fields=fields)


def as_json(values: np.ndarray, decimals: int) -> Any:
    return np.where(np.isnan(values), np.array(None), values.round(decimals)).tolist()


def write_corrections(path: Path, edits: list[Edit]) -> None:
    lines = [
        json.dumps(
            {
                "action": edit.action,
                "person": edit.person,
                "frames": edit.frames.tolist(),
                "times": as_json(edit.times, 6),
                "joints": [JOINTS[joint] for joint in edit.joints],
                "values": as_json(edit.values, 3),
            }
        )
        for edit in edits
    ]
    with atomic_output(path, overwrite=True) as partial:
        partial.write_text(f'{{"version": {VERSION}, "edits": [\n' + ",\n".join(lines) + "\n]}\n")


def read_corrections(path: Path) -> list[Edit]:
    try:
        stored = json.loads(path.read_bytes())
        check_version(stored["version"], VERSION, path)
        return list(map(_edit, stored["edits"]))
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise KinesicError(f"{path} is not a file of kinesic's corrections") from error


def _edit(fields: dict[str, Any]) -> Edit:
    frames = np.array(fields["frames"], int).ravel()
    joints = [JOINTS.index(joint) for joint in fields["joints"]]
    times = np.array(fields["times"], float).reshape(len(frames))
    values = np.array(fields["values"], float).reshape(len(frames), len(joints), 4)
    if fields["person"] < 0:
        raise ValueError(fields["person"])
    return Edit(str(fields["action"]), int(fields["person"]), frames, times, joints, values)
