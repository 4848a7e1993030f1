"""Read back with pympi-ling."""

from xml.etree import ElementTree

import numpy as np
import pandas
import pympi
import pytest
from support.commands import assert_refused, kinesic
from support.tracks import performed

from kinesic.synth.performance import Performance

PERFORMANCE = Performance(1, 20)
VIDEO = 'a <talk> & "more".mp4'
TIERS = ["left_hand", "right_hand", "rest", "nods", "shakes", "doubtful"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "media").mkdir()
    (tmp_path / "out").mkdir()
    (tmp_path / "media" / VIDEO).write_bytes(b"only linked")
    tracks = performed(PERFORMANCE, 25)
    tracks.series["body"].values[:5] = tracks.series["body"].confidence[:5] = np.nan
    tracks.save(tmp_path / "talk.npz")
    return tmp_path


def annotate(folder, *more):
    return kinesic("annotate", "talk.npz", "--recording", f"media/{VIDEO}", *more, cwd=folder)


def test_a_new_project_a_textgrid_and_a_table_agree(folder):
    assert annotate(folder, "-o", "out/a.eaf", "-o", "a.TextGrid", "-o", "a.csv").returncode == 0
    project, grid = pympi.Eaf(folder / "out/a.eaf"), pympi.TextGrid(folder / "a.TextGrid")
    events = pandas.read_csv(folder / "a.csv")
    assert list(project.get_tier_names()) == [f"person0_{name}" for name in TIERS]
    assert len(events) == len(PERFORMANCE.events) + 1
    for name, own in events.groupby("tier"):
        rows = [(round(1000 * e.start), round(1000 * e.end), e.label) for e in own.itertuples()]
        assert project.get_annotation_data_for_tier(f"person0_{name}") == rows
        intervals = grid.get_tier(f"person0_{name}").get_intervals()
        assert [
            (round(1000 * a), round(1000 * b), text) for a, b, text in intervals if text
        ] == rows
    assert project.media_descriptors[0]["RELATIVE_MEDIA_URL"] == f"../media/{VIDEO}"

    curves, description = project.linked_file_descriptors
    source = ElementTree.parse(folder / "out" / description["RELATIVE_LINK_URL"]).find(
        "tracksource"
    )
    assert source.get("source-url") == curves["LINK_URL"]
    assert [pos.get("col") for pos in source.iter("pos")] == ["1", "2", "3"]
    lines = (folder / "out" / curves["RELATIVE_LINK_URL"]).read_text().splitlines()
    assert (len(lines), lines[0], lines[5]) == (500, "0.000,NaN,NaN,NaN", "0.200,0.000,0.000,0.000")


def test_into_keeps_everything_of_the_users_project(folder):
    own = pympi.Eaf(author="me")
    own.add_linked_file(
        f"file:///elsewhere/{VIDEO}", f"./media/{VIDEO}", "video/mp4", time_origin=1000
    )
    own.add_linguistic_type("gloss", "Symbolic_Association", timealignable=False)
    own.add_tier("person0_nods")
    own.add_tier("translation", "gloss", parent="person0_nods")
    own.add_annotation("person0_nods", 3000, 9000, "é <b> &\n  two lines")
    own.add_ref_annotation("translation", "person0_nods", 4000, "yes")
    own.to_file(folder / "own.eaf")
    text = (folder / "own.eaf").read_text().replace("<TIME_ORDER", "<!-- mine --><TIME_ORDER")
    (folder / "own.eaf").write_text(text)

    assert annotate(folder, "--into", "own.eaf", "-o", "out/both.eaf").returncode == 0
    assert (folder / "own.eaf").read_text() == text
    assert "<!-- mine -->" in (folder / "out/both.eaf").read_text()
    before, both = pympi.Eaf(folder / "own.eaf"), pympi.Eaf(folder / "out/both.eaf")
    assert all(both.tiers[name] == tier for name, tier in before.tiers.items())
    assert before.timeslots.items() <= both.timeslots.items()
    assert len(both.annotations) == sum(len(t[0]) + len(t[1]) for t in both.tiers.values())
    assert [m["RELATIVE_MEDIA_URL"] for m in both.media_descriptors] == [f"../media/{VIDEO}"]
    first_nod = next(start for tier, _, start, _ in PERFORMANCE.events if tier == "nods")
    assert both.get_annotation_data_for_tier("person0_nods-2")[0][0] == pytest.approx(
        1000 * first_nod - 1000, abs=80
    )
    assert_refused(annotate(folder, "--into", "own.eaf", "-o", "own.eaf", "--overwrite"), "input")


def test_nothing_is_replaced_or_half_written(folder):
    (folder / "talk_speed.csv").write_text("mine")
    assert_refused(annotate(folder), "talk_speed.csv", "--overwrite")
    (folder / "bad.eaf").write_text("<a>")
    assert_refused(annotate(folder, "--into", "bad.eaf"), "not well-formed")
    assert [path.name for path in folder.glob("*.eaf")] == ["bad.eaf"]
