"""Timing whole processes, and the command line that the benchmarks share."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

KINESIC = [sys.executable, "-m", "kinesic"]
# Started from a small process of its own: a child inherits its parent's peak memory on Linux.
_STOPWATCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, peak / 1e6)
"""


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU {self.megabytes:5.0f} MB"


def cost_of(*command: object, runs: int = 1) -> Cost:
    """The median run. Tracking is one process, so its peak is the whole of its memory."""
    stopwatch = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)]
    costs = [Cost(*map(float, subprocess.check_output(stopwatch).split())) for _ in range(runs)]
    return sorted(costs)[runs // 2]


def show(name: str, value: object) -> None:
    print(f"  {name:<58}{value}", flush=True)


def run(parser: argparse.ArgumentParser, parts: list[Callable[[argparse.Namespace], None]]) -> None:
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    setup = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        setup.scratch = Path(scratch)
        for name in setup.only:
            print(f"{name}: {by_name[name].__doc__}", flush=True)
            by_name[name](setup)
