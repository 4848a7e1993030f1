"""Head tracking on real and rendered depth. See docs/benchmarks.md."""

import argparse
import csv
import json
import sys

import cv2
import numpy as np
from measure import KINESIC, cost_of, run, show

import kinesic
from kinesic.core.channels import NOSE_TIP
from kinesic.core.rotation import angle_between
from kinesic.core.warp import inside
from kinesic.datasets.biwi import biwi_recordings
from kinesic.evaluate.head_report import evaluate_heads
from kinesic.evaluate.head_score import mean_of
from kinesic.head.estimators import open_head_estimator
from kinesic.io.depth.biwi import read_biwi_depth
from kinesic.synth.depth_set import SceneSet
from kinesic.synth.head_clip import CAMERA, HeadClip, record, sensor_around
from kinesic.synth.ict import load_ict
from kinesic.synth.rooms import SceneProbabilities, add_room, random_scene
from kinesic.synth.scene import Scene
from kinesic.synth.sensor import Sensor, capture_depth
from kinesic.synth.sitter import add_hand, add_seat

KINECT = kinesic.Camera(575.816, 575.816, 320, 240, size=(640, 480))
UNSEEN_SEED = 777
READ = (
    "import cv2, pathlib, sys\nfor f in pathlib.Path(sys.argv[1]).glob('*.png'): cv2.imread(f, -1)"
)


def write_frames(folder, frames, camera):
    folder.mkdir()
    (folder / "intrinsics.json").write_text(
        json.dumps({k: vars(camera)[k] for k in ("fx", "fy", "cx", "cy")})
    )
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


def rendered_stills(setup, name, probabilities, count):
    """Tracks, and the true poses of each scene."""
    scenes = SceneSet(
        UNSEEN_SEED, KINECT.size, setup.data / "depth/ict_head", KINECT, probabilities=probabilities
    )
    images, heads = zip(*map(scenes.scene, range(count)), strict=True)
    folder = write_frames(setup.scratch / name, (image.values for image in images), KINECT)
    return kinesic.track_head(folder, stills=True), heads


def nearest(tracks, frame, pose):
    """Millimetres, degrees and confidence of the head found nearest to a true one."""
    distances = np.nan_to_num(
        np.linalg.norm(tracks.position[frame] - pose[:3, 3], axis=1), nan=np.inf
    )
    who = distances.argmin()
    return (
        distances[who],
        angle_between(tracks.rotation[frame, who], pose[:3, :3]),
        tracks.confidence[frame, who],
    )


def biwi(setup):
    """geodesic error, the same less the mean offset, position error, frames found"""
    for name, folder, options in (
        ("biwi_heads", "biwi_heads", {}),
        ("biwi_heads, --stills", "biwi_heads", {"stills": True}),
        ("biwi_heads, --model accurate", "biwi_heads", {"accurate": True}),
        ("biwi_frames", "biwi_frames", {}),
    ):
        score = evaluate_heads(
            biwi_recordings(setup.data / "depth" / folder), open_head_estimator(), **options
        )
        errors = (
            mean_of(score.geodesic),
            mean_of(score.geodesic_less_offset),
            mean_of(score.distance),
        )
        found = f"{np.sum(~score.missed)} of {len(score.missed)}"
        found += f", worst {np.nanmax(score.distance):.1f} mm"
        show(name, "{:.2f} deg  {:.2f} deg  {:.1f} mm  ".format(*errors) + found)


def kinect2(setup):
    """nose tips within 15 mm, across the line of sight"""
    folder = setup.data / "depth/kinect2_heads"
    tracks = kinesic.track_head(folder, stills=True)
    with open(folder / "nose_tips.csv", newline="") as file:
        labels = {row["file"]: (float(row["u"]), float(row["v"])) for row in csv.DictReader(file)}
    nose = tracks.rotation[:, 0] @ NOSE_TIP + tracks.position[:, 0]
    rays = kinesic.Camera(365, 365, 256, 212).rays(
        np.array([labels[name] for name in tracks.files])
    )
    apart = np.linalg.norm(rays * nose[:, 2:] - nose, axis=1)
    show(f"{len(apart)} frames, {np.isnan(apart).sum()} missed", f"{np.mean(apart <= 15):.1%}")


