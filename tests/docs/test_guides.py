import os
import re
import shlex
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from support.commands import start

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("guide", ["gesture-study", "sign-corpus", "driver-study"])
def test_a_guides_commands_run(tmp_path, guide):
    text = (ROOT / f"docs/guides/{guide}.md").read_text()
    blocks = re.findall(r"```sh\n(.*?)```", text, re.S)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert len(blocks) > 3
    for line in "".join(blocks).splitlines():
        if line.startswith("kinesic view"):
            viewer = start(*shlex.split(line)[1:], "--no-browser", cwd=tmp_path)
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                assert direct.open(viewer.stdout.readline().strip() + "picture/0").status == 200
            finally:
                viewer.send_signal(signal.SIGINT)
                viewer.communicate()
        else:
            subprocess.run(line, shell=True, cwd=tmp_path, env=environment, check=True)
    for code in re.findall(r"```python\n(.*?)```", text, re.S):
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
