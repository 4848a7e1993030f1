import numpy as np
import pytest
from support.clips import ACTOR, RATE
from support.commands import kinesic as command
from support.tracks import bodies

import kinesic
from kinesic.io.video import VideoFile
from kinesic.train import adapt as adapting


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
