"""Finding a model's mistakes on the training pictures, to show them more often."""

from pathlib import Path

import numpy as np

from kinesic.body.crop import BodyCrop
from kinesic.body.find import PersonFinder
from kinesic.core.picture import Picture
from kinesic.core.skeleton import RIGHT_WITHIN, WRISTS
from kinesic.core.warp import sample, transform_points
from kinesic.models.model import Model
from kinesic.tracking.estimator import box_change
from kinesic.training.engine.sampling import WeightedSampler
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.negatives import NOT_THE_PERSON, FalseFind
from kinesic.training.tasks.body.people_pool import PeoplePool, Person

_WRONG_WRIST_WEIGHT = 2.2


def false_finds(finder_file: Path, backgrounds: Backgrounds) -> WeightedSampler[FalseFind]:
    """What the finder takes for somebody where nobody is, weighted by its score."""
    finder, pool = PersonFinder(Model.open("body-finder", finder_file)), backgrounds.pool
    weights: dict[FalseFind, float] = {}
    for file in backgrounds.files.items:
        for score, box in zip(*finder(Picture.from_rgb(backgrounds.read(file))), strict=True):
            weights[FalseFind(file, box)] = score**2
    boxed = {p.picture: p for p in pool.trained.items if p.picture.other_people is not None}
    for person in boxed.values():
        for score, box in zip(*finder(Picture.from_rgb(pool.pixels(person)[0])), strict=True):
            if _is_nobody(box, person):
                weights[FalseFind(person, box)] = score**2
    return WeightedSampler(weights)


def _is_nobody(box: np.ndarray, person: Person) -> bool:
    corners, margin = person.unlabelled_regions, 0.5 * box[2]
    within = (corners[:, 0] - margin <= box[:2]) & (box[:2] <= corners[:, 1] + margin)
    return not (within.all(axis=1).any() or (box_change(box, person.boxes) < NOT_THE_PERSON).any())


def emphasise_wrong_wrists(pose_file: Path, pool: PeoplePool) -> None:
    model = Model.open("body-pose", pose_file)
    crop = BodyCrop(*(model.card.preprocessing[key] for key in ("pixels", "span", "drop")))

    def weight(person: Person) -> float:
        view = crop.view(person.box)
        joints = model(sample(pool.pixels(person)[0], view, crop.size)[None])["joints"][0]
        misses = np.linalg.norm(
            transform_points(view, joints[WRISTS, :2]) - person.xy[WRISTS], axis=1
        )
        visible = ~person.picture.hidden[person.index, WRISTS]
        is_wrong = (misses[visible] > RIGHT_WITHIN * person.box[2]).any()
        return _WRONG_WRIST_WEIGHT if is_wrong else 1.0

    pool.reweight(weight)
