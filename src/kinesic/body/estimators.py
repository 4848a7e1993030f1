"""The estimator that suits a pair of models."""

from kinesic.body.estimate import BodyEstimator
from kinesic.body.regress import RegressionEstimator
from kinesic.models.model import BODY_REGRESSION, Model, ModelPath, OpenModel

AnyBodyEstimator = BodyEstimator | RegressionEstimator


def body_estimator(
    finder: Model, pose: Model, mirrored: bool = False, open_model: OpenModel = Model.open
) -> AnyBodyEstimator:
    estimator = RegressionEstimator if pose.card.task == BODY_REGRESSION else BodyEstimator
    return estimator(finder, pose, mirrored, open_model)


def open_body_estimator(
    finder: ModelPath = None, pose: ModelPath = None, mirrored: bool = False
) -> AnyBodyEstimator:
    models = Model.open("body-finder", finder), Model.open("body-pose", pose)
    return body_estimator(*models, mirrored)
