"""The JSON file of corrections."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS, OTHER_SIDE
from kinesic.core.version import check_version
from kinesic.io.atomic import atomic_output
from kinesic.io.links import follow_link, link_to
from kinesic.results.corrections.edit import (
    EXCHANGE,
    MERGE,
    METHODS,
    MOVE,
    PEOPLE_ACTIONS,
    PLACED,
    SWAP,
    Edit,
    Trail,
)
from kinesic.results.tracks import MOST_FRAMES, MOST_PEOPLE

VERSION = 3
_LARGEST = 1e9
_DECIMALS = {"times": 6, "poses": 2, "poses_around": 2, "values": 3, "replaced": 3}
_TRAIL_DECIMALS = {"necks": 1, "other_necks": 1, "poses_around": 2}
_OF_MOVES, _OF_PEOPLE = ("joints", "values", "replaced", "method"), ("other", "trails")


class CorrectionsFile(NamedTuple):
    edits: list[Edit]
    recording: Path | None = None
    """For a file beside tracks that cannot say where their recording lies."""


def as_json(values: np.ndarray, decimals: int) -> Any:
    return np.where(np.isnan(values), np.array(None), values.round(decimals)).tolist()


def write_corrections(path: Path, edits: list[Edit], recording: Path | None = None) -> None:
    header = {"version": VERSION, "source": recording and link_to(recording, path.parent)}
    lines = ",\n".join(json.dumps(_fields_of(edit)) for edit in edits)
    with atomic_output(path, overwrite=True) as partial:
        partial.write_text(f'{json.dumps(header)[:-1]}, "edits": [\n{lines}\n]}}\n')


def _fields_of(edit: Edit) -> dict[str, Any]:
    fields = vars(edit) | {name: as_json(vars(edit)[name], n) for name, n in _DECIMALS.items()}
    fields |= {"frames": edit.frames.tolist(), "frames_around": edit.frames_around.tolist()}
    fields["trails"] = list(map(_fields_of_trail, edit.trails))
    unused = (*(() if edit.action == MOVE else _OF_MOVES), *(() if edit.trails else _OF_PEOPLE))
    return {name: value for name, value in fields.items() if name not in unused}


def _fields_of_trail(trail: Trail) -> dict[str, Any]:
    return {
        "frames": _as_runs(trail.frames),
        "crowded_frames": _as_runs(trail.crowded_frames),
        "frames_around": trail.frames_around.tolist(),
        "reach": round(trail.reach, 1),
        **{name: as_json(vars(trail)[name], count) for name, count in _TRAIL_DECIMALS.items()},
    }


def _as_runs(frames: np.ndarray) -> list[list[int]]:
    """The first and last of each run of consecutive frames."""
    runs = np.split(frames, np.flatnonzero(np.diff(frames) != 1) + 1)
    return [run[[0, -1]].tolist() for run in runs if len(run)]


def _from_runs(runs: list[list[int]], count: int) -> np.ndarray:
    first, last = np.array(runs, int).reshape(-1, 2).T
    lengths = last + 1 - first
    is_in_order = (first >= 0).all() and (lengths > 0).all() and (first[1:] > last[:-1]).all()
    if not is_in_order or (last > MOST_FRAMES).any() or lengths.sum() != count:
        raise ValueError("a trail's frames do not fit its places")
    return np.arange(count) + np.repeat(first + lengths - lengths.cumsum(), lengths)


def read_corrections(path: Path) -> CorrectionsFile:
    try:
        stored = json.loads(path.read_bytes())
        check_version(stored["version"], VERSION, path)
        if stored["version"] == 1:
            return CorrectionsFile([_edit(_upgraded(*each)) for each in enumerate(stored["edits"])])
        source = stored.get("source") and follow_link(stored["source"], path.parent)
        return CorrectionsFile(list(map(_edit, stored["edits"])), source or None)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise KinesicError(f"{path} is not a file of kinesic's corrections") from error


def _upgraded(number: int, old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 stored every edit as its result. That of a swap tells where the person was."""
    columns, count = [JOINTS.index(name) for name in old["joints"]], len(old["frames"])
    values = np.array(old["values"], float).reshape(count, len(columns), 4)
    poses = np.full((count, len(JOINTS), 2), np.nan)
    is_swap = old["action"] == SWAP and len(columns) == len(JOINTS) - 1
    if is_swap:
        poses[:, columns] = values[..., :2]
    return old | {
        "action": SWAP if is_swap else MOVE,
        "poses": poses[:, OTHER_SIDE],
        "frames_around": [],
        "poses_around": [],
        "replaced": np.full_like(values, np.nan),
        "recording": "",
        "id": f"{number}-{zlib.crc32(json.dumps(old).encode()):08x}",
        "made": 0,
        "undone": False,
    }


