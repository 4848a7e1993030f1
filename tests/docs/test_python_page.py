import re
import shutil
from pathlib import Path

import numpy as np
from support.clips import RATE, demo_pictures
from support.depth import RATE as DEPTH_RATE
from support.depth import sitter_frames, write_folder

from kinesic.io.depth.video import write_depth_video

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_python_page_runs(clip, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_folder(tmp_path, []))
    shutil.copy(clip, "talk.mp4")
    depth = ((number / DEPTH_RATE, frame) for number, frame in enumerate(sitter_frames()[:5]))
    write_depth_video(Path("recording.mkv"), depth)
    names = {"camera": [(number / RATE, rgb) for number, rgb in enumerate(demo_pictures()[:3])]}
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)), names)
    assert np.isfinite(names["wrist"]).all()
    assert len(names["table"]) == len(names["wrist"]) > 0
    assert np.abs(names["yaw"]).max() < 3
    assert len(capsys.readouterr().out.splitlines()) == 3
