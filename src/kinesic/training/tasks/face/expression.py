"""What the face's signals mean. They are lengths in the head's own frame, so a turn leaves them."""

import numpy as np

from kinesic.core.face import EXPRESSION

EYE_SPAN_MM = 90.0
"""Every face is first scaled to this distance between the eyes' outer corners."""
RIGHT_LIDS, LEFT_LIDS = ([37, 38], [41, 40]), ([43, 44], [47, 46])
"""The upper points, and the lower ones that they close upon."""
_EYE_CORNERS = [36, 39, 42, 45]

# The median face of 300-W, in millimetres.
_EYE_OPENING, _BROW_HEIGHT, _INNER_BROW_HEIGHT, _BROW_GAP = 8.2, 24.0, 19.6, 24.4
_BROW_AT_REST, _BROW_RANGE_MM = 0.3, 18.0
"""Brows rest above 0, so that the movements of low brows are not cut off."""
_WIDEST_OPENING_MM = 40.0
_NARROWEST_MOUTH_MM, _WIDEST_MOUTH_MM = 30.0, 80.0


def expression_of(shape: np.ndarray) -> np.ndarray:
    """From (..., 68, 3) in the head frame, the signals (..., 7). They may pass 0 and 1 a little."""
    x, y, _ = np.moveaxis(scaled_to_eyes(shape), -1, 0)

    def drop(upper: list[int], lower: list[int]) -> np.ndarray:
        return np.asarray(y[..., lower].mean(axis=-1) - y[..., upper].mean(axis=-1))

    def brow(millimetres: np.ndarray) -> np.ndarray:
        return _BROW_AT_REST + millimetres / _BROW_RANGE_MM

    lowered = _INNER_BROW_HEIGHT - drop([21, 22], _EYE_CORNERS)
    drawn_together = _BROW_GAP - (x[..., 22] - x[..., 21])
    mouth = x[..., 54] - x[..., 48]
    signals = {
        "left_eye_closure": 1 - np.maximum(drop(*LEFT_LIDS), 0) / _EYE_OPENING,
        "right_eye_closure": 1 - np.maximum(drop(*RIGHT_LIDS), 0) / _EYE_OPENING,
        "left_brow_raise": brow(drop([23, 24, 25], [42, 45]) - _BROW_HEIGHT),
        "right_brow_raise": brow(drop([18, 19, 20], [36, 39]) - _BROW_HEIGHT),
        "frown": brow(lowered + drawn_together),
        "mouth_opening": np.maximum(drop([61, 62, 63], [65, 66, 67]), 0) / _WIDEST_OPENING_MM,
        "mouth_width": (mouth - _NARROWEST_MOUTH_MM) / (_WIDEST_MOUTH_MM - _NARROWEST_MOUTH_MM),
    }
    return np.stack([signals[label] for label in EXPRESSION.labels], axis=-1)


def scaled_to_eyes(shape: np.ndarray) -> np.ndarray:
    span = np.linalg.norm(shape[..., 45, :] - shape[..., 36, :], axis=-1)
    return np.asarray(shape * (EYE_SPAN_MM / span)[..., None, None])
