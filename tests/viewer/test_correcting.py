"""Correcting in the real page: what it takes, and what ends up in the file."""

import re

import numpy as np
from playwright.sync_api import expect
from support.clips import ACTOR, RATE, SIZE
from support.pages import (
    drag,
    expect_saved,
    on_page,
    on_timeline,
    page_of,
    press,
    tab_on,
    viewer,
)
from support.signer import signer
from support.tracks import bodies, standing

import kinesic
from kinesic.core.skeleton import RIGHT_WITHIN, WRISTS
from kinesic.results.corrections.file import read_corrections

LEFT, RIGHT = WRISTS
TIME = np.arange(150) / RATE
TRUTH = np.array(list(map(ACTOR.joints, TIME)))
ASTRAY = (60, 220)


def wrong_for_20_frames(folder, clip, joint, first):
    tracks = bodies(TIME, TRUTH, source=str(clip))
    body = tracks.series["body"]
    body.values[first : first + 20, joint], body.confidence[first : first + 20, joint] = ASTRAY, 0.3
    tracks.with_metadata(size=SIZE).save(folder / "a.npz")
    return folder / "a.npz", "--corrections", folder / "c.json"


def act(page, *actions):
    """Each is a key, a click on a spot, or a drag from one spot to another. Gives their count."""
    for action in actions:
        if isinstance(action, str):
            page.keyboard.press(action)
        elif isinstance(action, tuple):
            drag(page, *action)
        else:
            page.mouse.click(*action)
        page.evaluate("new Promise(requestAnimationFrame)")
        page.wait_for_function("() => !document.getElementById('status').className")
    return len(actions)


def errors_in_widths(folder):
    xy = kinesic.load(folder / "a.npz", corrections=folder / "c.json").xy[:, 0]
    return np.linalg.norm(xy - TRUTH, axis=-1) / ACTOR.width


def test_a_waving_wrist_is_mended_by_following_in_three_actions(browser, clip, tmp_path):
    with page_of(browser, *wrong_for_20_frames(tmp_path, clip, RIGHT, 30)) as page:
        count = act(page, "n")
        expect(page.locator("#frame")).to_have_text("frame 30")
        count += act(page, tuple(on_page(page, xy, SIZE) for xy in (ASTRAY, TRUTH[30, RIGHT])), "f")
        expect(page.locator("#message")).to_contain_text("frames 31 to 49, until it meets")
        expect(page.locator("#doubt")).to_be_disabled()
        errors = errors_in_widths(tmp_path)
        assert (count, errors.max() < RIGHT_WITHIN) == (3, True)
        assert np.delete(errors, range(30, 50), axis=0).max() < 1e-4
        # No line between the two ends comes near this path, so it was seen in the pictures.
        line = np.linspace(TRUTH[30, RIGHT], TRUTH[50, RIGHT], 21)
        assert np.abs(line - TRUTH[30:51, RIGHT]).max() > 2 * RIGHT_WITHIN * ACTOR.width

        press(page, "z", frame=31)
        press(page, "z", frame=30)
        press(page, "Shift+ArrowRight", "Shift+ArrowRight", "ArrowLeft", frame=49)
        act(page, tuple(on_page(page, xy, SIZE) for xy in (ASTRAY, TRUTH[49, RIGHT])), "Shift+F")
        expect(page.locator("#message")).to_contain_text("frames 30 to 48, until it meets")
        assert errors_in_widths(tmp_path).max() < RIGHT_WITHIN


def test_a_wrist_is_mended_by_the_ends_of_its_span_in_five_actions(browser, clip, tmp_path):
    with page_of(browser, *wrong_for_20_frames(tmp_path, clip, LEFT, 99)) as page:
        count = 0
        for frame, jump in ((99, "n"), (118, on_timeline(page, 118.5 / 150))):
            count += act(page, jump)
            expect(page.locator("#frame")).to_have_text(f"frame {frame}")
            count += act(
                page, tuple(on_page(page, xy, SIZE) for xy in (ASTRAY, TRUTH[frame, LEFT]))
            )
        count += act(page, "b")
        expect_saved(page, 3)
    assert (count, errors_in_widths(tmp_path).max() < RIGHT_WITHIN) == (5, True)


def edits_in(folder):
    return read_corrections(folder / "a.corrections.json").edits


def test_joints_are_chosen_nudged_and_zoomed_into(browser, tmp_path):
    tracks = signer(20)
    xy = tracks.series["body"].values
    xy[:, RIGHT] = xy[:, LEFT] + 1
    tracks.save(tmp_path / "a.npz")
    with page_of(browser, tmp_path / "a.npz") as page:
        chosen, spot = page.locator("#readout .chosen"), on_page(page, xy[0, LEFT])
        page.mouse.click(*spot)
        expect(chosen).to_contain_text("Left wrist")
        for keys, name in (
            ("j", "Right wrist"),
            ("Shift+J", "Left hand base"),
            ("r", "Right wrist"),
        ):
            press(page, keys)
            page.mouse.click(*spot)
            expect(chosen).to_contain_text(name)
            expect(chosen).to_be_in_viewport()
        press(page, "d", "d", "Shift+W", "s", "a")
        expect(page.locator("#message")).to_contain_text("Moved the right wrist")
        expect(page.locator("#status")).to_contain_text("saved in")
        nudged = kinesic.load(tmp_path / "a.npz").xy[0, 0, RIGHT]
        np.testing.assert_allclose(nudged, xy[0, RIGHT] + (1, -9), atol=0.01)

        count, pixel = len(edits_in(tmp_path)), np.ptp([on_page(page, (n, 0))[0] for n in (0, 1)])
        press(page, "v", "v")
        expect(page.locator("#fit")).to_contain_text("4.0")
        box = page.locator("#stage").bounding_box()
        middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
        drag(page, middle, middle + np.array([40 * pixel, 0]))
        expect_saved(page, count + 1)
        np.testing.assert_allclose(
            edits_in(tmp_path)[-1].values[0, 0, :2], np.add(nudged, (10, 0)), atol=0.3
        )

        press(page, "0")
        page.mouse.move(*on_page(page, xy[0, 0]))
        page.mouse.wheel(0, -150)
        expect(page.locator("#fit")).to_contain_text("1.6")
        drag(page, (20, 200), (60, 230))
        page.mouse.click(*np.add(on_page(page, xy[0, 0]), (40, 30)))
        expect(chosen).to_contain_text("Nose")


