"""Catching a wrong depth unit that still gives believable distances, by the size of a head."""

from dataclasses import replace
from pathlib import Path

from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.head.estimators import AnyHeadEstimator
from kinesic.io.depth.infrared import infrared_error, looks_like_infrared

_OTHER_UNITS_MM = (0.25, 0.2, 0.125, 0.1, 0.5, 10.0)
_SURE_CONFIDENCE = 0.75


def check_unit(samples: list[DepthImage], estimator: AnyHeadEstimator, source: Path) -> None:
    """Refuse frames that show no head as they are read, if they are infrared or in another unit."""
    is_infrared = looks_like_infrared(samples)
    if not is_infrared and not all(sample.unit_is_assumed for sample in samples):
        return
    if any(_best_confidence(sample, estimator) > _SURE_CONFIDENCE / 2 for sample in samples):
        return
    if is_infrared:
        raise infrared_error(source)
    fits = {
        unit: sum(_best_confidence(replace(sample, unit=unit), estimator) for sample in samples)
        for unit in _OTHER_UNITS_MM
    }
    best = max(fits, key=lambda unit: fits[unit])
    if fits[best] > _SURE_CONFIDENCE * min(len(samples), 2):
        raise KinesicError(
            f"{source} shows a head of a human size only at about {best:g} mm a unit: pass "
            "--depth-unit with the camera's value (0.2 for TUM, 0.25 for the L515, 1 to insist)"
        )


def _best_confidence(image: DepthImage, estimator: AnyHeadEstimator) -> float:
    scores, boxes = estimator.find(image)
    boxes = boxes[scores >= estimator.thresholds.least_score][:8]
    return float(estimator.estimate([image] * len(boxes), boxes).quality.max()) if len(boxes) else 0
