"""The faces of a labelled set, and the places in a body set that show one or none."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinesic.core.face import FACE
from kinesic.core.rotation import from_angles
from kinesic.core.skeleton import ELBOWS, EYES, HIPS, NOSE, SHOULDERS, WRISTS, box_of, neck_of
from kinesic.datasets.labelled import LabelledPicture
from kinesic.datasets.landmarks import LabelledLandmarks
from kinesic.parts.face.framing import framing_of_points, framing_on_body
from kinesic.parts.landmarks import Framing
from kinesic.training.tasks.parts.pool import Subject

_UNLABELLED = np.full((len(FACE.skeleton.names), 3), np.nan, np.float32)
_TURNED_AWAY = math.cos(math.radians(108))
_LEAST_WIDTH_PIXELS, _LEAST_FACE_PIXELS = 26, 18
_FACE_WIDTHS, _NECK_TO_FACE_WIDTHS, _CLEAR_OF_FACES_WIDTHS = 0.46, 0.52, 0.65


def of_face(face: LabelledLandmarks) -> Iterator[Subject]:
    """`fields` gets `rotation`, `signals` and `covered`, where the annotation has them."""
    if not np.isfinite(face.points[:, :2]).all():
        return
    framing = framing_of_points(face.points[:, :2])
    fields = {name: value for name, value in face.fields.items() if name in ("signals", "covered")}
    if "angles" in face.fields:
        fields["rotation"] = rotation = from_angles(*face.fields["angles"])
        if rotation[2, 2] < _TURNED_AWAY:
            yield Subject(face.source, face.group, framing, _UNLABELLED, present=False)
            return
    yield Subject(face.source, face.group, framing, face.points, fields=fields)


def of_bodies(picture: LabelledPicture) -> Iterator[Subject]:
    """People label faces that a teacher does not find. These teach only that a face is there."""
    file, everybody = Path(str(picture.source)), picture.xy[:, [NOSE, *EYES]].reshape(-1, 2)
    for xy, hidden in zip(picture.xy, picture.hidden, strict=True):
        if not (width := float(box_of(xy)[2])) >= _LEAST_WIDTH_PIXELS:
            continue
        is_seen = np.isfinite(xy[:, 0]) & ~hidden
        if is_seen[NOSE] and is_seen[EYES].any():
            if (framing := framing_on_body(xy, width)) and framing.size >= _LEAST_FACE_PIXELS:
                yield Subject(file, picture.group, framing, _UNLABELLED)
            x, y = xy[[*WRISTS, *ELBOWS, HIPS[0]][int(width) % 5]].tolist()
            nearest = np.nanmin(np.linalg.norm(everybody - (x, y), axis=1)) if x == x else 0
            if nearest > _CLEAR_OF_FACES_WIDTHS * width:
                elsewhere = Framing(x, y, _FACE_WIDTHS * width)
                yield Subject(file, picture.group, elsewhere, _UNLABELLED, present=False)
        elif not is_seen[[NOSE, *EYES]].any() and (back := _back_of_head(xy, width)):
            yield Subject(file, picture.group, back, _UNLABELLED, present=False)


def _back_of_head(xy: np.ndarray, width: float) -> Framing | None:
    """Of somebody upright whose left shoulder is well to the picture's left."""
    across, down = (xy[SHOULDERS[1]] - xy[SHOULDERS[0]]).tolist()
    if not across > max(0.7 * width, 2 * abs(down)):
        return None
    x, y = (neck_of(xy) + _NECK_TO_FACE_WIDTHS * np.array([down, -across])).tolist()
    return Framing(x, y, _FACE_WIDTHS * width, math.atan2(down, across))
