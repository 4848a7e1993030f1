"""The real command, in Chromium."""

import contextlib
import http.client
import signal
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from support.clips import RATE, SIZE, encode
from support.commands import kinesic as command
from support.commands import needs, start
from support.depth import RATE as DEPTH_RATE
from support.depth import SITTER, sitter_frames, write_folder
from support.tracks import bodies, heads, standing

import kinesic
from kinesic.results.corrections.file import read_corrections

NAME, FRAMES = "<img src=x onerror=alert(1)>", 130
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs("chromium"), args=OFFLINE)


@contextlib.contextmanager
def viewer(*arguments):
    server = start("view", *arguments, "--no-browser")
    try:
        url = server.stdout.readline().strip()
        assert url, server.stderr.read()
        yield url
    finally:
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate()[1]


@contextlib.contextmanager
def page_of(browser, *arguments):
    with (
        viewer(*arguments) as url,
        browser.new_page(viewport={"width": 1100, "height": 760}) as page,
    ):
        troubles = []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda note: note.type == "error" and troubles.append(note.text))
        page.on("request", lambda asked: asked.url.startswith(url) or troubles.append(asked.url))
        page.goto(url)
        page.wait_for_selector("body[data-ready]")
        expect(page.locator("#frame")).to_have_text("frame 0")
        yield page
        assert not troubles


def on_page(page, xy, size=(640, 360)):
    box = page.locator("#stage").bounding_box()
    room = np.array([box["width"], box["height"]])
    zoom = (room / size).min()
    return (
        (box["x"], box["y"]) + (room - zoom * np.array(size)) / 2 + np.add(xy, 0.5) * zoom
    ).tolist()


def number_in_picture(page):
    """Each frame shows its number as eight black or white bars."""
    box = page.locator("#stage").bounding_box()
    read = "([x, y]) => stage.getContext('2d').getImageData(x, y, 1, 1).data[0]"
    spots = [
        np.subtract(on_page(page, (40 + 80 * bit, 8)), (box["x"], box["y"])) for bit in range(8)
    ]
    return sum((page.evaluate(read, spot.tolist()) > 128) << bit for bit, spot in enumerate(spots))


def write_talk(folder, suffix=".mp4", **how):
    bars = [np.repeat(255 * (number >> np.arange(8) & 1), 80) for number in range(FRAMES)]
    pictures = [np.broadcast_to(own.astype("u1")[:, None], (360, 640, 3)) for own in bars]
    encode(folder / f"{NAME}{suffix}", pictures, **how)
    first, second = standing(FRAMES) - (150, 0), standing(FRAMES) + np.array([150, 0])
    first[60:64] = np.nan
    bodies(np.arange(FRAMES) / RATE, first, second).save(folder / f"{NAME}.csv")
    return folder / f"{NAME}.csv", second[0]


@pytest.mark.parametrize(
    ("suffix", "how"),
    [(".ts", {"sound": True}), (".mov", {"codec": "prores", "pixels": "yuv422p10le"})],
)
def test_stepping_is_exact_in_what_browsers_cannot_play(browser, tmp_path, suffix, how):
    with page_of(browser, write_talk(tmp_path, suffix, **how)[0]) as page:
        expect(page.locator("h1")).to_have_text(f"{NAME}.csv")
        for key, frame in [
            ("ArrowRight", 1), ("End", 129), ("Shift+ArrowLeft", 119), ("p", 60), ("ArrowLeft", 59),
            ("Home", 0), ("n", 60), ("End", 129), ("Shift+ArrowLeft", 119), (" ", 129),
        ]:  # fmt: skip
            page.keyboard.press(key)
            expect(page.locator("#frame")).to_have_text(f"frame {frame}")
            assert number_in_picture(page) == frame


