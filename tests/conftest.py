import os
import signal
import socket
from pathlib import Path

import pytest
from hypothesis import settings
from support import toy_part
from support.clips import demo_pictures, encode
from support.resume import chunk_counter

SLOW = (
    "analysis/test_events_in_video",
    "body/test_real_footage",
    "cli/",
    "docs/test_guides",
    "evaluate/",
    "head/",
    "io/test_mutations",
    "jobs/",
    "labelling/test_label",
    "papers/",
    "synth/test_depth_renderer",
    "training/",
    "viewer/",
)
"""Folders and files whose tests are all marked `slow`."""

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Real recordings and labels, which are not ours to ship."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("KINESIC_TEST_DATA", beside))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real data in {folder}")
    return folder


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Six seconds of the drawn figure, in two chunks."""
    return encode(tmp_path_factory.mktemp("clip") / "clip.mp4", demo_pictures(), sound=True)


@pytest.fixture
def chunks_worked(monkeypatch):
    return chunk_counter(monkeypatch)


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        own.settimeout(5)
        yield own


@pytest.fixture(scope="module")
def toy_model(tmp_path_factory):
    """Lets the toy part find its model, and lets other processes import the part."""
    model = toy_part.write_model(tmp_path_factory.mktemp("toy") / "toy.onnx")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(toy_part.MODEL_VARIABLE, str(model))
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        yield


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.relative_to(Path(__file__).parent).as_posix().startswith(SLOW):
            item.add_marker(pytest.mark.slow)
