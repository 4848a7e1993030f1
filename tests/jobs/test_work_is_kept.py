"""What goes wrong around a sound recording costs none of the work on it."""

import os
import shutil

import pytest
from support.resume import Stop

from kinesic import KinesicError
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.run import Watcher
from kinesic.tracking.options import Options


@pytest.fixture
def job(clip, tmp_path):
    """Of two chunks."""
    shutil.copy(clip, tmp_path / "a.mp4")
    return BodyJob((tmp_path / "a.mp4",), Options(start=3.9, end=4.1))


def doing(action):
    class Meddler(Watcher):
        def progress(self, name):
            action()
            return super().progress(name)

    return Meddler()


def test_new_rights_and_links_are_no_change(job, tmp_path, chunks_worked):
    (video,), output = job.source, tmp_path / "a.csv"
    assert chunks_worked(job, output, Stop()) == 2
    os.link(video, tmp_path / "backup")
    video.chmod(0o640)
    assert chunks_worked(job, output, doing(lambda: video.chmod(0o600))) == 0
    assert output.exists()


def test_a_write_in_mid_run_is_still_refused(job, tmp_path, chunks_worked):
    def append():
        with open(job.source[0], "ab") as file:
            file.write(bytes(8))

    with pytest.raises(KinesicError, match="changed while"):
        chunks_worked(job, tmp_path / "a.csv", doing(append))


def test_work_outlives_an_output_that_cannot_be_written(job, tmp_path, chunks_worked):
    output = tmp_path / "a.csv"
    with pytest.raises(KinesicError, match="is a folder"):
        chunks_worked(job, output, doing(output.mkdir))
    output.rmdir()
    assert chunks_worked(job, output, Watcher()) == 0


def test_corrections_that_do_not_fit_stop_nothing(job, tmp_path, chunks_worked):
    chunks_worked(job, tmp_path / "plain.csv", Watcher())
    (tmp_path / "a.corrections.json").write_text(
        '{"version": 1, "edits": [{"action": "move", "person": 0, "frames": [100], '
        '"times": [3.33], "joints": ["nose"], "values": [[[7, 9, 1, 0]]]}]}'
    )
    chunks_worked(job, tmp_path / "a.csv", Watcher())
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "plain.csv").read_bytes()
