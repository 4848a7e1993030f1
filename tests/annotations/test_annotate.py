"""Read back with pympi-ling."""

import shutil
from pathlib import PurePosixPath, PureWindowsPath
from xml.etree import ElementTree

import numpy as np
import pandas
import pympi
import pytest
from support.clips import demo_pictures, encode
from support.commands import assert_refused, kinesic
from support.tracks import crowd, performed

from kinesic.annotations import links
from kinesic.synth.performance import Performance

PERFORMANCE = Performance(1, 20)
VIDEO = 'a <talk> & "more".mp4'
TIERS = ["gestures", "left_hand", "right_hand", "rest", "nods", "shakes", "doubtful"]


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


def panels(path):
    root = ElementTree.parse(path).getroot()
    count = int(root.findtext("pref[@key='TimeSeriesViewer.NumberOfPanels']/Int"))
    keys = (f"prefList[@key='TimeSeriesViewer.Panel-{n + 1}']/String" for n in range(count))
    return [[name.text for name in root.iterfind(key)] for key in keys]


def first_nod(path):
    return pympi.Eaf(path).get_annotation_data_for_tier("person0_nods")[0][0]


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
    assert panels(folder / "out/a.pfsx") == [[track.get("name") for track in source.iter("track")]]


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
    nod = next(start for tier, _, start, _ in PERFORMANCE.events if tier == "nods")
    assert both.get_annotation_data_for_tier("person0_nods-2")[0][0] == pytest.approx(
        1000 * nod - 1000, abs=80
    )
    assert_refused(annotate(folder, "--into", "own.eaf", "-o", "own.eaf", "--overwrite"), "input")


def test_nothing_is_replaced_or_half_written(folder):
    (folder / "talk_speed.csv").write_text("mine")
    assert_refused(annotate(folder), "talk_speed.csv", "--overwrite")
    (folder / "bad.eaf").write_text("<a>")
    assert_refused(annotate(folder, "--into", "bad.eaf"), "not well-formed")
    assert [path.name for path in folder.glob("*.eaf")] == ["bad.eaf"]


NOD = 1000 * next(start for tier, _, start, _ in PERFORMANCE.events if tier == "nods")


@pytest.mark.parametrize("stated", [True, False])
def test_annotations_are_on_the_medias_clock(tmp_path, stated):
    """Tracks either state the offset, or lie beside a video that shows it."""
    tracks = performed(PERFORMANCE, 25)
    if stated:
        tracks = tracks.with_metadata(media_offset=1.5)
    else:
        times = 1.5 + np.arange(10) / 25
        encode(tmp_path / "talk.mp4", demo_pictures()[:10], times=times, sound=True)
    tracks.save(tmp_path / "talk.csv")
    kinesic("annotate", "talk.csv", "-o", "a.eaf", "-o", "a.TextGrid", cwd=tmp_path)
    grid = pympi.TextGrid(tmp_path / "a.TextGrid")
    start = next(start for start, _, text in grid.get_tier("person0_nods").get_intervals() if text)
    assert first_nod(tmp_path / "a.eaf") == round(1000 * start) == pytest.approx(NOD + 1500, abs=80)
    assert (grid.xmax, (tmp_path / "a_speed.csv").read_text()[:6]) == (21.5, "1.500,")


def test_tracking_states_the_offset_and_annotating_a_video_uses_it(tmp_path):
    encode(tmp_path / "a.mp4", demo_pictures()[:5], times=1.5 + np.arange(5) / 25, sound=True)
    kinesic("annotate", "a.mp4", cwd=tmp_path)
    assert (tmp_path / "a_speed.csv").read_text()[:6] == "1.500,"


@pytest.mark.parametrize(
    ("origins", "expected"),
    [({"side.mp4": 200, "talk.mov": 1000}, 1000), ({"b.wav": 0, "camera.mp4": 700}, 700),
     ({"a.mp4": 200, "b.mp4": 1000}, None)],
)  # fmt: skip
def test_into_honours_the_time_origin_of_a_video_that_is_elsewhere(tmp_path, origins, expected):
    own = pympi.Eaf()
    for name, origin in origins.items():
        kind = "audio/x-wav" if name.endswith("wav") else "video/mp4"
        own.add_linked_file(f"file:///elsewhere/{name}", mimetype=kind, time_origin=origin)
    own.to_file(tmp_path / "own.eaf")
    performed(PERFORMANCE, 25).save(tmp_path / "talk.csv")
    result = kinesic("annotate", "talk.csv", "--into", "own.eaf", cwd=tmp_path)
    if expected is None:
        assert result.returncode == 1
        assert "--recording" in result.stderr
    else:
        assert first_nod(tmp_path / "own-kinesic.eaf") == pytest.approx(NOD - expected, abs=80)
        assert "-" not in (tmp_path / "own-kinesic_speed.csv").read_text()


