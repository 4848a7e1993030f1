"""Time and memory to write, read and convert long tracks, on Linux. See docs/benchmarks.md."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow
from measure import KINESIC, cost_of, run, show
from pyarrow import csv, parquet

import kinesic

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.signer import RATE, signer

SUFFIXES = ("csv", "parquet", "npz", "pose")
MINUTES_IN_TEN_HOURS = 600


def made_up(minutes, parts):
    """Two people, with noise in every number and 3% of each channel's rows empty."""
    tracks = signer(round(minutes * 60 * RATE), people=2, hands=parts, face=parts)
    rng = np.random.default_rng(0)
    for name, series in tracks.series.items():
        if name not in ("head", "expression"):
            series.values[:] += rng.standard_normal(series.values.shape, np.float32)
        if name.endswith(("hand", "body")):
            series.confidence[:] *= rng.random(series.confidence.shape, np.float32)
        unseen = rng.random(len(series.values)) < 0.03
        series.values[unseen] = series.confidence[unseen] = np.nan
    return tracks


def cpu_seconds(work, *arguments, **keywords):
    began = time.process_time()
    work(*arguments, **keywords)
    return time.process_time() - began


def floors(path, copy):
    """Seconds for PyArrow or NumPy to write and to read the same numbers, with their defaults."""
    if path.suffix == ".csv":
        read, write = csv.read_csv, csv.write_csv
    elif path.suffix == ".parquet":
        read, write = parquet.read_table, parquet.write_table
    elif path.suffix == ".npz":
        read, write = lambda p: dict(np.load(p)), lambda arrays, p: np.savez(p, **arrays)
    else:
        read, write = lambda p: np.fromfile(p, np.uint8), lambda array, p: array.tofile(p)
    held = []
    reading = cpu_seconds(lambda: held.append(read(path)))
    return cpu_seconds(write, held[0], copy), reading


def speed(setup):
    """CPU seconds, beside the floor's"""
    pyarrow.set_cpu_count(1)
    for parts in setup.parts:
        tracks = made_up(setup.minutes, parts)
        for suffix in setup.formats:
            path, copy = setup.scratch / f"a.{suffix}", setup.scratch / f"b.{suffix}"
            ours = cpu_seconds(tracks.save, path), cpu_seconds(kinesic.load, path)
            for way, own, floor in zip(("write", "read"), ours, floors(path, copy), strict=True):
                name = f"{way} {path.stat().st_size / 1e6:.0f} MB of .{suffix}, {_held(parts)}"
                show(name, f"{own:6.2f} s {floor:6.2f} s {own / floor:5.1f} times")
            path.unlink(), copy.unlink()


def memory(setup):
    """peak of `convert` to the same format, and in a straight line from two lengths to ten hours"""
    for parts in setup.parts:
        lengths, peaks = (setup.minutes / 2, setup.minutes), {}
        for minutes in lengths:
            tracks = made_up(minutes, parts)
            for suffix in setup.formats:
                path, copy = setup.scratch / f"a.{suffix}", setup.scratch / f"b.{suffix}"
                tracks.save(path)
                cost = cost_of(*KINESIC, "convert", path, "-o", copy)
                peaks.setdefault(suffix, []).append(cost.megabytes)
                path.unlink(), copy.unlink()
        arrays = sum(array.nbytes for array in tracks._arrays()) / 1e6
        scale = MINUTES_IN_TEN_HOURS / setup.minutes
        show(f"arrays, {_held(parts)}", f"{arrays:6.0f} MB {arrays * scale:6.0f} MB")
        for suffix, (short, long) in peaks.items():
            peak = long + 2 * (long - short) * (scale - 1)
            ratio = peak / (arrays * scale)
            show(f".{suffix}", f"{long:6.0f} MB {peak:6.0f} MB {ratio:5.2f} times")


def _held(parts):
    return "with hands and face" if parts else "bodies"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="of two people")
    parser.add_argument("--formats", nargs="+", choices=SUFFIXES, default=SUFFIXES)
    parser.add_argument("--parts", nargs="+", type=int, choices=(0, 1), default=(0, 1))
    run(parser, [speed, memory])