def test_spans_stay_where_they_are_marked_and_are_not_changed_out_of_sight(browser, tmp_path):
    bodies(np.arange(2000) / RATE, standing(2000)).save(tmp_path / "a.npz")
    with page_of(browser, tmp_path / "a.npz") as page:
        press(page, "End", frame=1999)
        press(page, "+", "-")
        page.keyboard.down("Shift")
        drag(page, on_timeline(page, 0.101), on_timeline(page, -0.02), steps=12)
        page.keyboard.up("Shift")
        expect(page.locator("#span")).to_have_text(re.compile("Frames (1499|1500) to 1550"))
        press(page, "Home", "x")
        expect(page.locator("#message")).to_contain_text("Nothing was changed")
        expect(page.locator("#frame")).to_have_text(re.compile("frame (1499|1500)"))
        assert not list(tmp_path.glob("*.json"))
        press(page, "l", "Delete")
        expect_saved(page, 1)
    emptied = np.argwhere(np.isnan(kinesic.load(tmp_path / "a.npz").xy[:, 0, :, 0]))
    assert emptied[-51:].tolist() == [[frame, LEFT] for frame in range(1500, 1551)]
    assert len(emptied) <= 52


def test_people_are_split_exchanged_merged_deleted_and_placed_when_lost(browser, tmp_path):
    seats = [standing(30) + np.array([x, 0]) for x in (-150, 150)]
    bodies(np.arange(30) / RATE, *seats).save(tmp_path / "a.npz")

    def edit(page, action, count, other=None):
        page.click("#people")
        if other is not None:
            page.select_option("#other", str(other))
        page.click(f"#{action}")
        expect_saved(page, count)
        x = kinesic.load(tmp_path / "a.npz").xy[[9, 10], :, 0, 0]
        return np.nan_to_num(np.sign(x - 320)).tolist()

    with page_of(browser, tmp_path / "a.npz") as page:
        press(page, "Shift+ArrowRight", frame=10)
        assert edit(page, "exchange", 1, other=1) == [[-1, 1], [1, -1]]
        assert edit(page, "split", 2) == [[-1, 1, 0], [0, -1, 1]]
        expect(page.locator("#person")).to_have_value("2")
        press(page, "ArrowLeft", "l", frame=9)
        expect(page.locator("#hint")).to_have_text("Click the picture to place it.")
        page.mouse.click(*on_page(page, (320, 30)))
        expect(page.locator("#readout .chosen")).to_have_text("Left wrist1.00")
        np.testing.assert_allclose(
            kinesic.load(tmp_path / "a.npz").xy[9, 2, LEFT], (320, 30), atol=1
        )
        press(page, "z")
        expect_saved(page, 2)
        assert edit(page, "merge", 3, other=0) == [[-1, 1], [1, -1]]
        page.select_option("#person", "1")
        assert edit(page, "delete", 4) == [[-1], [1]]
        expect(page.locator("#person option")).to_have_text(["0"])
        press(page, "z")
        expect(page.locator("#message")).to_have_text("Undone: deleted person 1 in frames 0 to 29")
        expect(page.locator("#person")).to_have_value("1")


def test_undo_goes_there_ignores_a_held_key_and_is_right_in_two_tabs(browser, tmp_path):
    bodies(np.arange(30) / RATE, standing(30)).save(tmp_path / "a.npz")
    with (
        viewer(tmp_path / "a.npz") as server,
        tab_on(browser, server.url) as page,
        tab_on(browser, server.url, may_fail=True) as other,
    ):
        press(page, "x", "Shift+ArrowRight", "l", "Delete", "End", "Escape")
        expect_saved(page, 2)
        for _ in range(5):
            page.keyboard.down("z")
        page.keyboard.up("z")
        said = "emptied the left wrist of person 0 in frame 10"
        expect(page.locator("#message")).to_have_text(f"Undone: {said}")
        expect(page.locator("#frame")).to_have_text("frame 10")
        expect(page.locator("#readout .chosen")).to_have_text("Left wrist0.88")
        press(page, "Control+Shift+Z")
        expect(page.locator("#message")).to_have_text(f"Redone: {said}")
        assert [edit.undone for edit in edits_in(tmp_path)] == [False, False]

        press(other, "Shift+ArrowRight", "l", frame=10)
        expect(other.locator("#readout .chosen")).to_have_text("Left wristnot seen")
        expect_saved(other, 2)
        # The other tab hears nothing of the next edit, and so must not undo it.
        with other.expect_request("**/saved"):
            other.route("**/saved", lambda route: route.abort())
        press(page, "r", "Delete")
        expect_saved(page, 3)
        press(other, "z")
        expect(other.locator("#status")).to_contain_text("Not saved: the corrections have changed")
        other.unroute("**/saved")
        expect(other.locator("#undo")).to_have_attribute("title", said.replace("left", "right"))
        assert not any(edit.undone for edit in edits_in(tmp_path))
        press(other, "z")
        expect_saved(page, 2)
