"""An edit that was not saved never looks saved, whatever becomes of the server."""

import signal
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from support.pages import drag, expect_saved, on_page, press, stage_colour, tab_on, viewer
from support.tracks import bodies, standing

import kinesic

WRIST, ORANGE = standing(1)[0, 7], [255, 159, 56]
FIRST, SECOND = (500, 100), (560, 200)


@pytest.fixture
def saved(tmp_path):
    bodies(np.arange(30) / 25, standing(30)).save(tmp_path / "a.npz")
    return tmp_path / "a.npz"


def move(page, start, end):
    drag(page, on_page(page, start), on_page(page, end))


def drawn_at(page):
    places = (FIRST, SECOND)
    return [xy for xy in places if stage_colour(page, on_page(page, xy)) == ORANGE]


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="Windows suspends no process")
def test_with_the_server_suspended_an_edit_waits_and_says_so(browser, saved):
    with viewer(saved) as server, tab_on(browser, server.url, may_fail=True) as page:
        move(page, WRIST, FIRST)
        expect_saved(page, 1)
        server.send_signal(signal.SIGSTOP)
        try:
            move(page, FIRST, SECOND)
            assert "saved in" not in page.locator("#status").text_content()
            assert drawn_at(page) == [FIRST]
            expect(page.locator("#status.error")).to_contain_text("Not saved yet")
        finally:
            server.send_signal(signal.SIGCONT)
        expect_saved(page, 2)
        assert drawn_at(page) == [SECOND]


def test_a_tab_outlives_a_restart_and_remembers_what_was_lost(browser, saved, monkeypatch):
    with viewer(saved) as first, tab_on(browser, first.url, may_fail=True) as page:
        status = page.locator("#status")
        press(page, "Shift+ArrowRight", frame=10)
        move(page, WRIST, FIRST)
        expect_saved(page, 1)
        first.terminate()
        first.wait()
        move(page, FIRST, SECOND)
        expect(status).to_contain_text("Not saved: the last edit. kinesic view has stopped")
        assert drawn_at(page) == [FIRST]

        page.evaluate("delete document.body.dataset.ready")
        with viewer(saved) as second:
            page.wait_for_selector("body[data-ready]")
            assert second.url == first.url
            expect(page.locator("#frame")).to_have_text("frame 10")
            expect(status).to_have_text("Not saved: the last edit.")
            move(page, FIRST, SECOND)
            expect_saved(page, 2)
        np.testing.assert_allclose(kinesic.load(saved).xy[10, 0, 7], SECOND, atol=1)

        monkeypatch.setenv("XDG_STATE_HOME", str(saved.parent))
        with viewer(saved, "--port", urlsplit(first.url).port):
            expect(status).to_contain_text("now runs at another address")
            page.reload()
            expect(page.locator("body")).to_contain_text("Open the one that it has printed")


def test_an_edit_that_cannot_be_written_goes_back(browser, saved):
    arguments = saved, "--corrections", saved.parent / "gone/c.json"
    with viewer(*arguments) as server, tab_on(browser, server.url, may_fail=True) as page:
        move(page, WRIST, FIRST)
        expect(page.locator("#status.error")).to_contain_text("Not saved: the folder")
        assert drawn_at(page) == []