@pytest.mark.parametrize("form", ["file:/./", "file://./", "file:./", "./", "file:/../own/"])
def test_the_relative_urls_of_old_projects(tmp_path, form):
    (folder := tmp_path / "own").mkdir()
    header = ElementTree.Element("HEADER")
    link = ElementTree.SubElement(header, links.MEDIA, RELATIVE_MEDIA_URL=f"{form}a.wav")
    links.relink(links.targets_of(header, folder), tmp_path)
    assert link.get("RELATIVE_MEDIA_URL") == "./own/a.wav"


def test_into_a_real_old_project(folder, shared):
    shutil.copy(shared / "formats/turkish.eaf", folder)
    annotate(folder, "--into", "turkish.eaf", "-o", "out/a.eaf")
    media = ElementTree.parse(folder / "out/a.eaf").iter(links.MEDIA)
    assert [m.get("RELATIVE_MEDIA_URL") for m in media] == ["../turkish.wav", f"../media/{VIDEO}"]


@pytest.mark.parametrize(
    ("path", "url"),
    [
        (PureWindowsPath(r"\\server\share\a b.mp4"), "file://server/share/a b.mp4"),
        (PureWindowsPath(r"\\?\UNC\server\share\a.mp4"), "file://server/share/a.mp4"),
        (PureWindowsPath(r"\\?\C:\a.mp4"), "file:///C:/a.mp4"),
        (PureWindowsPath(r"C:\a.mp4"), "file:///C:/a.mp4"),
        (PurePosixPath("/data/a.mp4"), "file:///data/a.mp4"),
    ],
)
def test_absolute_urls(path, url):
    assert links.url_of(path) == url


def test_into_a_copied_study_keeps_its_side_files_and_links_the_copy(folder, tmp_path_factory):
    annotate(folder, "-o", "own.eaf")
    text = (folder / "own.eaf").read_text()
    (folder / "own.eaf").write_text(text.replace('RELATIVE_LINK_URL="./own_tsconf.xml"', ""))
    (folder / "own.eafcomment").write_text("<ColTimeList>mine</ColTimeList>")
    zoom = '<pref key="TimeLineViewer.ZoomLevel"><Float>50.0</Float></pref></preferences>'
    (folder / "own.pfsx").write_text(
        (folder / "own.pfsx").read_text().replace("</preferences>", zoom)
    )
    copy = shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "study")

    kinesic("annotate", "talk.npz", "--into", "own.eaf", "-o", "out/a.eaf", cwd=copy)
    project = pympi.Eaf(copy / "out/a.eaf")
    assert [m["MEDIA_URL"] for m in project.media_descriptors] == [
        links.url_of(copy / "media" / VIDEO)
    ]
    linked = [link["LINK_URL"] for link in project.linked_file_descriptors]
    assert linked == [
        links.url_of(copy / n) for n in ("out/a_speed.csv", "out/a_tsconf.xml", "own_speed.csv")
    ]
    sources = ElementTree.parse(copy / "out/a_tsconf.xml").findall("tracksource")
    assert [source.get("source-url") for source in sources] == [linked[2], linked[0]]
    names = [[track.get("name") for track in source.iter("track")] for source in sources]
    assert panels(copy / "out/a.pfsx") == names == [names[0], [f"{n}-2" for n in names[0]]]
    assert "50.0" in (copy / "out/a.pfsx").read_text()
    assert (copy / "out/a.eafcomment").read_text() == "<ColTimeList>mine</ColTimeList>"


def test_a_new_project_in_a_copied_study_links_the_copys_video(folder, tmp_path_factory):
    source = str(folder / "media" / VIDEO)
    performed(PERFORMANCE, 25).with_metadata(source=source).save(folder / "out/a.npz")
    copy = shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "study")
    kinesic("annotate", "out/a.npz", cwd=copy)
    (media,) = pympi.Eaf(copy / "a.eaf").media_descriptors
    assert media["MEDIA_URL"] == links.url_of(copy / "media" / VIDEO)


def test_a_crowd_has_its_own_tiers_but_shares_curves(tmp_path):
    crowd(30).save(tmp_path / "a.npz")
    kinesic("annotate", "a.npz", cwd=tmp_path)
    assert len(pympi.Eaf(tmp_path / "a.eaf").tiers) == 31 * len(TIERS)
    curves = np.loadtxt(tmp_path / "a_speed.csv", delimiter=",")
    assert curves.shape == (800, 1 + 4 * 3)
    assert np.isfinite(curves[:, 1::3]).sum() == 800 + 31 * 50
