"""Run in a plain install, on the tracks of a clip that shows one signer throughout."""

import csv
import importlib.util
import sys
import sysconfig
from pathlib import Path

MOST_MEGABYTES = 650

with open(sys.argv[1], newline="") as file:
    rows = list(csv.DictReader(file))
tracked = sum(bool(row["nose_x"] and row["left_shoulder_x"]) for row in rows)
files = Path(sysconfig.get_path("purelib")).rglob("*")
megabytes = sum(file.stat().st_size for file in files if file.is_file()) / 1e6
print(f"{tracked} of {len(rows)} frames tracked, {megabytes:.0f} MB installed")

assert tracked > 0.9 * len(rows) > 0
assert megabytes <= MOST_MEGABYTES
assert not any(map(importlib.util.find_spec, ["torch", "mediapipe"]))
