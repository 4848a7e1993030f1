import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from support.clips import demo_pictures, encode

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
