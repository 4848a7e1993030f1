"""The real command, in Chromium."""

import http.client
import re
import socket
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from support.clips import RATE, SIZE, encode
from support.commands import assert_refused
from support.commands import kinesic as command
from support.depth import RATE as DEPTH_RATE
from support.depth import SITTER, sitter_frames, write_folder
from support.pages import drag, expect_saved, on_page, page_of, press, stage_colour, tab_on, viewer
from support.signer import signer
from support.toy_part import OFFSETS
from support.tracks import bodies, heads, standing

import kinesic
from kinesic.results.corrections.file import read_corrections

NAME, FRAMES = "<img src=x onerror=alert(1)>", 130
LISTEN = """
window.heard = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, skipped) {
    const loud = this.buffer.getChannelData(0).findIndex((sample) => Math.abs(sample) > 0.2);
    const wait = when - this.context.currentTime - skipped + loud / this.buffer.sampleRate;
    const toneAt = loud < 0 ? null : performance.now() / 1000 + wait;
    heard.push({ context: this.context, toneAt });
    start.call(this, when, skipped);
};
addEventListener("keydown", () => (window.pressedAt = performance.now() / 1000), true);
"""
"""Notes when each piece of sound is due to reach its first loud sample."""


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
        press(page, "Delete")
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


def test_a_part_is_added_to_saved_tracks_and_found_anew_at_a_moved_wrist(
    browser, clip, tmp_path, toy_model
):
    command("body", clip, "--end", 0.4, "-o", tmp_path / "a.npz")
    wrist = kinesic.load(tmp_path / "a.npz").xy[0, 0, 8]
    arguments = tmp_path / "a.npz", "--part", "toy", "--corrections", tmp_path / "c.json"
    with (
        viewer(*arguments, module="support.toy_part") as server,
        tab_on(browser, server.url) as page,
    ):
        expect(page.locator(".readings li").first).to_have_text("Head yaw30.0°")
        drag(page, on_page(page, np.add(wrist, (0, 16)), SIZE), on_page(page, (40, 200), SIZE))
        expect(page.locator("#readout .chosen")).to_have_text("Right claw 21.00")
        drag(page, on_page(page, wrist, SIZE), on_page(page, (400, 60), SIZE))
        expect_saved(page, 2)
    claw, hand = read_corrections(tmp_path / "c.json").edits
    assert claw.joints == ["right_claw_2"]
    np.testing.assert_allclose(claw.values[0, 0, :2], (40, 200), atol=1)
    assert hand.joints == ["right_wrist", *(f"right_claw_{point}" for point in range(3))]
    np.testing.assert_allclose(hand.values[0, 1:, :2], np.add(OFFSETS, (400, 60)), atol=1)


def count_pixels(page, canvas, colour):
    count = """async ([id, colour]) => {
        await new Promise(requestAnimationFrame);
        const { width, height } = window[id];
        const bytes = window[id].getContext("2d").getImageData(0, 0, width, height).data;
        const isIt = (at) => colour.every((own, part) => Math.abs(bytes[at + part] - own) < 12);
        let count = 0;
        for (let at = 0; at < bytes.length; at += 4) count += isIt(at);
        return count;
    }"""
    return page.evaluate(count, [canvas, colour])


def test_hands_and_face_are_shown_with_their_curves_in_a_low_window(browser, tmp_path):
    (tracks := signer(100)).save(tmp_path / "a.npz")
    tip, chin = tracks.series["left_hand"].values[0, 12, :2], tracks.series["face"].values[0, 8]
    with page_of(browser, tmp_path / "a.npz", size=(1280, 590)) as page:
        assert page.locator("#stage").bounding_box()["height"] >= 360
        assert page.evaluate("document.querySelector('nav').scrollWidth") <= 1280
        parts = page.locator("#readout summary")
        expect(parts).to_have_text(["Left hand0.70", "Right hand0.70", "Face0.75"])
        assert all(stage_colour(page, on_page(page, xy))[0] > 100 for xy in (tip, chin))
        press(page, "ArrowRight", frame=1)
        expect(parts.first).to_have_text("Left handnot seen")
        assert stage_colour(page, on_page(page, tip)) == [0, 0, 0]
        groups = ["Speed", "Left handshape", "Right handshape", "Head angles", "Expression"]
        expect(page.locator("#curves option")).to_have_text(groups)
        assert count_pixels(page, "timeline", (255, 209, 102)) == 0
        for group in ("left_handshape", "right_handshape", "head_angles", "expression"):
            press(page, "c")
            page.wait_for_selector(f"body[data-curves={group}]")
            assert count_pixels(page, "timeline", (255, 209, 102)) > 100


def test_sound_is_played_in_step_and_drawn(browser, clip, tmp_path):
    bodies(np.arange(150) / RATE, standing(150)).save(tmp_path / "a.npz")
    with page_of(browser, tmp_path / "a.npz", "--recording", clip, script=LISTEN) as page:
        page.wait_for_selector("body[data-sound=true]")
        loudness = page.evaluate(
            "async () => [...new Float32Array(await (await fetch('loudness')).arrayBuffer())]"
        )
        assert np.flatnonzero(np.greater(loudness, 0.7))[[0, -1]] == pytest.approx([51, 74], abs=1)
        assert count_pixels(page, "timeline", (152, 160, 173)) > 5000
        press(page, " ")
        page.wait_for_function("() => heard.some((piece) => piece.toneAt)")
        tone = page.evaluate("heard.find((piece) => piece.toneAt).toneAt - pressedAt")
        # The picture's clock and the sound's are compared, so a slow machine changes nothing.
        assert tone == pytest.approx(2, abs=0.25)
        press(page, "Home", frame=0)
        page.wait_for_function("() => heard.every(({ context }) => context.state === 'closed')")
        pieces = page.evaluate("heard.length")
        press(page, "m", " ")
        expect(page.locator("#frame")).to_have_text(re.compile(r"frame \d\d"))
        assert page.evaluate("heard.length") == pieces


def test_a_busy_port_is_found_before_tracking(clip):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = command("view", clip, "--port", busy.getsockname()[1], "--no-browser")
    assert_refused(result, "is busy", "--port")


def test_the_server_is_closed_to_others(clip, tmp_path, state_folder):
    bodies(np.arange(150) / RATE, standing(150)).save(tmp_path / "a.npz")
    arguments = tmp_path / "a.npz", "--recording", clip, "--corrections", tmp_path / "c.json"
    with viewer(*arguments) as server:
        address = urlsplit(server.url)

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
        assert (state_folder / "kinesic/viewer.key").stat().st_mode & 0o077 == 0
        loudness = (
            np.abs(np.frombuffer(ask(f"{address.path}sound/1").read(), "<f4"))
            .reshape(4, -1)
            .mean(1)
        )
        assert (loudness > 0.1).tolist() == [True, True, False, False]
