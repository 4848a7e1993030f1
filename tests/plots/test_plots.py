import base64
import doctest
import inspect
import re
from xml.etree import ElementTree

import cv2
import matplotlib
import numpy as np
import pandas as pd
import pympi
import pytest
from support.clips import ACTOR, RATE, SIZE
from support.commands import assert_refused, kinesic
from support.signer import signer
from support.tracks import bodies, heads, standing

from kinesic import KinesicError, plots
from kinesic.core.skeleton import WRISTS, neck_of
from kinesic.io.pictures import read_picture
from kinesic.sharing import share

TIME = np.arange(100) / 25
AWKWARD = "$5 or $x^{_ <b>&"


def reaching():
    """From 1 to 3 s the right hand is out, 0.95 widths to the side and 0.25 above the neck."""
    xy = standing(100)
    away = np.interp(TIME, (1, 1.3, 2.7, 3), (0, 1, 1, 0))[:, None]
    xy[:, WRISTS[1]] += away * (neck_of(xy) - (95, 25) - xy[:, WRISTS[1]])
    return bodies(TIME, xy)


def artists(figure, gid):
    return figure.findobj(lambda artist: artist.get_gid() == gid)


def texts_in(svg):
    return ["".join(text.itertext()) for text in ElementTree.parse(svg).iterfind(".//{*}text")]


@pytest.fixture
def coded(tmp_path):
    project = pympi.Eaf()
    project.add_tier("_my $tier$")
    project.add_annotation("_my $tier$", 900, 3100, AWKWARD)
    project.to_file(tmp_path / "own.eaf")
    return tmp_path / "own.eaf"


@pytest.fixture
def table(tmp_path):
    rows = {
        "participant": list("aabbaabba"),
        "Condition": ["easy"] * 3 + ["Easy"] + ["'+hard"] * 4 + ["easy"],
        "tier": ["gestures"] * 8 + ["nods"],
        "size": [1, 3, 5, 7, 10, 20, 40, None, 500],
    }
    pd.DataFrame(rows).to_csv(tmp_path / "events.csv", index=False, sep=";", decimal=",")
    return tmp_path / "events.csv"


def test_a_gestures_path_is_that_of_its_own_hand():
    tracks = reaching()
    figure = plots.path(tracks, event=1, frame="none")
    (line,) = [own for own in artists(figure, "right_wrist") if own.axes is figure.axes[0]]
    wrist = tracks.xy[:, 0, WRISTS[1]]
    assert not artists(figure, "left_wrist")
    assert 45 < len(line.get_xydata()) < 60
    np.testing.assert_allclose(line.get_xydata()[[0, 25]], wrist[[0, 50]], atol=1)
    (bar,) = artists(figure, "scale")
    assert np.ptp(bar.get_xdata()) * np.ptp(figure.axes[0].get_xlim()) == pytest.approx(50, abs=1)


def test_a_path_lies_on_its_frame_and_the_file_holds_only_what_is_shown(clip, tmp_path):
    time = np.arange(6 * RATE) / RATE
    tracks = bodies(time, list(map(ACTOR.joints, time)), source=str(clip)).with_metadata(size=SIZE)
    figure = plots.path(tracks, start=0.6, end=1.6, at=1.2)
    (image,) = figure.axes[0].images
    left, right, bottom, top = np.add(image.get_extent(), 0.5).astype(int)
    share(
        tracks.with_series([tracks.series["body"].empty(tracks.channels[0], 150)]),
        tmp_path / "a.png",
        show="overlay",
        start=1.2,
    )
    frame = read_picture(tmp_path / "a.png")[top:bottom, left:right]
    assert np.abs(frame - image.get_array().astype(int)).mean() < 1
    plots.save(figure, tmp_path / "a.svg")
    (stored,) = re.findall(r"base64,([^\"]+)", (tmp_path / "a.svg").read_text())
    stored = cv2.imdecode(np.frombuffer(base64.b64decode(stored), np.uint8), cv2.IMREAD_COLOR)
    assert stored.shape == frame.shape
    assert frame.shape[1] < 0.7 * SIZE[0]


@pytest.mark.parametrize("is_from_behind", [False, True])
def test_the_heat_map_is_hottest_where_the_hand_is_held(is_from_behind):
    tracks = reaching()
    if is_from_behind:
        tracks.series["body"].values[..., 0] *= -1
    right, left, _ = plots.space([tracks, tracks]).axes
    cells = right.images[0].get_array()
    row, column = np.unravel_index(cells.argmax(), cells.shape)
    assert (np.array([column, row]) + 0.5) / 10 - 4 == pytest.approx((-0.95, 0.25))
    assert cells.sum() == pytest.approx(100)
    assert float(re.search(r"[\d.]+", right.get_title())[0]) == pytest.approx(4, abs=0.4)
    assert left.get_title() == "Left wrist, 0.0 s"


def test_the_heat_map_counts_only_the_labels_that_are_asked_for(coded):
    figure = plots.space(reaching(), annotations=coded, labels=[AWKWARD.upper()])
    assert figure.axes[0].get_title() == "Right wrist, 2.2 s"
    with pytest.raises(KinesicError, match="in any event labelled rest"):
        plots.space(reaching(), annotations=coded, labels=["rest"])


def test_curves_have_an_axis_for_each_unit_and_break_at_a_cut():
    tracks = signer(50)
    tracks.timeline.shot[30:] = 1
    figure = plots.curves(tracks, curves=["Head Yaw", "left_hand", "head_pitch"], end=1.6)
    labels = [axes.get_ylabel() for axes in figure.axes[:2]]
    assert labels == ["Angle\n(degrees)", "Left hand speed\n(shoulder widths/s)"]
    time, yaw = figure.axes[0].lines[0].get_data()
    assert np.flatnonzero(np.isnan(yaw[1:])).tolist() == [30]
    seen = np.isfinite(yaw)
    np.testing.assert_allclose(yaw[seen], 20 * np.sin(3 * time[seen]), atol=0.01)


