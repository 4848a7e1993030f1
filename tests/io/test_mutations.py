"""Every reader of ours, on files that are cut off or garbled: it reads them, or refuses them."""

import contextlib
import json
import resource
import signal
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from support.clips import demo_pictures, encode
from support.depth import LENS, biwi_bytes
from support.sets import write_coco, write_youtube_pose
from support.tracks import bodies, standing

import kinesic
from kinesic.analysis.zones import Zones
from kinesic.annotations import elan
from kinesic.core.recording import Span
from kinesic.datasets.body_sets import load_body_set
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.extrinsics import extrinsics_from
from kinesic.io.depth.folder import read_depth_file
from kinesic.io.depth.intrinsics import read_intrinsics
from kinesic.io.depth.sources import open_depth
from kinesic.io.depth.video import write_depth_video
from kinesic.io.video import VideoFile
from kinesic.jobs.manifest import Entry, Manifest
from kinesic.models.model import WEIGHTS, Model
from kinesic.results.corrections.edit import moved
from kinesic.results.corrections.file import write_corrections
from kinesic.results.corrections.find import Corrections
from kinesic.results.corrections.people import deleted
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import Recipe

TRACKS = bodies(np.arange(3) / 25, standing(3))
DEPTH = np.pad(np.full((20, 30), 900, np.uint16), 9)
LARGE = (b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"99999999999", b"1e999", b"null", b"[]", b"-1")


def read_frames(recording):
    with recording:
        return [frame for c in recording.chunks(Span()) for frame in recording.frames(c, [])]


def text(content):
    return lambda path: path.write_text(content)


def copy(source):
    return lambda path: path.write_bytes(source.read_bytes())


def write_manifest(path):
    manifest = Manifest(path)
    manifest.entries["a"] = Entry("a", "a.csv", {"format": "csv"})
    manifest.save()


def write_project(path, into=None):
    empty, video = elan.Annotations([], TRACKS.time, []), path.with_name("a.mp4")
    elan.write_project(path, empty, video, video, into, overwrite=True)


def add_to_project(path):
    write_project(path.with_name("b.eaf"), path)


def load(path):
    return kinesic.load(path, fps=25).to_dataframe()


def small_video(path):
    encode(path, [picture[:64, :96] for picture in demo_pictures()[:12]])


READERS = {
    **{f"a.{kind}": (TRACKS.save, load) for kind in ("csv", "npz", "pose", "parquet")},
    "dlc.csv": (lambda path: TRACKS.save(path, format="deeplabcut"), load),
    "json/talk_000000000001_keypoints.json": (
        lambda path: TRACKS.save(path.parent, format="openpose"),
        lambda path: load(path.parent),
    ),
    "corrections.json": (
        lambda path: write_corrections(path, [moved(TRACKS, 0, 1, "right_eye", (3, 4))]),
        lambda path: Corrections.named(path, None).apply(TRACKS),
    ),
    "people.json": (
        lambda path: write_corrections(path, [deleted(TRACKS, 0, 0, 1)]),
        lambda path: Corrections.named(path, None).apply(TRACKS),
    ),
    "a.eaf": (write_project, add_to_project),
    "zones.toml": (text('[[zone]]\nname = "road"\nyaw = [-9, 9]\nradius = 20\n'), Zones.read),
    "manifest.json": (write_manifest, Manifest),
    "a.bin": (lambda path: path.write_bytes(biwi_bytes(DEPTH)), read_depth_file),
    "a.npy": (lambda path: np.save(path, DEPTH), read_depth_file),
    "a.png": (lambda path: cv2.imwrite(str(path), DEPTH), read_depth_file),
    "depth.mkv": (
        lambda path: write_depth_video(path, [(0.0, DEPTH), (0.1, DEPTH)]),
        lambda path: read_frames(open_depth([path], Calibration(kinesic.Camera(**LENS)))),
    ),
    **{
        f"a.{kind}": (small_video, lambda path: read_frames(VideoFile(path)))
        for kind in ("mp4", "ts", "avi")
    },
    "intrinsics.json": (text(json.dumps(LENS)), read_intrinsics),
    "rig.json": (text(json.dumps([np.eye(4).tolist()])), lambda path: extrinsics_from(path, 1)),
    "keypoints.json": (lambda path: write_coco(path.parent, 1), load_body_set),
    "YouTube_Pose_dataset.mat": (lambda path: write_youtube_pose(path.parent), load_body_set),
    "recipe.toml": (copy(Path(__file__).parents[2] / "recipes/head-pose-first.toml"), Recipe.read),
    "a.onnx": (copy(WEIGHTS / "body-finder.onnx"), lambda path: Model.open("body-finder", path)),
    "a.safetensors": (copy(WEIGHTS / "body-finder.safetensors"), Checkpoint.read),
}


def mutations(content, count):
    rng = np.random.default_rng(0)
    for number in range(count):
        # Headers are at the ends, and do the most harm.
        at = int(len(content) * rng.beta(0.4, 0.6))
        new = (rng.bytes(2), LARGE[rng.integers(len(LARGE))], b"")[number % 3]
        yield content[:at] + new + (content[at + min(len(new), 4) :] if new else b"")


@contextlib.contextmanager
def caps(seconds, more_bytes):
    """A hang ends the test run, and a huge allocation fails."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    in_use = psutil.Process().memory_info().vms
    resource.setrlimit(resource.RLIMIT_AS, (in_use + more_bytes, before[1]))
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.mark.parametrize("name", READERS)
def test_spoilt_files_are_read_or_refused(tmp_path, name):
    (write, read), path = READERS[name], tmp_path / name
    write(path)
    read(path)
    for content in mutations(path.read_bytes(), 90):
        path.write_bytes(content)
        with caps(120, 2 << 30), contextlib.suppress(kinesic.KinesicError):
            read(path)
