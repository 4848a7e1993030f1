"""Events, live latency and the viewer. See docs/benchmarks.md."""

import argparse
import itertools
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
from kinesic.body.estimate import BodyEstimator
from kinesic.core.face import EXPRESSION, FACE, FACE_ROTATION
from kinesic.core.hand import HANDS
from kinesic.core.rotation import from_angle_rows
from kinesic.core.series import Series
from kinesic.core.skeleton import NOSE, OTHER_SIDE, RIGHT_WITHIN, WRISTS, box_of
from kinesic.evaluate.events import matched
from kinesic.io.sources import footage_fingerprint
from kinesic.io.video import VideoFile
from kinesic.io.video_writer import write_video
from kinesic.results.timeline import Timeline
from kinesic.synth.hand_rig import hand_points, handshape
from kinesic.synth.performance import SIZE, Performance
from kinesic.viewer.follow import Follower, Step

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
        for parts in [[]] if "depth" in name else [[], ["--hands", "--face"]]:
            said = subprocess.run([*command, *parts], capture_output=True, text=True).stderr
            show(" ".join([name, *parts]), said.strip())


def following(setup):
    """moving wrists followed for 20 frames: the share within 0.2 widths of the accurate model's"""
    shares = {"flow and network": [], "flow alone": []}
    estimator = BodyEstimator.open()
    for video in sorted((setup.data / "video/val").glob("intel0*.mkv")):
        tracks = kinesic.track_body(video, model="accurate", corrections=False)
        xy, width = tracks.xy[:, 0], np.nanmedian([box_of(pose)[2] for pose in tracks.xy[:, 0]])
        with VideoFile(video) as recording:
            pictures = [frame.image for frame in recording.all_frames()]
        for joint, start in itertools.product(WRISTS, range(0, len(xy) - 21, 25)):
            path, frames = xy[start : start + 21, joint], range(start + 1, start + 21)
            is_sure = (tracks.confidence[start : start + 21, 0, joint] > 0.7).all()
            if not (is_sure and np.ptp(path, axis=0).max() > width / 2):
                continue
            # As if the tracks had it on the other wrist.
            steps = [Step(pictures[at], xy[at, OTHER_SIDE[joint]], xy[at]) for at in frames]
            for own, helper in zip(shares.values(), (estimator, None), strict=True):
                found, _ = Follower(width, joint, helper).follow(
                    path[0], pictures[start], steps, False
                )
                errors = np.linalg.norm(found - path[1 : len(found) + 1], axis=1) / width
                own.append((errors < RIGHT_WITHIN).sum() / 20)
    for name, own in shares.items():
        show(f"{name}, {len(own)} stretches", f"{np.mean(own):.1%}")


def with_made_up_parts(tracks):
    """Hands and a face that move with the body. Only their amount of numbers matters here."""
    rng, joints = np.random.default_rng(0), tracks.series["body"].values
    wave = np.sin(3 * tracks.time[tracks.row_frame])[:, None]
    values = {
        FACE: joints[:, [NOSE]] + rng.normal(0, 15, (68, 2)),
        FACE_ROTATION: from_angle_rows(wave * (10, 8, 3)),
        EXPRESSION: 0.3 + 0.3 * wave * rng.random(len(EXPRESSION.labels)),
    }
    for (side, hand), wrist in zip(HANDS.items(), WRISTS, strict=True):
        flat, fist = (hand_points(handshape(name), side) / 4 for name in ("flat", "fist"))
        shape = flat + (fist - flat) * (0.5 + wave[..., None] / 2)
        values[hand] = np.pad(joints[:, [wrist]], [(0, 0), (0, 0), (0, 1)]) + shape
    series = []
    for channel, own in values.items():
        own = (own + rng.normal(0, 0.001, own.shape)).astype(np.float32)
        first = own.reshape(len(own), *channel.confidence_shape, -1)[..., 0]
        series.append(Series.measured(channel, own, 0.9 + 0 * first))
    return tracks.with_series(series)


def an_hour(setup):
    """Of tracks with hands and a face, and their recording."""
    minute = with_made_up_parts(kinesic.track_body(setup.data / MINUTE).person(0))
    video = footage.repeated(setup.data / MINUTE, 60, setup.scratch / "hour.mp4")
    frames = np.arange(60 * len(minute.frame))
    return kinesic.BodyTracks(
        Timeline(frames, (frames / minute.timeline.rate).round(6), 0 * frames),
        frames,
        0 * frames,
        {name: series[frames % len(minute.frame)] for name, series in minute.series.items()},
        replace(minute.metadata, source=str(video), fingerprint=footage_fingerprint(video)),
    )


def viewer(setup):
    """from the command to the first frame, the curves and the tiers: an hour with hands and face"""
    from playwright.sync_api import sync_playwright

    hour = an_hour(setup)
    stages = (
        "frame.value",
        "'curves' in document.body.dataset",
        "'ready' in document.body.dataset",
    )
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        for file in (setup.scratch / "hour.npz", setup.scratch / "hour.csv"):
            hour.save(file)
            page, began, seconds = browser.new_page(), time.perf_counter(), []
            with subprocess.Popen(
                [*KINESIC, "view", file, "--no-browser"],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
            ) as server:
                page.goto(server.stdout.readline())
                for stage in stages:
                    page.wait_for_function(f"() => {stage}")
                    seconds.append(f"{time.perf_counter() - began:.2f} s")
                show(file.name, "  ".join(seconds))
                page.close()
                server.terminate()


if __name__ == "__main__":
    run(argparse.ArgumentParser(description=__doc__), [events, live, following, viewer])
