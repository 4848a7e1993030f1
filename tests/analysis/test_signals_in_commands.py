import numpy as np
import pandas
import pytest
from support.commands import kinesic
from support.signals import expressive, plateau
from support.sounds import beats, film
from support.tracks import bodies, heads, standing

from kinesic.core.skeleton import WRISTS

TIME = np.arange(250) / 25
STROKES, LAGS = np.array([1.41, 4.5, 7.43]), np.array([0.0, 0.23, -0.17])


def three_gestures():
    """Each is a quick stroke that is fastest at a known time, a hold and a slow return."""
    xy = standing(len(TIME))
    for stroke in STROKES:
        raised = plateau(TIME, stroke, 99, 0.5) - plateau(TIME, stroke + 1.2, 99, 0.9)
        xy[:, WRISTS[1], 1] -= 110 * raised
    return bodies(TIME, xy)


@pytest.mark.slow
@pytest.mark.parametrize(("sound_at", "pictures_at"), [(0, 1.0), (0.4, 0)])
def test_the_lag_of_known_beats_is_right_to_a_frame(tmp_path, sound_at, pictures_at):
    sound = beats(STROKES + LAGS + pictures_at - sound_at, 11)
    film(tmp_path / "talk.mp4", sound, len(TIME), sound_at=sound_at, pictures_at=pictures_at)
    three_gestures().save(tmp_path / "talk.csv")
    assert kinesic("measure", "talk.csv", cwd=tmp_path).returncode == 0
    gestures = pandas.read_csv(tmp_path / "talk-events.csv").query("tier == 'gestures'")
    np.testing.assert_allclose(gestures.loudness_lag, LAGS, atol=1 / 25)

    assert kinesic("annotate", "talk.csv", cwd=tmp_path).returncode == 0
    curves = np.loadtxt(tmp_path / "talk_speed.csv", delimiter=",")
    on_media_clock, loudness = curves[:75, 0], np.nan_to_num(curves[:75, -1])
    assert on_media_clock[loudness.argmax()] == pytest.approx(STROKES[0] + pictures_at, abs=0.04)


@pytest.mark.slow
def test_attention_leaves_eyes_empty_where_they_are_not_measured(tmp_path):
    closure = plateau(TIME, 1, 1.2, 0.001) + plateau(TIME, 4.02, 5.82, 0.001)
    expressive(TIME, eyes=closure).save(tmp_path / "colour.csv")
    heads(TIME, np.zeros((len(TIME), 3))).save(tmp_path / "depth.csv")
    files = "colour.csv", "depth.csv", "--summary", "summary.csv", "-o", "glances.csv"
    assert kinesic("attention", *files, cwd=tmp_path).returncode == 0
    eyes = pandas.read_csv(tmp_path / "summary.csv")[["blinks", "long_closures", "perclos"]]
    np.testing.assert_allclose(eyes, [[1, 1, 0.2], [np.nan] * 3], atol=0.005)
