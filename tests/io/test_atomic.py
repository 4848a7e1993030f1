import os
import subprocess
import sys

import pytest

from kinesic import KinesicError
from kinesic.io.atomic import atomic_output


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path, True) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.csv", "old")]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(KinesicError, match="--overwrite"), atomic_output(path, False) as partial:
        partial.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_an_input_is_not_replaced_under_another_name(tmp_path):
    source = tmp_path / "a.mp4"
    source.write_text("video")
    (tmp_path / "link.mp4").symlink_to(source)
    with (
        pytest.raises(KinesicError, match="input"),
        atomic_output(source, True, [tmp_path / "link.mp4"]),
    ):
        pass


WRITER = """
import sys
from pathlib import Path
from kinesic.io.atomic import atomic_folder, atomic_output

with atomic_output(Path("a.csv"), False) as file, atomic_folder(Path("b"), False, "") as folder:
    file.write_text("half")
    (folder / "1.json").write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def test_the_next_writer_removes_what_a_killed_one_left_but_not_a_living_ones(tmp_path):
    def write(name):
        code = f"from kinesic.jobs.storage import *; write_bytes(Path('{name}'), b'')"
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        unfinished = os.listdir(tmp_path)
        write("first")
        assert sorted(os.listdir(tmp_path)) == sorted([*unfinished, "first"])
        writer.kill()
    write("second")
    assert sorted(os.listdir(tmp_path)) == ["first", "second"]
