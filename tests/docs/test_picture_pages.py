import re
import shutil
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "outputs"),
    [
        ("plots.md", {"curves.pdf", "path.svg", "space.png"}),
        ("sharing.md", {"skeletons.mp4", "hidden.mp4"}),
    ],
)
def test_the_code_on_the_page_runs(page, outputs, clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, "talk.mp4")
    exec("".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.S)), {})
    assert {path.name for path in tmp_path.iterdir()} == {"talk.mp4", *outputs}
