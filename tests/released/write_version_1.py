"""Wrote the files in `version_1`. It runs only with commit cf759f8 on the path, in an empty folder.

Those files are never written again: they stand for what users already have.
"""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from kinesic.tracks import corrections
from typer.main import get_command

import kinesic
from kinesic.cli import main
from kinesic.io.depth.video import write_depth_video
from kinesic.io.video_writer import write_video
from kinesic.models.model import Model
from kinesic.synth.figure import Look
from kinesic.synth.gesture_clip import Actor, render, studio
from kinesic.synth.head_clip import CAMERA, HeadClip, record

SIZE = (320, 180)
RECIPE = """name = "tiny"
task = "body-pose"
pixels = 64
network = { channels = [8, 8, 8, 8], blocks = [0, 1, 0], head = 8 }
schedule = { steps = 4, batch = 8, rate = 0.01 }

[[data]]
drawn_figures = 12
bystanders = false
credit = "drawn"
"""
ZONES = """version = 1
look_away_seconds = 1.5

[[zone]]
name = "road"
radius = 18

[[zone]]
name = "console"
yaw = [20, 50]
pitch = [10, 45]

[[zone]]
name = "mirror"
centre = [-40, -10]
radius = 8
attentive = true
"""


def run(line):
    subprocess.run([sys.executable, "-m", "kinesic", *line.split()], check=True)


actors = [Actor((90, 64), 46), Actor((240, 100), 40, Look(shirt=(190, 40, 40)))]
times = np.arange(8) / 25
write_video(Path("talk.mp4"), ((t, render(actors, 3 + t, studio(SIZE))) for t in times), SIZE, 25)
rng, sitter = np.random.default_rng(0), HeadClip()
depth = [record([] if n in (3, 7) else [sitter.scene(1 + n / 5)], rng).values for n in range(8)]
write_depth_video(Path("drive.mkv"), zip(times.tolist(), depth, strict=True))
Path("intrinsics.json").write_text(
    json.dumps({k: getattr(CAMERA, k) for k in ("fx", "fy", "cx", "cy")})
)

run("body talk.mp4 -o body.npz -o body.csv -o body.parquet")
run("body talk.mp4 --stills --end 0.1 -o stills.npz -o stills.csv -o stills.parquet")
run("head drive.mkv --zero -o head.npz -o head.csv -o head.parquet")
run("batch body talk.mp4 -o batch")
run("label talk.mp4 --most 1 --teacher default -o labelled")
Path("zones.toml").write_text(ZONES)
run("attention head.npz --zones zones.toml -o glances.csv")

body = kinesic.load("body.npz")
edits = [
    corrections.swapped(body, 1, 2, 4),
    corrections.moved(body, 0, 3, 7, (7.5, 9)),
    corrections.moved(body, 0, 5, 0, None),
]
corrections.write_corrections(Path("edits.corrections.json"), edits)
run("convert body.npz --corrections edits.corrections.json -o corrected.csv")

Path("tiny.toml").write_text(RECIPE)
run("train tiny.toml -o run")
run("export run -o tiny.onnx --examples 16")

pixels = render(actors, 0, studio(SIZE))[None, 30:94, 60:124]
expected = {"pixels": pixels, "joints": Model.open("body-pose", "tiny.onnx")(pixels)[0]}
common = ["frame", "time", "shot", "people", "confidence", "filled"]
for name, own in (
    ("body", ["xy"]),
    ("stills", ["xy"]),
    ("head", ["position", "rotation", "angles", "extrinsics"]),
):
    tracks = kinesic.load(f"{name}.npz")
    expected |= {f"{name} {key}": getattr(tracks, key) for key in common + own}
Path("drive.mkv").unlink()
Path("intrinsics.json").unlink()
np.savez_compressed("expected.npz", **expected)

main._add_commands("")
commands = get_command(main.app).commands
names = {
    f"kinesic {name}": [o for p in own.params for o in p.opts + p.secondary_opts if o[0] == "-"]
    for name, own in commands.items()
}
for name in ("track_body", "track_head", "load", "BodyTracker", "HeadTracker", "Camera"):
    names[name] = list(inspect.signature(getattr(kinesic, name)).parameters)
Path("names.json").write_text(
    "{\n" + ",\n".join(json.dumps({k: v})[1:-1] for k, v in names.items()) + "\n}\n"
)
