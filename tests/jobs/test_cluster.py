"""A real Ray cluster of two nodes, and a real S3 server."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from support.clips import demo_pictures, encode
from support.commands import assert_refused, kinesic, needs, start
from support.corrections import view
from support.depth import LENS, RATE, sitter_frames, write_folder
from support.isolated import isolated
from support.toy_part import Toy

from kinesic import track_body
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.head_job import HeadJob
from kinesic.jobs.outputs import Output
from kinesic.jobs.parts_job import PartsJob
from kinesic.jobs.run import Watcher, run
from kinesic.jobs.storage import location
from kinesic.tracking.options import Options
from kinesic.tracking.stage import Stage

ADDRESS, S3_PORT = "127.0.0.1:6379", 8333


def wait_until(condition, what):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.05)
    raise TimeoutError(what)


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def ray_node(*arguments):
    command = [Path(sys.executable).with_name("ray"), "start", "--block", "--num-cpus=1"]
    command += [
        "--node-ip-address=127.0.0.1",
        "--disable-usage-stats",
        f"--object-store-memory={10**8}",
    ]
    node = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True)
    next(line for line in node.stdout if "block forever" in line)
    return psutil.Process(node.pid)


def is_tracking(node):
    try:
        return any(
            "ray::_run_chunks" in " ".join(own.cmdline()) for own in node.children(recursive=True)
        )
    except psutil.Error:
        return False


def start_s3(folder):
    folder.mkdir()
    (folder / "keys.json").write_text(
        '{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],'
        ' "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}]}]}'
    )
    command = [needs("weed"), "server", "-s3", "-ip=127.0.0.1", f"-dir={folder}", "-volume.max=20"]
    command += [
        "-master.volumeSizeLimitMB=50",
        "-master.raftHashicorp",
        f"-s3.config={folder}/keys.json",
    ]
    subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{S3_PORT}"


def test_a_cluster_is_never_started(clip, tmp_path):
    assert_refused(kinesic("body", clip, "--ray", "local", cwd=tmp_path), "running cluster")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert_refused(kinesic("batch", "body", clip, "-o", tmp_path, "--ray", address), "no Ray")
        assert_refused(kinesic("body", f"https://{address}/a.mp4", cwd=tmp_path), "only s3://")


@isolated
def test_a_node_dies_and_the_bytes_are_those_of_a_local_run(tmp_path):
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(16))
    os.environ.update(RAY_health_check_period_ms="500", RAY_health_check_initial_delay_ms="0")
    start_s3(tmp_path / "s3")
    scratch = tempfile.TemporaryDirectory()
    os.environ["TMPDIR"] = scratch.name
    ray_node("--head", "--port=6379", "--include-dashboard=false")
    second = ray_node(f"--address={ADDRESS}")
    video = encode(tmp_path / "long.mp4", demo_pictures() * 8)
    kinesic("body", video, "-o", tmp_path / "local.csv")
    expected = (tmp_path / "local.csv").read_bytes()

    job = start("body", "long.mp4", "-o", "shared.csv", "--ray", ADDRESS, cwd=tmp_path)
    wait_until(lambda: is_tracking(second) or job.poll() is not None, "a task on the second node")
    assert job.poll() is None, job.stderr.read()
    for process in [second, *second.children(recursive=True)]:
        process.send_signal(signal.SIGKILL)
    assert job.wait() == 0, job.stderr.read()
    assert (tmp_path / "shared.csv").read_bytes() == expected

    wait_until(lambda: answers(S3_PORT), "the S3 server")
    bucket = location("s3://corpus")
    bucket.fs.mkdir("corpus")
    (bucket / "in/day 1/long.mp4").write_bytes(video.read_bytes())
    (bucket / "in/broken.mp4").write_bytes(b"no video")
    batch = [
        "batch",
        "body",
        "s3://corpus/in",
        "-o",
        "s3://corpus/out",
        "--ray",
        ADDRESS,
        "--workers",
        1,
    ]
    assert "1 failed" in (first := kinesic(*batch)).stderr
    assert (bucket / "out/day 1/long.csv").read_bytes() == expected, first.stderr
    assert "(1 from before)" in kinesic(*batch).stderr
    single = ["body", "s3://corpus/in/day 1/long.mp4", "-o", "s3://corpus/one.csv"]
    assert kinesic(*single).returncode == 0
    assert (bucket / "one.csv").read_bytes() == expected
    assert_refused(kinesic(*single), "--overwrite")
    assert not list(Path(scratch.name).glob("kinesic-*"))


@isolated
def test_every_stage_of_heads_and_parts_runs_on_the_cluster(clip, tmp_path, toy_model, monkeypatch):
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(16))
    ray_node("--head", "--port=6379", "--include-dashboard=false")
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "depth", sitter_frames()[10:30], lens=None)
    Path("lens.json").write_text(json.dumps(LENS))
    heads = HeadJob((Path("depth"),), fps=RATE, model="accurate", intrinsics="lens.json")
    bodies = BodyJob((clip,), Options(start=3.8, end=4.2), parts=(Toy,))
    saved = PartsJob((clip,), parts=(Toy,), saved=track_body(clip, start=3.8, end=4.2))
    for number, job in enumerate((heads, bodies, saved)):
        with job.open() as recordings, monkeypatch.context() as patch:
            local = job.track(recordings)
            patch.setattr(Stage, "run_chunk", lambda *_: pytest.fail("a chunk ran locally"))
            output = Output(tmp_path / f"{number}.npz")
            assert run(job, recordings, [output], False, Watcher(), ADDRESS) == local
        assert local.row_is_seen.all()


@isolated
def test_a_glob_on_s3_finds_recordings_and_their_corrections(tmp_path):
    start_s3(tmp_path / "s3")
    view(encode(tmp_path / "a.mp4", demo_pictures()[:4])).move(0, 2, 0, (123, 45))
    wait_until(lambda: answers(S3_PORT), "the S3 server")
    bucket = location("s3://corpus")
    bucket.fs.mkdir("corpus")
    for name in ("a.mp4", "a.corrections.json"):
        (bucket / "in/day 1" / name).write_bytes((tmp_path / name).read_bytes())
    batch = "batch", "body", "s3://corpus/in/**/*.mp4", "-o", "s3://corpus/out"
    assert "1 with corrections" in (first := kinesic(*batch)).stderr, first.stderr
    assert ",123.00,45.00,1.000," in (bucket / "out/day 1/a.csv").read_text()
    assert "(1 from before)" in kinesic(*batch).stderr
