"""The JSON file of corrections."""

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS, OTHER_SIDE
from kinesic.core.version import check_version
from kinesic.io.atomic import atomic_output
from kinesic.io.links import follow_link, link_to
from kinesic.results.corrections.edit import MOVE, SWAP, Edit

VERSION = 2
_LARGEST = 1e9
_DECIMALS = {"times": 6, "poses": 2, "poses_around": 2, "values": 3, "replaced": 3}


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
    unused = ("joints", "values", "replaced") if edit.action == SWAP else ()
    return {name: value for name, value in fields.items() if name not in unused}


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
    if fields["action"] not in (MOVE, SWAP) or fields["person"] < 0 or not len(frames):
        raise ValueError("it has a bad action or person, or no frames")
    joints: list[str] = []
    values = replaced = np.empty((len(frames), 0, 4))
    if fields["action"] == MOVE:
        joints = list(map(str, fields["joints"]))
        values, replaced = (
            np.array(fields[name], float).reshape(len(frames), len(joints), -1)
            for name in ("values", "replaced")
        )
    if not {values.shape[2], replaced.shape[2]} <= {4, 5}:
        raise ValueError("it has a bad count of values")
    edit = Edit(
        action=fields["action"],
        person=int(fields["person"]),
        frames=frames,
        times=np.array(fields["times"], float).reshape(len(frames)),
        poses=np.array(fields["poses"], float).reshape(len(frames), len(JOINTS), 2),
        frames_around=around,
        poses_around=np.array(fields["poses_around"], float).reshape(len(around), len(JOINTS), 2),
        joints=joints,
        values=values,
        replaced=replaced,
        recording=str(fields["recording"] or ""),
        id=str(fields["id"]),
        made=float(fields["made"]),
        undone=bool(fields["undone"]),
    )
    if any((np.abs(vars(edit)[name]) > _LARGEST).any() for name in _DECIMALS):
        raise ValueError("it has a number that is no time and no pixel")
    return edit
