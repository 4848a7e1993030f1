"""Everything that a user waits for, each beside its floor or its fastest peer."""

import argparse
import sys
from pathlib import Path

import cv2
import footage
import formats
import head
import pictures
import study
import use
from measure import KINESIC, cost_of, run, show

HERE = Path(__file__).parent
DECODE = """import av, sys
file = av.open(sys.argv[1])
file.streams.video[0].thread_type = "AUTO"
for _ in file.decode(video=0): pass"""


def signing(setup):
    if not (path := setup.scratch / "signing.mp4").exists():
        footage.joined_signing(setup.data / "video/train", path)
    return path


def body(setup, video, *options):
    output = setup.scratch / "ours.csv"
    return cost_of(*KINESIC, "body", video, "-o", output, "--overwrite", *options, runs=3)


def beside(name, own, other, faster=False):
    ratio = other.wall / own.wall if faster else own.wall / other.wall
    show(name, f"{own}   against {other.wall:5.2f} s: {ratio:.2f} times")


def peers(setup):
    """times as fast as MediaPipe"""
    video, table = signing(setup), setup.scratch / "theirs.csv"
    lite = cost_of(setup.peer, HERE / "peer.py", "lite", video, table)
    beside("body, against Pose lite", body(setup, video), lite, faster=True)
    beside("--model accurate", body(setup, video, "--model", "accurate"), lite, faster=True)
    holistic = cost_of(setup.peer, HERE / "holistic.py", video, table)
    parts = body(setup, video, "--hands", "--face")
    beside("--hands --face, against Holistic", parts, holistic, faster=True)


def options(setup):
    """times as long as the body alone"""
    video = signing(setup)
    plain = body(setup, video)
    for option in (["--hands"], ["--face"], ["--masks", setup.scratch / "masks"]):
        beside(option[0], body(setup, video, *option), plain)
    single = setup.scratch / "single.mp4"
    cost_of("ffmpeg", "-i", video, "-x264-params", "keyint=infinite:scenecut=0", single)
    cost_of("ffmpeg", "-i", video, "-x264-params", "keyint=60", many := setup.scratch / "many.mp4")
    beside("one key frame, against many", body(setup, single), body(setup, many))


def full_hd(setup):
    """times as long as decoding on all cores, for the same minute at 1080p"""
    frames = footage.frames_of(signing(setup))
    enlarged = (cv2.resize(frame, (1920, 1080)) for frame in frames)
    video = footage.write_clip(setup.scratch / "hd.mp4", enlarged)
    beside("body", body(setup, video), cost_of(sys.executable, "-c", DECODE, video, runs=3))


def depth(setup):
    """heads in depth"""
    head.speed(setup)


def files(setup):
    """reading and writing tracks"""
    formats.speed(setup)
    formats.memory(setup)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=".peer/bin/python", help="a Python that has MediaPipe")
    parser.set_defaults(minutes=30, formats=formats.SUFFIXES, parts=(0, 1), seconds=8)
    of_others = [pictures.overlay, study.ten_hours, use.viewer, use.live]
    run(parser, [peers, options, full_hd, depth, files, *of_others])
