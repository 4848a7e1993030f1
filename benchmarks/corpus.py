"""Long recordings, many recordings, and runs that are killed. See docs/benchmarks.md."""

import argparse
import itertools
import json
import os
import subprocess
import time

import footage
import numpy as np
from measure import KINESIC, cost_of, run, show

import kinesic
from kinesic.core.camera import Camera
from kinesic.io.depth.video import write_depth_video
from kinesic.synth.head_clip import HeadClip, record

MINUTE = "video/val/one_minute.mp4"


def killed_after(seconds, command):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    time.sleep(seconds)
    process.kill()
    return process.wait() != 0


def resume(setup):
    """five minutes of video"""
    video = footage.repeated(setup.data / MINUTE, 5, setup.scratch / "five.mp4")
    (folder := setup.scratch / "resume").mkdir()
    command, output = [*KINESIC, "body", video, "-o", folder / "a.csv"], folder / "a.csv"
    whole, expected = cost_of(*command), output.read_bytes()
    output.unlink()
    killed_after(0.7 * whole.wall, command)
    show("killed at 70%, the rest takes", f"{cost_of(*command).wall / whole.wall:.0%} of the time")
    short = [*KINESIC, "body", setup.data / MINUTE, "-o", setup.scratch / "b.csv", "--overwrite"]
    once = cost_of(*short, runs=3).wall
    killed_after(0.7 * once, short)
    show("the same for one minute", f"{cost_of(*short).wall / once:.0%} of {once:.1f} s")
    rng, kills, runs, same = np.random.default_rng(0), 0, 0, 0
    while kills < 50:
        output.unlink()
        while not output.exists() and killed_after(rng.uniform(0.1, 2.0), command):
            kills += 1
        subprocess.run([*command, "--overwrite"], capture_output=True, check=True)
        runs += 1
        same += output.read_bytes() == expected and os.listdir(folder) == ["a.csv"]
    show(
        f"killed at {kills} random moments", f"{same} of {runs} runs: the same bytes, and no litter"
    )


def short_clips(setup):
    """500 clips of 3 s, against the same frames as one video"""
    frames = itertools.islice(footage.frames_of(setup.data / MINUTE), 90)
    clip = footage.write_clip(setup.scratch / "clip.mp4", frames)
    (folder := setup.scratch / "clips").mkdir()
    for number in range(500):
        os.link(clip, folder / f"{number}.mp4")
    long = footage.repeated(clip, 500, setup.scratch / "long.mp4")
    one = cost_of(*KINESIC, "body", long, "-o", setup.scratch / "long.csv")
    many = cost_of(*KINESIC, "batch", "body", folder, "-o", setup.scratch / "tracks")
    show("one video", f"{one}  {45_000 / one.wall:.0f} frames a second")
    show("500 clips", f"{many.wall:6.2f} s wall, {one.wall / many.wall:.0%} of that rate")


def soak(setup):
    """peak memory of a long run, less its result, against a short run's"""
    camera, sitter, rng = (
        Camera(210, 210, 119.5, 89.5, size=(240, 180)),
        HeadClip(),
        np.random.default_rng(0),
    )
    lens = {key: getattr(camera, key) for key in ("fx", "fy", "cx", "cy")}
    (setup.scratch / "intrinsics.json").write_text(json.dumps(lens))
    frames = (
        (n / 30, record([sitter.scene(n / 30)], rng, camera=camera).values) for n in range(180)
    )
    write_depth_video(turn := setup.scratch / "turn.mkv", frames)
    depth = footage.repeated(turn, 10, setup.scratch / "depth.mkv")
    for kind, short, times in (("body", setup.data / MINUTE, 60), ("head", depth, 56)):
        long, output = (
            footage.repeated(short, times, setup.scratch / f"soak{short.suffix}"),
            setup.scratch / "a.npz",
        )
        once, often = (
            cost_of(*KINESIC, kind, own, "-o", output, "--overwrite") for own in (short, long)
        )
        result = output.stat().st_size / 1e6
        show(f"{kind}, short", once)
        growth = f"result {result:.0f} MB, {(often.megabytes - result) / once.megabytes - 1:+.0%}"
        show(f"{kind}, {len(kinesic.load(output).frame):,} frames", f"{often}  {growth}")


if __name__ == "__main__":
    run(argparse.ArgumentParser(description=__doc__), [resume, short_clips, soak])
