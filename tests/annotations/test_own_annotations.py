"""The user's files are written by pympi-ling, or are real."""

import numpy as np
import pandas
import pympi
import pytest
from support.commands import assert_refused, kinesic
from support.signer import signer
from support.sittings import CHEST, FACE, LAP, sitting

from kinesic.analysis.measures import Analysis
from kinesic.analysis.motion import Motion, motions_in
from kinesic.annotations.coding import Annotation, OwnTier
from kinesic.annotations.own import read_tiers
from kinesic.annotations.own_events import likeliest_person, own_blocks, own_events
from kinesic.core.errors import KinesicError

RIGHT = [(LAP, 1), (CHEST, 0.5), (LAP, 4), (FACE, 1), (LAP, 1)]
LEFT = [(LAP, 3.5), (FACE, 0.5), (LAP, 1.5), (CHEST, 1), (LAP, 1)]
CODED = [
    Annotation("point", 1, 2.5),
    Annotation('=wave, "é"', 3.5, 5),
    Annotation("none", 5.4, 6),
    Annotation("frame", 6.5, 8.5),
]


def write_project(path, origin=0):
    project = pympi.Eaf()
    project.add_linked_file("file:///elsewhere/talk.mp4", mimetype="video/mp4", time_origin=origin)
    project.add_linguistic_type("note", "Symbolic_Association", timealignable=False)
    project.add_tier("Gesture")
    project.add_tier("size", "note", parent="Gesture")
    for label, start, end in CODED:
        project.add_annotation(
            "Gesture", int(1000 * start) - origin, int(1000 * end) - origin, label
        )
    project.add_ref_annotation("size", "Gesture", 4000 - origin, "large")
    project.to_file(path)


def table_of(tracks, tier, **options):
    analysis = Analysis(Motion(tracks, 0))
    (columns,) = own_blocks(analysis, tier, own_events(analysis, tier, 0, **options), None)
    return pandas.DataFrame({column.name: column.values for column in columns})


@pytest.mark.slow
def test_each_annotation_gets_a_row_about_its_hand_on_the_tracks_clock(tmp_path):
    sitting(RIGHT, LEFT).with_metadata(media_offset=0.25).save(tmp_path / "talk.npz")
    write_project(tmp_path / "own.eaf", origin=750)
    text = (tmp_path / "own.eaf").read_text("utf-8").replace('ORIGIN="750"', 'ORIGIN="1000"')
    (tmp_path / "own.eaf").write_text(text, "utf-8")
    arguments = "measure", "talk.npz", "--annotations", "own.eaf", "--events", "out.csv"
    assert_refused(kinesic(*arguments, "--tier", "arms", cwd=tmp_path), "no tier 'arms'", "Gesture")
    assert kinesic(*arguments, "--tier", "gesture", cwd=tmp_path).returncode == 0
    assert [path.name for path in tmp_path.glob("*.csv")] == ["out.csv"]
    table = pandas.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert table.label.tolist() == ["point", '\'=wave, "é"', "none", "frame"]
    assert (table.start.tolist(), table.annotation_start[0]) == ([1, 3.5, 5.4, 6.5], 0.25)
    assert table.hand.tolist() == ["right", "left", "", "both"]
    assert table.measured_hand[[0, 1, 3]].tolist() == ["right", "left", "right"]
    np.testing.assert_allclose(table["size"], [0.95, 1.75, 0, 1.75], atol=0.01)
    np.testing.assert_allclose(table.left_path_length, [0, 3.5, 0, 1.9], atol=0.03)
    np.testing.assert_allclose(table.hold_time, [0.5, 0.5, 0, 1], atol=0.12)
    assert table.tier_size.tolist() == ["", "large", "", ""]


@pytest.mark.parametrize(
    ("name", "given", "hand"),
    [("LH-IDgloss", None, "left"), ("A_LeftHand", None, "left"), ("left speaker", None, "right"),
     ("RH", "left", "left")],
)  # fmt: skip
def test_the_tiers_name_or_the_user_may_say_the_hand(name, given, hand):
    table = table_of(sitting(RIGHT, LEFT), OwnTier(name, CODED[:1]), hand=given)
    assert (table.hand[0], table["size"][0] > 0.9) == (hand, hand == "right")


