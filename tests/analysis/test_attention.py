import numpy as np
import pandas
import pytest
from support.commands import assert_refused, kinesic
from support.tracks import bodies, heads, standing

from kinesic import KinesicError, load
from kinesic.analysis.attention import attention_of
from kinesic.analysis.motion import motions_in
from kinesic.analysis.zones import Zones
from kinesic.core.rotation import from_angles

ZONES = """
look_away_seconds = 1.5
[[zone]]
name = "road"
radius = 15
[[zone]]
Name = "=phone, \\"low\\""
yaw = [50, 20]
pitch = [10, 60]
"""


def drive(*looks):
    """Each look is seconds, yaw and pitch. The camera is mounted askew."""
    angles = np.concatenate([np.tile((y, p, 0), (round(20 * s), 1)) for s, y, p in looks])
    return heads(np.arange(len(angles)) / 20, angles, tilt=from_angles(25, -20, 5))


def attention(*looks):
    return attention_of(motions_in(drive(*looks))[0], Zones())


def spans(result, tier):
    return [(e.label, round(e.start, 3), round(e.end, 3)) for e in result.events if e.tier == tier]


def test_glances_shares_and_long_looks():
    result = attention((10, 0, 0), (2, 40, 0), (4, 10, 5), (3, 0, 35), (1, 0, 0))
    assert [label for label, *_ in spans(result, "glances")] == ["road", "away"] * 2 + ["road"]
    assert spans(result, "look_away") == [("look away", 16, 19)]
    assert result.share_away == pytest.approx(0.25)


def test_lost_tracking_is_unknown_and_does_not_end_a_look_away():
    result = attention(
        (10, 0, 0), (3, np.nan, 0), (4, 0, 0), (1, 60, 0), (1, np.nan, 0), (1, 60, 0)
    )
    assert spans(result, "glances")[1] == ("unknown", 10, 13)
    assert spans(result, "look_away") == [("look away", 17, 20)]
    assert result.shares == pytest.approx({"road": 0.7, "unknown": 0.2, "away": 0.1})


def test_sweeping_past_the_road_does_not_end_a_look_away():
    result = attention((10, 0, 0), (1.5, 60, 0), (0.1, 0, 0), (1.5, -60, 0), (1, 0, 0))
    assert spans(result, "look_away") == [("look away", 10, 13.1)]


def test_time_without_frames_is_unknown():
    tracks = heads(np.r_[0:40, 100:140] / 20, np.zeros((80, 3)))
    assert spans(attention_of(motions_in(tracks)[0], Zones()), "glances")[1] == ("unknown", 2, 5)


@pytest.mark.parametrize("suffix", ["csv", "npz", "parquet"])
def test_saved_tracks_keep_their_zero_though_the_head_is_mostly_turned_away(tmp_path, suffix):
    tracks = heads(np.arange(200) / 20, np.repeat([(0, 0, 0), (50, 0, 0)], (40, 160), axis=0))
    tracks.with_metadata(frames={"zero": {"0": np.eye(4).tolist()}}).save(tmp_path / "first.csv")
    load(tmp_path / "first.csv").save(path := tmp_path / f"again.{suffix}")
    result = attention_of(motions_in(load(path))[0], Zones())
    assert spans(result, "glances") == [("road", 0, 2), ("away", 2, 10)]


def test_the_command_with_zones_of_ones_own(tmp_path):
    (tmp_path / "zones.toml").write_text(ZONES, encoding="utf-8-sig")
    drive((8, 0, 0), (2, 35, 30)).save(tmp_path / "drive.csv")
    result = kinesic("attention", "drive.csv", "--zones", "zones.toml", cwd=tmp_path)
    assert "away 20.0% of the time, unknown 0.0%, looks away of over 1.5 s: 1" in result.stdout
    labels = pandas.read_csv(tmp_path / "drive-glances.csv").label.tolist()
    assert labels == ["road", '\'=phone, "low"', "look away"]
    bodies(np.arange(3) / 25, standing(3)).save(tmp_path / "talk.csv")
    assert_refused(kinesic("attention", "talk.csv", cwd=tmp_path), "head tracks")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("radius", "radios", "unknown key radios"),
        ('"road"', '"mirror"', "no zone with attentive"),
        ("[50, 20]", "50", "two angles"),
        ("[[zone]]\nname", "[[zones]]\nname", "zone"),
        ("1.5", "1,5", "line 2"),
        ("15", '"15"', "without quotes"),
        (ZONES, "", "empty"),
    ],
)
def test_bad_zones_name_their_fault(tmp_path, old, new, cause):
    (tmp_path / "zones.toml").write_text(ZONES.replace(old, new))
    with pytest.raises(KinesicError, match=cause):
        Zones.read(tmp_path / "zones.toml")
