"""Whole studies: finding and pairing files, conditions, and files that fail."""

from pathlib import Path

import numpy as np
import pandas
import pympi
import pytest
from support.commands import assert_refused, kinesic
from support.signer import signer
from support.sittings import CHEST, FACE, LAP, sitting
from support.tracks import bodies, heads, standing

import kinesic as api
from kinesic.analysis.conditions import Conditions
from kinesic.analysis.doubt import anybody_in_doubt
from kinesic.analysis.thresholds import DEFAULTS, Thresholds
from kinesic.core.errors import KinesicError
from kinesic.evaluate.tier_score import TierScore
from kinesic.io.pairing import paired
from kinesic.jobs.study_files import StudyFiles


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def code(path, label, video=None):
    project = pympi.Eaf()
    project.add_tier("arms")
    project.add_annotation("arms", 1000, 2500, label)
    if video:
        project.add_linked_file(f"file:///elsewhere/{video}", mimetype="video/mp4")
    project.to_file(made(path))


@pytest.fixture
def study(tmp_path):
    for name, place in (("p1/talk.npz", CHEST), ("p2/talk.csv", FACE)):
        sitting([(LAP, 1), (place, 0.5), (LAP, 1)]).save(made(tmp_path / "tracks" / name))
    return tmp_path


@pytest.mark.slow
def test_a_study_gives_one_table_with_its_conditions_and_a_bad_file_fails_alone(study):
    signer(80).save(study / "tracks/sign.npz")
    (study / "tracks/bad.npz").write_text("no archive")
    (study / "tracks/sheet.csv").write_text("File;Group;age\np1\\Talk.mp4;a;-1,5\np2/talk;=b;2\n")
    arguments = "tracks", "--conditions", "tracks/sheet.csv", "-o", "frames.csv"
    result = kinesic("measure", *arguments, cwd=study)
    assert result.returncode == 1
    for words in ("kinesic: bad: failed", "3 done, 1 failed", "No row in", "bad, sign"):
        assert words in result.stderr
    units = pandas.read_csv(study / "frames-events.csv").query("tier == 'gestures'")
    assert units.iloc[:, :4].astype(object).fillna("").to_dict("list") == {
        "file": ["p1/talk", "p2/talk", "sign"], "Group": ["a", "'=b", ""], "age": [-1.5, 2, ""],
        "person": [0, 0, 0],
    }  # fmt: skip
    np.testing.assert_allclose(units["size"][:2], [0.95, 1.75], atol=0.01)
    assert units.index_flexion.notna().tolist() == [False, False, True]
    assert pandas.read_csv(study / "frames.csv").file.value_counts().tolist() == [88, 88, 80]


@pytest.mark.slow
def test_annotations_are_paired_by_name_or_by_the_video_that_they_link(study):
    code(study / "elan/p1/Talk.eaf", "first")
    code(study / "elan/p2/by Ann.eaf", "second", video="talk.mp4")
    result = kinesic("measure", "tracks/*/*", "--annotations", "elan", "--tier", "arms", cwd=study)
    assert result.returncode == 0, result.stderr
    table = pandas.read_csv(study / "study-events.csv")
    assert table[["file", "label"]].to_numpy().tolist() == [
        ["p1/talk", "first"],
        ["p2/talk", "second"],
    ]


@pytest.mark.slow
def test_annotate_and_convert_mirror_a_study_into_a_folder(study):
    code(study / "elan/p1/talk.eaf", "first")
    formats = "--format", "eaf", "--format", "textgrid"
    result = kinesic("annotate", "tracks", "--into", "elan", "-o", "out", *formats, cwd=study)
    assert "p2/talk: failed: no project" in result.stderr
    tiers = pympi.Eaf(study / "out/p1/talk-kinesic.eaf").get_tier_names()
    assert {"arms", "person0_gestures"} <= set(tiers)
    assert (study / "out/p1/talk.TextGrid").exists()
    assert kinesic("convert", "tracks", "-o", "out", "--format", "npz", cwd=study).returncode == 0
    assert api.load(study / "out/p2/talk.npz").xy[:, 0, 8, 1].min() == 80
    assert_refused(kinesic("convert", "tracks", "-o", "a.pose", cwd=study), "one folder")


@pytest.mark.slow
def test_attention_sums_up_each_drive(tmp_path):
    time = np.arange(100) / 10
    for name, seconds in (("a", 1), ("b", 3)):
        heads(time, np.outer(time < seconds, (60, 0, 0))).save(
            made(tmp_path / f"drives/{name}.csv")
        )
    assert kinesic("attention", "drives", cwd=tmp_path).returncode == 0
    summary = pandas.read_csv(tmp_path / "drives-summary.csv")
    assert summary[["file", "share_away", "looks_away"]].to_numpy().tolist() == [
        ["a", 0.1, 0],
        ["b", 0.3, 1],
    ]
    assert pandas.read_csv(tmp_path / "drives-glances.csv").confidence.between(0, 1).all()


def test_saved_tracks_stand_for_their_recording_and_other_files_are_passed_over(tmp_path):
    names = ["videos/p1/a.mp4", "videos/p2/a.mp4", "videos/b.mov", "videos/b.MP4", "c.npz",
             "tracks/p2/a.npz", "tracks/p2/a.pose", "tracks/b.mov.npz", "notes.csv",
             "c-events.csv", "videos/._a.mp4", "notes.txt", "figures/a.pdf"]  # fmt: skip
    for name in names:
        made(tmp_path / name).write_text("x")
    (files := StudyFiles()).add(tmp_path)
    assert {m.name: m.source.relative_to(tmp_path).as_posix() for m in files.members()} == {
        "c": "c.npz", "videos/b.MP4": "videos/b.MP4", "videos/b.mov": "tracks/b.mov.npz",
        "videos/p1/a": "videos/p1/a.mp4", "videos/p2/a": "tracks/p2/a.npz",
    }  # fmt: skip
    assert files.other_tables == [tmp_path / "notes.csv"]


