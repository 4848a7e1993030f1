"""Events, live latency and the viewer. See docs/benchmarks.md."""

import argparse
import shutil
import subprocess
import time
from dataclasses import replace

import footage
import numpy as np
from measure import KINESIC, run, show

import kinesic
from kinesic.analysis.measures import events_of
from kinesic.analysis.motion import motions_in
from kinesic.evaluate.events import matched
from kinesic.io.video_writer import write_video
from kinesic.results.timeline import Timeline
from kinesic.synth.performance import SIZE, Performance

MINUTE = "video/val/one_minute.mp4"


def events(setup):
    """precision and recall on four rendered minutes"""
    for rate in (25, 60):
        counts = np.zeros(3)
        for performance in (Performance(seed, 60) for seed in range(100, 104)):
            write_video(video := setup.scratch / "a.mp4", performance.frames(rate), SIZE, rate)
            found = events_of(motions_in(kinesic.track_body(video))[0])
            found = [event for event in found if event.tier != "doubtful"]
            counts += matched(performance.events, found), len(found), len(performance.events)
        precision, recall = counts[0] / counts[1:]
        show(f"{rate} frames a second, {counts[2]:.0f} events", f"{precision:.1%}  {recall:.1%}")


def live(setup):
    """recordings at their own pace"""
    for name in (MINUTE, "video/val/two_signers.mp4", "depth/biwi_heads/11"):
        command = [*KINESIC, "live", setup.data / name, "--frames", "500"]
        show(name, subprocess.run(command, capture_output=True, text=True).stderr.strip())


def viewer(setup):
    """from the command to the first frame, and to the curves, for an hour of tracks"""
    from playwright.sync_api import sync_playwright

    minute = kinesic.track_body(setup.data / MINUTE).person(0)
    video = footage.repeated(setup.data / MINUTE, 60, setup.scratch / "hour.mp4")
    frames = np.arange(60 * len(minute.frame))
    hour = kinesic.BodyTracks(
        Timeline(frames, (frames / minute.timeline.rate).round(6), 0 * frames),
        frames,
        0 * frames,
        {name: series[frames % len(minute.frame)] for name, series in minute.series.items()},
        replace(minute.metadata, source=str(video)),
    )
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=offline
        ).new_page()
        for name in ("hour.npz", "hour.csv"):
            hour.save(setup.scratch / name)
            began, command = (
                time.perf_counter(),
                [*KINESIC, "view", setup.scratch / name, "--no-browser"],
            )
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            ) as server:
                page.goto(server.stdout.readline())
                page.wait_for_function("() => frame.value")
                opened = time.perf_counter() - began
                page.wait_for_function("() => 'ready' in document.body.dataset")
                show(name, f"{opened:.2f} s  {time.perf_counter() - began:.2f} s")
                server.terminate()


if __name__ == "__main__":
    run(argparse.ArgumentParser(description=__doc__), [events, live, viewer])
