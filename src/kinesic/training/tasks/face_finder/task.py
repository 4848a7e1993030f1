"""The face finder's task: the person finder's, on other tiles."""

from pathlib import Path
from typing import Any

from kinesic.training.networks.layers import STRIDE
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.finder import BodyFinderTask
from kinesic.training.tasks.body.people_pool import PeoplePool
from kinesic.training.tasks.face_finder.examples import FaceFinderExamples
from kinesic.training.tasks.face_finder.portraits import Portraits, is_face_set


class FaceFinderTask(BodyFinderTask):
    def _examples(self, data: Path) -> FaceFinderExamples:
        faces = [source for source in self.recipe.data if is_face_set(source, data)]
        others = [source for source in self.recipe.data if source not in faces]
        pool = PeoplePool(self.recipe.model_copy(update={"data": others}), data)
        with_people = sum(source.share for source in self.recipe.data if not source.nobody)
        return FaceFinderExamples(
            Backgrounds(pool, data),
            self.recipe.pixels,
            Portraits(faces, data),
            portrait_share=sum(source.share for source in faces) / with_people,
        )

    def preprocessing(self) -> dict[str, Any]:
        return {"stride": STRIDE, "face_pixels": self.examples.mark_pixels}
