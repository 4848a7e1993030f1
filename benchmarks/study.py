"""Gesture units against people's coding, and the cost of ten hours. See docs/benchmarks.md."""

import argparse
import subprocess
import sys
from dataclasses import replace

import numpy as np
from measure import KINESIC, cost_of, run, show

import kinesic
from kinesic.results.timeline import Timeline

_FLOOR = """
import sys, time
from pyarrow import csv
tables = [csv.read_csv(name) for name in sys.argv[3:]]
began = time.perf_counter()
csv.read_csv(sys.argv[1])
for table in tables:
    csv.write_csv(table, sys.argv[2])
print(time.perf_counter() - began)
"""


def gestures(setup):
    """seven pantomimes, against the tier `arms` that people coded"""
    tier = "--tier", "arms", "--label", "movement"
    command = [*KINESIC, "eval", setup.data / "cases/gestures", *tier]
    print(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def ten_hours(setup):
    """of two people, made of one tracked minute, beside PyArrow reading and writing the tables"""
    megabytes = _write_ten_hours(setup)
    csv, npz, frames, events = (
        setup.scratch / name for name in ("ten.csv", "ten.npz", "frames.csv", "events.csv")
    )
    costs = {
        "measure, from CSV": cost_of(*KINESIC, "measure", csv, "-o", frames, "--events", events),
        "annotate, from .npz": cost_of(*KINESIC, "annotate", npz, "-o", setup.scratch / "ten.eaf"),
    }
    for name, cost in costs.items():
        show(name, f"{cost}  {cost.megabytes / megabytes:.2f} times the tracks' arrays")
    files = csv, setup.scratch / "copy.csv", frames, events
    floor = float(subprocess.check_output([sys.executable, "-c", _FLOOR, *files]))
    ratio = costs["measure, from CSV"].wall / floor
    show("PyArrow", f"{floor:6.2f} s wall; measure takes {ratio:.1f} times that")


def _write_ten_hours(setup):
    """Gives the megabytes of the tracks' arrays."""
    minute = kinesic.track_body(setup.data / "video/val/one_minute.mp4").person(0)
    frames = np.arange(10 * 3600 * 25)
    rows = np.column_stack([frames, frames[::-1]]).ravel() % len(minute.frame)
    tracks = kinesic.BodyTracks(
        Timeline(frames, frames / 25, 0 * frames),
        frames.repeat(2),
        np.tile([0, 1], len(frames)),
        {name: series[rows] for name, series in minute.series.items()},
        replace(minute.metadata, source="ten.mp4", fingerprint=""),
    )
    for name in ("ten.csv", "ten.npz"):
        tracks.save(setup.scratch / name)
    return sum(array.nbytes for array in tracks._arrays()) / 1e6


if __name__ == "__main__":
    run(argparse.ArgumentParser(description=__doc__), [gestures, ten_hours])
