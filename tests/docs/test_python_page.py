import doctest
import inspect
import operator
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.clips import RATE, demo_pictures
from support.depth import RATE as DEPTH_RATE
from support.depth import sitter_frames, write_folder

import kinesic
from kinesic.io.depth.video import write_depth_video

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_python_page_runs(clip, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_folder(tmp_path, []))
    shutil.copy(clip, "talk.mp4")
    depth = ((number / DEPTH_RATE, frame) for number, frame in enumerate(sitter_frames()[:5]))
    write_depth_video(Path("recording.mkv"), depth)
    names = {"camera": [(number / RATE, rgb) for number, rgb in enumerate(demo_pictures()[:3])]}
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)
    exec("".join(blocks), names)
    assert names["tip"].shape == (len(names["is_closed"]), 2) == (2 * RATE, 2)
    assert np.isfinite(names["wrist"]).all()
    assert len(names["table"]) == len(names["wrist"]) > 0
    assert np.abs(names["yaw"]).max() < 3
    assert len(capsys.readouterr().out.splitlines()) == 3


@pytest.mark.parametrize(
    "name",
    [
        "track_body", "track_head", "add_parts", "load", "Camera", "BodyTracker", "HeadTracker",
        "BodyTracker.update", "HeadTracker.update", "BodyTracks.person", "BodyTracks.save",
        "BodyTracks.to_dataframe",
    ],
)  # fmt: skip
def test_a_public_docstring_has_every_argument_and_an_example(name):
    public = operator.attrgetter(name)(kinesic)
    text, signature = inspect.getdoc(public), inspect.signature(public)
    assert re.findall(r"^    ([a-z_]+): ", text.partition("Attributes:")[0], re.M) == [
        parameter for parameter in signature.parameters if parameter != "self"
    ]
    assert ("Returns:" in text) == (signature.return_annotation is not None)
    assert "Raises:" in text
    (example, *_) = doctest.DocTestParser().get_examples(text)
    compile(example.source, name, "exec")
