"""What only Windows does. CI runs these under Wine."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
from support.clips import demo_pictures, encode
from support.commands import assert_refused, kinesic

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def short_clip(folder, name="a.mp4"):
    folder.mkdir(exist_ok=True)
    return encode(folder / name, demo_pictures()[:4])


def test_a_batch_over_two_drives_writes_only_into_its_folder(tmp_path):
    if not (other := os.environ.get("KINESIC_TEST_OTHER_DRIVE")):
        pytest.skip("KINESIC_TEST_OTHER_DRIVE names no folder")
    with tempfile.TemporaryDirectory(dir=other) as second:
        videos = short_clip(tmp_path / "in"), short_clip(Path(second))
        patterns = [videos[0].with_name("*.mp4"), videos[1].with_name("*.mp4").as_posix()]
        result = kinesic("batch", "body", *patterns, "-o", tmp_path / "out", "--workers", 1)
        assert result.returncode == 0, result.stderr
        for video in videos:
            assert os.listdir(video.parent) == ["a.mp4"]
            drive = "home" if video.is_relative_to(Path.home()) else video.drive[0]
            assert (tmp_path / "out" / drive / "a.csv").is_file()


def test_patterns_are_expanded(tmp_path):
    for name in ("a.mp4", "b.mp4"):
        short_clip(tmp_path / "videos", name)
    result = kinesic("label", "videos/*.mp4", "-o", "set", "--teacher", "default", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    images = json.loads((tmp_path / "set/keypoints.json").read_text())["images"]
    assert {image["file_name"].split("/")[-1][0] for image in images} == {"1", "2"}


def test_an_output_that_is_open_is_refused_before_tracking(tmp_path):
    video = short_clip(tmp_path)
    with open(tmp_path / "a.csv", "w"):
        result = kinesic("body", video, "--overwrite", cwd=tmp_path)
    assert_refused(result, "a.csv is open in another program")