def test_a_point_an_annotation_past_the_end_and_an_empty_tier_are_borne():
    tier = OwnTier("a", [Annotation("apex", 1.24, 1.24), Annotation("late", 60, 61)])
    table = table_of(sitting(RIGHT), tier)
    assert table.peak_speed[0] == pytest.approx(1.875 * 0.95 / 0.5, rel=0.08)
    assert (table.confidence.tolist(), table.measured_hand[1]) == ([0.875, 0], "")
    assert table.loc[1, ["peak_speed", "size", "peak_time"]].isna().all()
    assert table_of(sitting(RIGHT), OwnTier("a", [])).columns.equals(table.columns)


def test_hands_and_face_are_measured_too():
    row = table_of(signer(50), OwnTier("RH", [Annotation("a", 0.2, 1.5)])).iloc[0]
    assert row.index_flexion == row.right_index_flexion < 20
    assert (row.fingers_direction, row.face_distance) == ("up", row.right_face_distance)
    assert row.head_peak_speed == pytest.approx(62, rel=0.05)
    assert np.isfinite(row[["brow_raise", "mouth_open", "hands_distance"]].astype(float)).all()


def test_a_tier_is_about_the_person_who_moves_in_it():
    analyses = list(map(Analysis, motions_in(sitting(RIGHT, people=3))))
    assert likeliest_person(analyses, np.array([1.0]), np.array([2.5])).motion.person == 2


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("mode", ["normal", "short"])
def test_textgrids_in_each_of_praats_forms(tmp_path, mode, codec):
    grid = pympi.TextGrid(xmax=10)
    intervals, points = grid.add_tier("g [1]"), grid.add_tier("apex", "TextTier")
    for label, start, end in CODED:
        intervals.add_interval(start, end, label)
    points.add_point(1.25, "2 !")
    grid.to_file(path := tmp_path / "a.TextGrid", mode=mode)
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(codec))
    first, second = read_tiers(path, ["g [1]", "APEX"], None)
    assert (first.annotations, second.annotations) == (CODED, [("2 !", 1.25, 1.25)])
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(KinesicError, match="not a whole TextGrid"):
        read_tiers(path, ["apex"], None)


def test_unaligned_subdivisions_share_their_parents_time(tmp_path):
    project = pympi.Eaf()
    project.add_linguistic_type("phases", "Time_Subdivision")
    project.add_tier("unit")
    project.add_tier("phase", "phases", parent="unit")
    project.timeslots = {"ts1": 1000, "ts2": 1100, "ts3": None, "ts4": None, "ts5": 4000}
    project.tiers["unit"][0]["a1"] = ("ts1", "ts5", "wave", None)
    for label, first, second in ("b34", "a13", "c45"):
        project.tiers["phase"][0][f"a1{first}"] = (f"ts{first}", f"ts{second}", label, None)
    project.to_file(tmp_path / "a.eaf")
    unit, phase = read_tiers(tmp_path / "a.eaf", ["unit", "phase"], None)
    assert phase.annotations == [("a", 1, 2), ("b", 2, 3), ("c", 3, 4)]
    assert (unit.related, phase.related) == ({"phase": ["a b c"]}, {"unit": ["wave"] * 3})


def test_the_dependent_tiers_of_a_real_project(shared):
    speech, words, glosses = read_tiers(
        shared / "formats/turkish.eaf", ["P-Spch", "P-Word", "P-Gloss"], None
    )
    assert speech.related["P-Word"][0] == speech.annotations[0].label
    assert words.annotations[1] == (
        "akşam",
        pytest.approx(0.04 + 3.55 / 6),
        pytest.approx(0.04 + 3.55 / 3),
    )
    assert len(glosses.annotations) == len(
        pympi.Eaf(shared / "formats/turkish.eaf", suppress_version_warning=True).tiers["P-Gloss"][1]
    )
    assert glosses.related["P-Word"][0] == "dün"
