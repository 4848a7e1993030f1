"""The real `kinesic view`, and its page in Chromium."""

import contextlib
import signal

import numpy as np
from playwright.sync_api import expect

from support.commands import start

expect.set_options(timeout=30_000)


@contextlib.contextmanager
def viewer(*arguments, **options):
    """Yield its process, which has its address as `url`."""
    server = start("view", *arguments, "--no-browser", **options)
    try:
        server.url = server.stdout.readline().strip()
        assert server.url, server.stderr.read()
        yield server
    finally:
        server.send_signal(signal.SIGINT)
        errors = server.communicate()[1]
        assert "Traceback" not in errors, errors


@contextlib.contextmanager
def tab_on(browser, url, size=(1100, 760), script=None, may_fail=False):
    """Nothing may go wrong in it, but for requests if they `may_fail`."""
    with browser.new_page(viewport={"width": size[0], "height": size[1]}) as page:
        troubles = []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda asked: asked.url.startswith(url) or troubles.append(asked.url))
        if not may_fail:
            page.on("console", lambda note: note.type == "error" and troubles.append(note.text))
        if script:
            page.add_init_script(script)
        page.goto(url)
        page.wait_for_selector("body[data-ready]")
        expect(page.locator("#frame")).to_have_text("frame 0")
        yield page
        assert not troubles


@contextlib.contextmanager
def page_of(browser, *arguments, **options):
    with viewer(*arguments) as server, tab_on(browser, server.url, **options) as page:
        yield page


def on_page(page, xy, size=(640, 360)):
    """Where a pixel of the picture is, while all of that is shown."""
    box = page.locator("#stage").bounding_box()
    room = np.array([box["width"], box["height"]])
    zoom = (room / size).min()
    return (
        (box["x"], box["y"]) + (room - zoom * np.array(size)) / 2 + np.add(xy, 0.5) * zoom
    ).tolist()


def on_timeline(page, share):
    """A spot among the curves, at a share of the time that is shown."""
    box = page.locator("#timeline").bounding_box()
    return [box["x"] + 140 + share * (box["width"] - 156), box["y"] + 55]


def drag(page, start, end, steps=2):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=steps)
    page.mouse.up()


def press(page, *keys, frame=None):
    for key in keys:
        page.keyboard.press(key)
    if frame is not None:
        expect(page.locator("#frame")).to_have_text(f"frame {frame}")


def expect_saved(page, count):
    expect(page.locator("#status")).to_contain_text(f"{count} correction{'s' * (count > 1)} saved")


def stage_colour(page, spot):
    box = page.locator("#stage").bounding_box()
    read = """async ([x, y]) => {
        await new Promise(requestAnimationFrame);
        return [...stage.getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3)];
    }"""
    return page.evaluate(read, np.subtract(spot, (box["x"], box["y"])).tolist())