def rooms(setup):
    """heads within 20 mm, in rooms with a headrest, a nearer hand and other people"""
    tracks, heads = rendered_stills(setup, "rooms", SceneProbabilities(0, 1, 1, 1, 1), 400)
    found = np.array(
        [nearest(tracks, at, pose) for at, poses in enumerate(heads) for pose in poses]
    )
    millimetres, degrees, confidence = found.T
    show(f"rendered, {len(found)} heads", f"{np.mean(millimetres <= 20):.1%}")
    frames = (cv2.imread(str(setup.scratch / f"rooms/{at}.png"), -1) for at in range(len(heads)))
    shown = np.array(
        [_is_in_view(d, p) for d, poses in zip(frames, heads, strict=True) for p in poses]
    )
    near = np.array([pose[2, 3] < 1500 for poses in heads for pose in poses])
    for name, chosen in (("in view", shown), ("in view and within 1.5 m", shown & near)):
        show(f"of those, the {chosen.sum()} {name}", f"{np.mean(millimetres[chosen] <= 20):.1%}")
    degrees = degrees[millimetres < 100][np.argsort(confidence[millimetres < 100])]
    doubtful, rest = np.split(degrees, [len(degrees) // 10])
    show(
        "error of the least confident tenth, and of the rest",
        f"{doubtful.mean():.1f} deg  {rest.mean():.1f} deg",
    )

    rng, model = np.random.default_rng(UNSEEN_SEED), load_ict(setup.data / "depth/ict_head")
    real = [
        (read_biwi_depth(file), recording.pose_for(file))
        for recording in biwi_recordings(setup.data / "depth/biwi_frames")
        for file in sorted(recording.folder.glob("*_depth.bin"))
    ] * 25
    frames = (_pasted(rng, model, depth, pose[:3, 3]) for depth, pose in real)
    tracks = kinesic.track_head(write_frames(setup.scratch / "pasted", frames, KINECT), stills=True)
    apart = np.array([nearest(tracks, at, pose)[0] for at, (_, pose) in enumerate(real)])
    show(f"biwi_frames pasted in, {len(real)} times", f"{np.mean(apart <= 20):.1%}")


def _is_in_view(depth, pose):
    """Turned at most 90 degrees from the camera, with under a quarter hidden or out of frame."""
    place = pose[:3, 3]
    pixels = KINECT.project(place + np.mgrid[-70:70:9j, -70:70:9j, :1].reshape(3, -1).T).astype(int)
    pixels = pixels[inside(pixels, KINECT.size)]
    readings = depth[pixels[:, 1], pixels[:, 0]]
    return (
        pose[:3, 2] @ place > 0
        and np.sum((readings == 0) | (readings > place[2] - 110)) > 0.75 * 81
    )


def _pasted(rng, model, depth, place):
    beside = place * 1.4 + (rng.choice([-1, 1]) * rng.uniform(420, 520), 0, 0)
    scene, seat, pose = (
        random_scene(rng, model, KINECT, SceneProbabilities(0, 0, 0, 0, 0), beside),
        Scene(),
        np.eye(4),
    )
    pose[:3, 3] = place
    add_seat(rng, seat)
    add_hand(
        rng,
        scene.include(seat, pose),
        place * 0.75 + (rng.choice([-1, 1]) * rng.uniform(110, 190), 60, 0),
    )
    add_room(rng, scene, KINECT, [place, beside])
    room = capture_depth(rng, scene, KINECT, Sensor.random(rng, "structured-light")).values
    return np.where((depth > 0) & ((depth < room) | (room == 0)), depth, room)


def invented(setup):
    """frames in which a head is reported"""
    tracks, _ = rendered_stills(setup, "empty", SceneProbabilities(nobody=1, room=1), 500)
    show(
        "empty rooms, most with a decoy",
        f"{np.isfinite(tracks.confidence).any(axis=1).sum()} of 500",
    )
    mug = kinesic.track_head(setup.data / "formats/azure_kinect_no_person.mkv")
    show("azure_kinect_no_person.mkv", f"{np.isfinite(mug.confidence).sum()} of 1")


def rigs(setup):
    """three sitters who turn to 88 degrees, and sensors 45 degrees to each side"""
    model, times = load_ict(setup.data / "depth/ict_head"), np.arange(180) / 30
    errors = {}
    for seed in range(UNSEEN_SEED, UNSEEN_SEED + 3):
        rng, sitter = (
            np.random.default_rng(seed),
            HeadClip(seed, widest_yaw=88, headrest=False, model=model),
        )
        sensors = np.array([sensor_around(sitter.place, degrees) for degrees in (45, -45)])
        folders = [
            write_frames(
                setup.scratch / f"rig{seed}-{at}",
                (record([sitter.scene(t)], rng, sensor).values for t in times),
                CAMERA,
            )
            for at, sensor in enumerate(sensors)
        ]
        truth = np.array([sitter.pose(time)[:3, :3] for time in times])
        for name, source, known, world in (
            ("first sensor", folders[:1], sensors[:1], np.eye(3)),
            ("second sensor", folders[1:], sensors[1:], np.eye(3)),
            ("both", folders, sensors, np.eye(3)),
            ("both, extrinsics estimated", folders, None, sensors[0, :3, :3]),
        ):
            found = world @ kinesic.track_head(source, fps=30, extrinsics=known).rotation[:, 0]
            errors.setdefault(name, []).extend(angle_between(found, truth))
    for name, degrees in errors.items():
        show(name, f"{np.nanmean(degrees):.2f} deg, in {np.isfinite(degrees).mean():.1%} of frames")


def speed(setup):
    """whole processes"""
    folder = setup.data / "depth/biwi_heads/11"
    reading = cost_of(sys.executable, "-c", READ, folder, runs=5)
    show("reading biwi_heads/11 with OpenCV", reading)
    for model in ("default", "accurate"):
        cost = cost_of(
            *KINESIC,
            "head",
            folder,
            "--model",
            model,
            "-o",
            setup.scratch / "heads.csv",
            "--overwrite",
            runs=5,
        )
        show(
            f"kinesic head --model {model}", f"{cost}  {cost.wall / reading.wall:.1f} times as long"
        )
    cost = cost_of(
        *KINESIC,
        "synth",
        "-n",
        6000,
        "--head-model",
        setup.data / "depth/ict_head",
        "-o",
        setup.scratch / "a.h5",
    )
    show("kinesic synth, 6,000 scenes", f"{6000 / cost.wall:.0f} scenes a second")


if __name__ == "__main__":
    run(argparse.ArgumentParser(description=__doc__), [biwi, kinect2, rooms, invented, rigs, speed])