def test_nobody_gets_the_file_of_a_namesake():
    first, second = Path("videos/p1/a.mp4"), Path("videos/p2/a.mp4")
    own, stray = Path("elan/p1/a.eaf"), Path("elan/p3/a.eaf")
    assert paired([own, stray], [first, second]) == paired([own, stray], [first]) == {first: [own]}
    assert paired([stray], [second]) == {}


def conditions(tmp_path, text, names=("p1/a", "p2/a", "b.1")):
    (tmp_path / "sheet.csv").write_text(text, "utf-8-sig")
    return Conditions(tmp_path / "sheet.csv", names)


def test_a_sheet_may_have_a_title_and_a_row_for_each_person(tmp_path):
    sheet = conditions(
        tmp_path, "Study 1\n\nrole\tFile name\tperson\nx\tC:\\d\\B.1.mov\t1\n\t\t\ny\tb.1\t0\n"
    )
    ((name, values),) = [(c.name, c.values) for c in sheet.columns("b.1", np.array([0, 1, 2]))]
    assert (name, values.tolist()) == ("role", ["y", "x", ""])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,group\na.mp4,1", "may be p1/a or p2/a"),
        ("file,group\nb.1,1\nb.1,2", "lines 2 and 3"),
        ("file,group\nb.1,1,5", "line 2: there is a cell under no heading"),
        ("file,group\nc,1", "names none of the recordings"),
        ("who,group\nb.1,1", "the column file"),
    ],
)
def test_an_unclear_sheet_is_refused(tmp_path, text, cause):
    with pytest.raises(KinesicError, match=cause):
        conditions(tmp_path, text)


@pytest.mark.slow
def test_thresholds_change_the_events_and_are_recorded_with_them(study):
    (study / "mine.toml").write_text("[Gestures]\nleast-excursion-widths = 1")
    arguments = "measure", "tracks", "--events", "a.csv", "--overwrite"
    kinesic(*arguments, "--thresholds", "mine.toml", cwd=study)
    assert pandas.read_csv(study / "a.csv").query("tier == 'gestures'").file.tolist() == ["p2/talk"]
    assert (
        Thresholds.read(study / "a.thresholds.toml")
        == Thresholds.read(study / "mine.toml")
        != DEFAULTS
    )
    kinesic(*arguments, cwd=study)
    assert Thresholds.read(study / "a.thresholds.toml") == DEFAULTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[gesture]", "did you mean gestures"),
        ("[rest]\nradius = 1", "did you mean radius_widths"),
        ("settled_seconds = 1", r"under the line \[rest\]"),
        ("[rest]\nsettled_seconds = '3'", "without quotes"),
        ("[rest]\nsettled_seconds = nan", "above 0"),
        ("[rest]\nsettled_seconds = 1,5", "line 2"),
        ("version = 2", "newer"),
    ],
)
def test_bad_thresholds_are_refused(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(KinesicError, match=cause):
        Thresholds.read(tmp_path / "a.toml")


def test_a_tiers_score_has_its_known_counts_offsets_and_kappa():
    coded, found = np.array([[1, 3], [5, 7.0]]), np.array([[1.5, 3], [5, 5.5], [6.5, 7], [9.5, 11]])
    score = TierScore.of(coded, found, 0, 10)
    assert (score.coded, score.found, score.offsets.tolist()) == (2, 4, [[0.5, 0]])
    assert score.kappa == (score + score).kappa == pytest.approx((0.8 - 0.54) / (1 - 0.54))


def test_the_second_persons_doubt_counts():
    filled = np.zeros((50, 11), bool)
    filled[:5, 7] = True
    second = standing(50)
    second[20:30] = np.nan
    lost, unsure = anybody_in_doubt(bodies(np.arange(50) / 25, standing(50), second, filled=filled))
    assert (lost.sum(), unsure.sum()) == (10, 5)


def test_a_sheets_accents_and_signs_are_made_plain_and_other_spellings_are_pointed_out(tmp_path):
    text = "file,who,dose\np1/a,Zo\xeb,\N{MINUS SIGN}2\np2/a,Zoe\u0308,1\nb.1,ZO\xcb.,1"
    sheet = conditions(tmp_path, text)
    assert [column.values[0] for column in sheet.columns("p1/a", np.zeros(1))] == ["Zo\xeb", "-2"]
    assert list(sheet.look_alikes()) == ["who is ZO\xcb. and Zo\xeb"]


@pytest.mark.slow
def test_eval_scores_a_tier_over_a_study(study):
    for name in ("p1", "p2"):
        code(study / f"tracks/{name}/talk.eaf", "Point")
    arguments = "eval", "tracks", "--tier", "arms"
    total = kinesic(*arguments, "--label", "point", cwd=study).stdout.splitlines()[3].split()
    assert total[:6] == ["all", "2", "2", "2", "100.0%", "100.0%"]
    assert max(float(total[6]), float(total[8])) <= 0.04
    holds = kinesic(*arguments, "--against", "right_hand:hold", cwd=study).stdout
    assert holds.splitlines()[3].split()[:4] == ["all", "2", "2", "0"]


@pytest.mark.slow
def test_each_coded_pantomime_is_one_unit(shared):
    result = kinesic("eval", shared / "cases/gestures", "--tier", "arms", "--label", "movement")
    assert result.stdout.splitlines()[-2].split()[:4] == ["all", "7", "7", "7"]
