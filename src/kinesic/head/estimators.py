"""The estimator that suits a pair of models."""

from contextlib import suppress

from kinesic.core.errors import KinesicError
from kinesic.head.estimate import HeadEstimator
from kinesic.head.find import HeadFinder
from kinesic.head.regress import RegressionEstimator, RegressionFinder
from kinesic.models.model import HEAD_REGRESSION, Model, ModelPath

AnyHeadEstimator = HeadEstimator | RegressionEstimator


def head_estimator(finder: Model, pose: Model) -> AnyHeadEstimator:
    find = RegressionFinder(finder) if finder.card.task == HEAD_REGRESSION else HeadFinder(finder)
    estimator = RegressionEstimator if pose.card.task == HEAD_REGRESSION else HeadEstimator
    return estimator(find, pose)


def open_head_estimator(finder: ModelPath = None, pose: ModelPath = None) -> AnyHeadEstimator:
    return head_estimator(Model.open("head-finder", finder), Model.open("head-pose", pose))


def are_for_faces(pose: ModelPath, finder: ModelPath) -> bool:
    """Whether the user's own models are for colour and infrared, and not for depth."""
    for task, path in (("face", pose), ("face-finder", finder)):
        with suppress(KinesicError):
            if path not in (None, "default") and Model.open(task, path):
                return True
    return False