def _edit(fields: dict[str, Any]) -> Edit:
    frames, around = (np.array(fields[name], int).ravel() for name in ("frames", "frames_around"))
    action, method = fields["action"], fields.get("method", PLACED)
    person, other = int(fields["person"]), int(fields.get("other", 0))
    if action not in (MOVE, SWAP, *PEOPLE_ACTIONS) or method not in METHODS or not len(frames):
        raise ValueError("it has a bad action or method, or no frames")
    if not 0 <= min(person, other) <= max(person, other) <= MOST_PEOPLE:
        raise ValueError("it has a bad person")
    trails = tuple(map(_trail, fields["trails"])) if action in PEOPLE_ACTIONS else ()
    if action in PEOPLE_ACTIONS and len(trails) != (2 if action in (MERGE, EXCHANGE) else 1):
        raise ValueError("it has a bad count of trails")
    joints: list[str] = []
    values = replaced = np.empty((len(frames), 0, 4))
    if action == MOVE:
        joints = list(map(str, fields["joints"]))
        values, replaced = (
            np.array(fields[name], float).reshape(len(frames), len(joints), -1)
            for name in ("values", "replaced")
        )
    if not {values.shape[2], replaced.shape[2]} <= {4, 5}:
        raise ValueError("it has a bad count of values")
    edit = Edit(
        action=action,
        person=person,
        frames=frames,
        times=np.array(fields["times"], float).reshape(len(frames)),
        poses=np.array(fields["poses"], float).reshape(len(frames), len(JOINTS), 2),
        frames_around=around,
        poses_around=np.array(fields["poses_around"], float).reshape(len(around), len(JOINTS), 2),
        joints=joints,
        values=values,
        replaced=replaced,
        method=method,
        other=other,
        trails=trails,
        recording=str(fields["recording"] or ""),
        id=str(fields["id"]),
        made=float(fields["made"]),
        undone=bool(fields["undone"]),
        undone_at=float(fields.get("undone_at", 0)),
    )
    _check_sizes(vars(edit)[name] for name in _DECIMALS)
    return edit


def _trail(fields: dict[str, Any]) -> Trail:
    necks, others = (
        np.array(fields[name], float).reshape(-1, 2) for name in ("necks", "other_necks")
    )
    around = np.array(fields["frames_around"], int).ravel()
    trail = Trail(
        frames=_from_runs(fields["frames"], len(necks)),
        necks=necks,
        reach=float(fields["reach"]),
        crowded_frames=_from_runs(fields["crowded_frames"], len(others)),
        other_necks=others,
        frames_around=around,
        poses_around=np.array(fields["poses_around"], float).reshape(len(around), len(JOINTS), 2),
    )
    if not np.isin(trail.crowded_frames, trail.frames).all():
        raise ValueError("a trail has company in a frame that it lacks")
    _check_sizes(vars(trail)[name] for name in (*_TRAIL_DECIMALS, "reach"))
    return trail


def _check_sizes(arrays: Iterable[np.ndarray]) -> None:
    if any((np.abs(values) > _LARGEST).any() for values in arrays):
        raise ValueError("it has a number that is no time and no pixel")
