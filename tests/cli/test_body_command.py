import os
import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.clips import ACTOR, SIZE, demo_pictures, encode, read_all
from support.commands import assert_refused, kinesic

from kinesic.core.skeleton import WRISTS
from kinesic.results.draw import LEFT, RIGHT
from kinesic.synth.gesture_clip import Actor, studio


def test_demo(tmp_path):
    result = kinesic("demo", cwd=tmp_path)
    assert "1 person, tracked in 180 of 180 frames" in result.stderr
    table = pd.read_csv(tmp_path / "kinesic-demo/body.csv")
    truth = np.array([Actor().joints(time)[WRISTS[1]] for time in table.time])
    assert np.abs(table[["right_wrist_x", "right_wrist_y"]] - truth).max().max() < 0.2 * 96
    assert len(read_all(tmp_path / "kinesic-demo/body-overlay.mp4")[0]) == 180
    assert_refused(kinesic("demo", cwd=tmp_path), "--overwrite")


def test_the_overlay_shows_the_skeleton_and_keeps_the_sound_in_step(clip, tmp_path):
    assert kinesic("body", clip, "--start", "0:01.52", "-o", "a.mp4", cwd=tmp_path).returncode == 0
    times, pictures, _ = read_all(tmp_path / "a.mp4")
    np.testing.assert_allclose(times, np.arange(112) / 25, atol=1e-3)
    for wrist, colour in zip(ACTOR.joints(3.12)[WRISTS], (LEFT, RIGHT), strict=True):
        x, y = wrist.astype(int)
        around = pictures[40][y - 8 : y + 9, x - 8 : x + 9].astype(int)
        assert np.abs(around - colour).max(axis=-1).min() < 25
    with av.open(tmp_path / "a.mp4") as file:
        loud = [f.time for f in file.decode(audio=0) if np.abs(f.to_ndarray()).mean() > 0.15]
    assert (loud[0], loud[-1]) == pytest.approx((0.48, 1.46), abs=0.04)


def test_bad_input_gets_one_line_and_writes_nothing(clip, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "kept.csv").write_text("mine")
    before = clip.read_bytes()
    for arguments, words in [
        (["missing\n.mp4"], "does not exist"),
        (["empty.mp4"], "is empty"),
        ([clip, "-o", "kept.csv"], "--overwrite"),
        ([clip, "-o", clip, "--overwrite"], "is an input"),
        ([clip, "-o", "a.xlsx"], ".csv"),
        ([clip, "-o", "no/a.csv"], "does not exist"),
        ([clip, "--start", 60], "the last one is at 5.96 s"),
        ([clip, "--start", 2, "--end", 1], "before --end"),
        ([clip, "--threads", 0], "--threads"),
        ([clip, "--person", 4, "--end", 1], "no person 4"),
    ]:
        assert_refused(kinesic("body", *arguments, cwd=tmp_path), words)
    assert sorted(os.listdir(tmp_path)) == ["empty.mp4", "kept.csv"]
    assert ((tmp_path / "kept.csv").read_text(), clip.read_bytes()) == ("mine", before)


def test_a_cut_off_file_keeps_its_frames_and_has_its_own_exit_code(tmp_path):
    path = encode(tmp_path / "take.mkv", demo_pictures())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = kinesic("body", path, cwd=tmp_path)
    table = pd.read_csv(tmp_path / "take.csv")
    assert result.returncode == 3
    assert f"at {table.time.max():.2f} s: the file is cut off" in result.stderr
    assert table.nose_x.notna().sum() == len(table) > 40


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(clip, tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "kinesic", "body", clip]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen(command, stderr=theirs, cwd=tmp_path, env=environment):
        os.close(theirs)
        while b"Wrote" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"150/150" in shown
    assert b"left" in shown


def test_masks_are_white_on_the_person_and_replace_only_their_own(clip, tmp_path):
    arguments = "body", clip, "--start", 1, "--end", 1.1, "--masks", "masks"
    assert kinesic(*arguments, cwd=tmp_path).returncode == 0
    assert sorted(os.listdir(tmp_path / "masks")) == ["000025.png", "000026.png", "000027.png"]
    mask = np.array(Image.open(tmp_path / "masks/000025.png")) > 127
    drawn = (demo_pictures()[25] != studio(SIZE)).any(axis=-1)
    assert (mask & drawn).sum() > 0.7 * (mask | drawn).sum()
    (tmp_path / "masks/notes.txt").write_text("mine")
    assert_refused(kinesic(*arguments, "--overwrite", cwd=tmp_path), "notes.txt")
