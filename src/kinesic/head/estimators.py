"""The estimator that suits a pair of models."""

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