def test_a_heads_curve_comes_with_its_attention():
    figure = plots.curves(heads(TIME, np.outer(np.sin(TIME), (40, 0, 0))))
    assert figure.axes[0].get_ylabel() == "Head speed\n(degrees/s)"
    assert figure.axes[1].get_yticklabels()[0].get_text() == "Look away"


def test_a_users_tier_is_drawn_at_its_times_and_its_text_stays_text(coded, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        tiers = ["_my $tier$", "gestures"]
        figure = plots.curves(reaching(), tiers=tiers, annotations=coded, title=f"{AWKWARD}\x00")
        plots.save(figure, tmp_path / "a.svg")
    bars = [artists(figure, f"lane-{lane}")[0].get_paths()[0].get_extents() for lane in (0, 1)]
    assert bars[0].intervalx == pytest.approx((0.9, 3.1))
    assert bars[1].intervalx == pytest.approx((1, 3), abs=0.12)
    assert {AWKWARD, f"1: {AWKWARD}", "_my $tier$", "Time (s)"} <= set(texts_in(tmp_path / "a.svg"))


def test_a_measure_is_of_gestures_and_has_each_conditions_median(table):
    figure = plots.measure(table, "Size", by="condition", order=["EASY", "+hard"])
    (axes,) = figure.axes
    assert [line.get_ydata()[0] for line in artists(figure, "median")] == [4, 20]
    assert [text.get_text() for text in axes.get_xticklabels()] == ["easy\nn = 4", "+hard\nn = 3"]
    assert axes.get_ylabel() == "Size (shoulder widths)"


def test_a_participant_counts_once_in_each_condition(table):
    frame = pd.read_csv(table, sep=";", decimal=",")
    figure = plots.measure(frame, "size", by="condition", per="participant")
    joined = [line.get_ydata().tolist() for line in figure.axes[0].lines if not line.get_gid()]
    assert joined == [[15, 2], [40, 6]]


def test_files_have_the_exact_width_embedded_fonts_and_the_same_bytes_each_time(table, tmp_path):
    for name in ("a.png", "a.pdf", "b.pdf"):
        plots.save(plots.measure(table, "size", by="condition", width="80 mm"), tmp_path / name)
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert read_picture(tmp_path / "a.png").shape[1] == pytest.approx(80 / 25.4 * 600, abs=1)
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(80 / 25.4 * 72)
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert pdf == (tmp_path / "b.pdf").read_bytes()


def test_a_character_that_no_font_has_gets_one_warning(table, tmp_path):
    figure = plots.measure(table, "size", by="condition", title="\U0010fffd\U0010fffc")
    with pytest.warns(UserWarning, match="none of our fonts") as caught:
        plots.save(figure, tmp_path / "a.pdf")
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda _: plots.path(reaching()), "say which gesture"),
        (lambda _: plots.path(reaching(), event=2), "the tier gestures has 1"),
        (lambda _: plots.path(reaching(), event=1), "pass recording="),
        (lambda _: plots.path(reaching(), event=1, at=0.1), "at= must lie in the gesture"),
        (lambda _: plots.path(reaching(), start=1, points=["wrist"]), "try nose"),
        (lambda _: plots.curves(reaching(), curves=["right_wirst_y"]), "try right_wrist_y"),
        (lambda _: plots.curves(reaching(), curves=["loudness"]), "with sound"),
        (lambda _: plots.curves(reaching(), tiers=["gesture"]), "try gestures"),
        (lambda _: plots.curves(reaching(), width=10), "millimetres from 60"),
        (lambda _: plots.space(bodies(TIME, standing(100))), "no wrist is seen in any event"),
        (lambda _: plots.space(heads(TIME, np.zeros((100, 3)))), "needs a body"),
        (lambda table: plots.measure(table, "speed", by="condition"), "no column 'speed'"),
        (lambda table: plots.measure(table, "tier", by="condition"), "not a number"),
        (lambda table: plots.measure(table, "size", by="tier", where={"tier": "x"}), "nods"),
    ],
)
def test_a_mistake_gets_a_message_that_helps(table, draw, words):
    with pytest.raises(KinesicError, match=words):
        draw(table)


@pytest.mark.parametrize("public", [*(getattr(plots, name) for name in plots.__all__), share])
def test_a_docstring_has_every_argument_and_an_example(public):
    text = inspect.getdoc(public)
    assert re.findall(r"^    ([a-z_]+): ", text, re.M) == list(inspect.signature(public).parameters)
    compile(doctest.DocTestParser().get_examples(text)[0].source, "example", "exec")


@pytest.mark.slow
def test_the_commands(clip, table, coded, tmp_path):
    (tmp_path / "study").mkdir()
    for name in "ab":
        reaching().save(tmp_path / f"study/{name}.npz")
    for arguments, words in [
        (["path", clip, "--start", 0.5, "--end", 2], "Right wrist"),
        (["space", "study"], "centre"),
        (["curves", clip, "--curve", "loudness", "--annotations", coded], "_my $tier$"),
        (["measure", table, "--measure", "size", "--by", "tier", "--where", "tier=nods"], "nods"),
    ]:
        result = kinesic("plot", *arguments, "-o", "a.svg", "--overwrite", cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        assert words in texts_in(tmp_path / "a.svg")
    assert_refused(kinesic("plot", "curves", clip, "-o", "a.svg", cwd=tmp_path), "--overwrite")
    assert_refused(kinesic("plot", "curves", clip, "-o", "a.eps", cwd=tmp_path), ".pdf")
