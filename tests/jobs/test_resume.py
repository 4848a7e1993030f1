import os
import resource
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from support.clips import demo_pictures, encode
from support.commands import assert_refused, kinesic
from support.depth import RATE, sitter_frames, write_folder
from support.resume import Stop

from kinesic.io import frame_files
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.journal import Journal
from kinesic.jobs.run import Watcher
from kinesic.tracking.options import Options

DIE_AFTER = """
import os, sys
from kinesic.cli.main import main
from kinesic.jobs.journal import Journal

number, count, put = int(sys.argv.pop(1)), [int(sys.argv.pop(1))], Journal.put

def put_and_die(*arguments):
    put(*arguments)
    count[0] -= 1
    if not count[0]:
        os.kill(os.getpid(), number)

Journal.put = put_and_die
main()
"""


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    """Three chunks."""
    return encode(tmp_path_factory.mktemp("long") / "long.mp4", demo_pictures() * 2)


@pytest.fixture(scope="module")
def unbroken(long_clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    kinesic("body", long_clip, "-o", "a.csv", "-o", "a.npz", cwd=folder)
    return contents(folder)


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


@pytest.mark.parametrize(
    ("number", "after"), [(signal.SIGKILL, 2), (signal.SIGINT, 1), (signal.SIGKILL, 4)]
)
def test_a_stopped_run_goes_on_to_the_same_bytes(tmp_path, long_clip, unbroken, number, after):
    arguments = ["body", str(long_clip), "-o", "a.csv", "-o", "a.npz"]
    program = [
        sys.executable,
        "-c",
        DIE_AFTER,
        str(int(number)),
        str(after),
        *arguments,
        "--threads=1",
    ]
    stopped = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert stopped.returncode != 0
    assert "Traceback" not in stopped.stderr
    assert "Going on" in kinesic(*arguments, "--threads", 3, cwd=tmp_path).stderr
    assert contents(tmp_path) == unbroken


@pytest.mark.parametrize("room", [30_000, 85_000])
def test_a_full_disk_loses_nothing(tmp_path, long_clip, unbroken, room):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    arguments = ["body", str(long_clip), "-o", "a.csv", "-o", "a.npz"]
    program = [sys.executable, "-B", "-m", "kinesic", *arguments]
    full = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit)
    assert full.returncode == 1
    assert "Traceback" not in full.stderr
    assert kinesic(*arguments, cwd=tmp_path).returncode == 0
    assert contents(tmp_path) == unbroken


def test_only_the_same_input_and_settings_take_up_old_work(tmp_path, clip, chunks_worked):
    (source := tmp_path / "a.mp4").write_bytes(clip.read_bytes())
    job, output = BodyJob((source,), Options(start=3.8, end=4.2)), tmp_path / "a.csv"
    assert [chunks_worked(job, output, Stop()) for _ in range(2)] == [2, 0]
    later = replace(job, options=Options(start=3.9, end=4.2))
    for other in (replace(job, mirrored=True), replace(job, model="accurate"), later, job):
        assert chunks_worked(other, output, Stop()) == 2
    before = source.stat()
    source.write_bytes(clip.read_bytes().replace(b"x264", b"X264"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert chunks_worked(job, output, Watcher()) == 2


def test_heads_resume_in_every_stage_and_notice_new_intrinsics(
    tmp_path, monkeypatch, chunks_worked
):
    monkeypatch.setattr(frame_files, "CHUNK_FRAMES", 10)
    folder = write_folder(tmp_path / "depth", sitter_frames()[10:30])
    job = HeadJob((folder,), fps=RATE, model="accurate")
    assert chunks_worked(job, tmp_path / "whole.npz", Watcher()) == 6
    assert [chunks_worked(job, tmp_path / "a.npz", w) for w in (Stop(), Watcher())] == [6, 0]
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "whole.npz").read_bytes()
    chunks_worked(job, tmp_path / "a.npz", Stop())
    lens = folder / "intrinsics.json"
    lens.write_text(lens.read_text().replace("420", "430"))
    assert chunks_worked(job, tmp_path / "a.npz", Watcher()) == 6


def test_a_second_run_on_one_output_is_refused_and_spoilt_work_is_redone(tmp_path, clip):
    with Journal(tmp_path / "a.csv", "first") as journal:
        assert_refused(kinesic("body", clip, "-o", tmp_path / "a.csv"), "another run")
    journal.path.write_bytes(b"spoilt" * 1000)
    assert kinesic("body", clip, "-o", tmp_path / "a.csv", "--end", 1).returncode == 0
    assert list(contents(tmp_path)) == ["a.csv"]
