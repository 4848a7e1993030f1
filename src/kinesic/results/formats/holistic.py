"""The components of a .pose file from MediaPipe Holistic, which the field's tools expect."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kinesic.core.channels import BODY, Points
from kinesic.core.face import FACE
from kinesic.core.hand import HANDS
from kinesic.core.series import Series
from kinesic.core.warp import Size
from kinesic.results.formats.points import layouts_for

Colour = tuple[int, int, int]

_PAIRED = ("SHOULDER", "ELBOW", "WRIST", "PINKY", "INDEX", "THUMB", "HIP", "KNEE", "ANKLE", "HEEL")
_BODY_LABELS = (
    "NOSE",
    *(f"{side}_EYE{part}" for side in ("LEFT", "RIGHT") for part in ("_INNER", "", "_OUTER")),
    *("LEFT_EAR", "RIGHT_EAR", "MOUTH_LEFT", "MOUTH_RIGHT"),
    *(f"{side}_{joint}" for joint in (*_PAIRED, "FOOT_INDEX") for side in ("LEFT", "RIGHT")),
)
_MESH_POINTS = 468
_MESH_CURVES = (
    (127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152),
    (356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377, 152),
    (70, 63, 105, 66, 107),
    (336, 296, 334, 293, 300),
    (168, 6, 197, 195, 5, 4),
    (75, 97, 2, 326, 305),
    (33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7, 33),
    (263, 466, 388, 387, 386, 385, 384, 398, 362, 382, 381, 380, 374, 373, 390, 249, 263),
    (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291),
    (61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291),
    (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308),
    (78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308),
)
"""Face Mesh's vertices along the jaw, brows, nose, eyes and lips. Each curve ends in our points."""
_BODY_COLOUR, _FACE_COLOUR = (255, 150, 30), (128, 0, 0)
_FINGER_COLOURS = ((200, 30, 30), (30, 30, 200), (30, 160, 30), (0, 160, 170), (170, 60, 170))
_HAND_COLOURS = (_BODY_COLOUR, *(colour for colour in _FINGER_COLOURS for _ in range(4)))
_MOST_NORMALISED = 20
"""A file with no larger coordinate is in shoulder widths, and not in pixels."""
_MOST_DEPTH_IN_WIDTHS = 0.02
"""Of hands' extent in x and y. With more, their z is in the same unit."""


class Component(NamedTuple):
    """How a channel is written."""

    channel: Points
    name: str
    labels: tuple[str, ...]
    limbs: list[tuple[int, int]]
    colours: tuple[Colour, ...]
    sources: dict[int, tuple[int, int, float]]
    """For each label that is filled, by its index: two of our points, and the second's share."""
    z_scale: float = 1.0


def components_for(channels: list[Points], size: Size) -> tuple[list[Component], int]:
    """What to write, and with how many axes. Hands or a face make the file Holistic's kind."""
    held = {channel.name: channel for channel in channels}
    has_face = FACE.name in held
    has_hands = any(hand.name in held for hand in HANDS.values())
    if not (has_face or has_hands):
        return list(map(_plain, channels)), max(len(channel.axes) for channel in channels)
    body = _among(BODY, _BODY_LABELS, BODY.skeleton.drawn_edges if has_face else None)
    components = [body, *([_mesh()] if has_face else [])]
    for hand in HANDS.values() if has_hands else ():
        # Holistic's z is in widths of the picture.
        components.append(_plain(hand)._replace(colours=_HAND_COLOURS, z_scale=1 / size[0]))
    written = {component.channel.name for component in components}
    return components + [_plain(c) for c in channels if c.name not in written], 3


def _plain(channel: Points) -> Component:
    return _among(channel, layouts_for(channel, "pose")[0].labels)


def _among(
    channel: Points, labels: tuple[str, ...], edges: list[tuple[int, int]] | None = None
) -> Component:
    layout = layouts_for(channel, "pose")[0]
    places = list(map(labels.index, layout.labels))
    limbs = [(places[a], places[b]) for a, b in edges or channel.skeleton.edges]
    sources = {place: (point, point, 0.0) for point, place in enumerate(places)}
    return Component(channel, layout.group, labels, limbs, (_BODY_COLOUR,), sources)


def _mesh() -> Component:
    """`reduce_holistic` keeps only the curves, so their other vertices are put between ours."""
    face = _among(FACE, tuple(map(str, range(_MESH_POINTS))))
    sources = dict(face.sources)
    for curve in _MESH_CURVES:
        ours = [step for step, vertex in enumerate(curve) if vertex in face.sources]
        for first, last in pairwise(ours):
            ends = face.sources[curve[first]][0], face.sources[curve[last]][0]
            for step in range(first + 1, last):
                sources[curve[step]] = *ends, (step - first) / (last - first)
    limbs = [limb for curve in _MESH_CURVES for limb in pairwise(curve)]
    return face._replace(limbs=limbs, colours=(_FACE_COLOUR,), sources=sources)


def drop_guesses(
    body: Series, labels: list[tuple[str, str]], confidence: np.ndarray, size: Size
) -> None:
    """MediaPipe guesses at joints outside the picture. `confidence` is that of all `labels`."""
    ours = layouts_for(BODY, "pose")[0]
    names = tuple(name for component, name in labels if component == ours.group)
    xy = body.values[..., :2]
    if names in ((), ours.labels) or not (np.abs(xy) > _MOST_NORMALISED).any():
        return
    outside = ((xy < 0) | (xy > size)).any(axis=-1)
    if names == _BODY_LABELS:
        # We write these names too, but never an ear.
        outside &= confidence[:, [labels.index((ours.group, "LEFT_EAR"))]] > 0
    body.values[outside] = body.confidence[outside] = np.nan


def depth_scale(hand: Series, width: int) -> float:
    """What a hand's z is multiplied by to be in the unit of x, which in some files it is."""
    values = hand.values[:: len(hand.values) // 1000 + 1]
    extent = np.nansum(np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1), axis=0)
    return 1.0 if extent[2] > _MOST_DEPTH_IN_WIDTHS * np.hypot(*extent[:2]) else max(width, 1)
