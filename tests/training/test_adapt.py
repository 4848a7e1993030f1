import numpy as np
import pytest
from support.clips import ACTOR, RATE
from support.commands import kinesic as command
from support.tracks import bodies

import kinesic
from kinesic.evaluate.body_score import BodyScore
from kinesic.io.video import VideoFile
from kinesic.training import adapt as adapting


def test_the_users_labels_move_the_model(clip, tmp_path):
    time = np.arange(150) / RATE
    own = np.array([ACTOR.joints(t) for t in time])
    own[:, 0, 1] -= 0.2 * ACTOR.width
    bodies(time, own).save(tmp_path / "own.csv")
    result = command(
        "adapt", clip, "--labels", "own.csv", "--steps", 80, "-o", "me.onnx", cwd=tmp_path
    )
    assert "Against your labels, on 24 held-out frames" in result.stdout, result.stderr
    before, after = (
        kinesic.track_body(clip, model=m, end=1).xy[:, 0] for m in (None, tmp_path / "me.onnx")
    )
    assert np.abs(after - own[:25])[:, 0].mean() < 0.5 * np.abs(before - own[:25])[:, 0].mean()
    assert np.abs(after - own[:25]).max() < 0.2 * ACTOR.width


@pytest.mark.parametrize(
    ("own", "teacher", "worse"),
    [(0.04, 0.09, False), (0.04, 0.15, True), (0.06, 0.03, True), (None, 0.09, True)],
)
def test_only_the_users_labels_excuse_a_small_step_from_the_teacher(own, teacher, worse):
    def check(error):
        before, after = (BodyScore(np.full((3, 11), e), np.ones((3, 11))) for e in (0.05, error))
        return adapting.Check("", before, after)

    assert adapting.is_worse([check(error) for error in (own, teacher) if error]) == worse


def test_a_worse_model_is_not_written(clip, tmp_path, monkeypatch):
    recipe_for = adapting._recipe

    def reckless(*arguments):
        recipe = recipe_for(*arguments)
        return recipe.model_copy(
            update={"schedule": recipe.schedule.model_copy(update={"rate": 0.02})}
        )

    monkeypatch.setattr(adapting, "_recipe", reckless)
    with VideoFile(clip) as video, pytest.raises(kinesic.KinesicError, match="worse"):
        adapting.adapt(video, tmp_path / "me.onnx", steps=3)
    assert not list(tmp_path.iterdir())
