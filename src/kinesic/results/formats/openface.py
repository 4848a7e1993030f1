"""The head-pose columns of OpenFace's CSV."""

from pathlib import Path

import numpy as np

from kinesic.io.table import Column, write_table
from kinesic.results.head import HeadTracks


def write(tracks: HeadTracks, path: Path) -> None:
    r, at = tracks.row_fields["rotation"].astype(float), tracks.row_frame
    # OpenFace has R = Rx Ry Rz.
    angles = {
        "x": np.arctan2(-r[:, 1, 2], r[:, 2, 2]),
        "y": np.arcsin(r[:, 0, 2].clip(-1, 1)),
        "z": np.arctan2(-r[:, 0, 1], r[:, 0, 0]),
    }
    position = dict(zip("xyz", tracks.row_fields["position"].T, strict=True))
    columns = [
        Column("frame", tracks.frame[at] + 1),
        Column("face_id", tracks.row_person),
        Column("timestamp", tracks.time[at], 3),
        Column("confidence", np.nan_to_num(tracks.row_fields["confidence"]), 3),
        Column("success", tracks.row_is_seen),
        *(Column(f"pose_T{axis}", values, 2) for axis, values in position.items()),
        *(Column(f"pose_R{axis}", values, 4) for axis, values in angles.items()),
    ]
    write_table(path, columns)