def test_corrections_are_saved_at_once_and_reach_exports(browser, tmp_path):
    table, second = write_talk(tmp_path)
    before = table.read_bytes()
    with page_of(browser, table) as page:
        page.mouse.click(*on_page(page, second[0] + (0, 60)))
        expect(page.locator("#person")).to_have_value("1")
        page.mouse.move(*on_page(page, second[7]))
        page.mouse.down()
        page.mouse.move(*on_page(page, (600, 100)), steps=3)
        page.mouse.up()
        expect(page.locator("#status")).to_contain_text("1 correction saved")
        for key in ("Shift+ArrowRight", "i", "Shift+ArrowRight", "o", "x"):
            page.keyboard.press(key)
        expect(page.locator("#frame")).to_have_text("frame 20")
        page.keyboard.press("Delete")
        expect(page.locator("#status")).to_contain_text("3 corrections")
        expect(page.locator("#readout .chosen")).to_contain_text("not seen")
        page.keyboard.press("Control+z")
        expect(page.locator("#readout .chosen")).to_contain_text("0.88")
        command("convert", table, "-o", tmp_path / "out.npz")
    xy = kinesic.load(tmp_path / "out.npz").xy[:, 1]
    np.testing.assert_allclose(xy[0, 7], (600, 100), atol=1)
    assert np.flatnonzero(xy[:, 3, 0] < xy[:, 4, 0]).tolist() == list(range(10, 21))
    assert np.isfinite(xy).all()
    assert table.read_bytes() == before


def test_depth_is_shown_with_the_heads_pose(browser, tmp_path):
    write_folder(tmp_path / "drive", sitter_frames()[:30])
    time = np.arange(30) / DEPTH_RATE
    heads(time, list(map(SITTER.angles, time))).save(tmp_path / "drive.csv")
    with page_of(browser, tmp_path / "drive.csv") as page:
        page.keyboard.press("End")
        expect(page.locator("#readout li").first).to_have_text(
            f"Yaw{SITTER.angles(time[-1])[0]:.1f}°"
        )
        expect(page.locator("#swap")).to_be_hidden()


def test_a_part_is_shown_and_can_be_corrected(browser, clip, tmp_path, toy_model):
    arguments = "--part", "toy", "--end", 0.4, "-o", tmp_path / "a.npz"
    command("body", clip, *arguments, module="support.toy_part")
    claw = kinesic.load(tmp_path / "a.npz").series["right_claw"].values[0, 2, :2]
    with page_of(browser, tmp_path / "a.npz", "--corrections", tmp_path / "c.json") as page:
        expect(page.locator("#readout li").first).to_have_text("Head yaw30.0°")
        expect(page.locator("#readout")).to_contain_text("Face conf0.50")
        page.mouse.move(*on_page(page, claw, SIZE))
        page.mouse.down()
        expect(page.locator("#readout .chosen")).to_have_text("Right claw 20.75")
        page.mouse.move(*on_page(page, (40, 200), SIZE), steps=2)
        page.mouse.up()
        expect(page.locator("#readout .chosen")).to_have_text("Right claw 21.00")
    (edit,) = read_corrections(tmp_path / "c.json").edits
    assert edit.joints == ["right_claw_2"]
    np.testing.assert_allclose(edit.values[0, 0, :2], (40, 200), atol=1)


def test_the_server_is_closed_to_others(clip, tmp_path):
    bodies(np.arange(150) / RATE, standing(150)).save(tmp_path / "a.npz")
    arguments = tmp_path / "a.npz", "--recording", clip, "--corrections", tmp_path / "c.json"
    with viewer(*arguments) as url:
        address = urlsplit(url)

        def ask(path, method="GET", **headers):
            connection = http.client.HTTPConnection(address.netloc)
            connection.request(method, path, "{}" if method == "POST" else None, headers)
            return connection.getresponse()

        assert address.hostname == "127.0.0.1"
        assert [ask(path).status for path in ("/", "/about", f"{address.path}about")] == [
            404,
            404,
            200,
        ]
        assert ask(f"{address.path}page/../server.py").status == 404
        assert ask(f"{address.path}about", Host="other.test").status == 400
        assert ask(f"{address.path}undo", "POST", Origin="http://other.test").status == 403
        assert ask(f"{address.path}undo", "POST").status == 415
        assert not (tmp_path / "c.json").exists()
        loudness = (
            np.abs(np.frombuffer(ask(f"{address.path}sound/1").read(), "<f4"))
            .reshape(4, -1)
            .mean(1)
        )
        assert (loudness > 0.1).tolist() == [True, True, False, False]
