import mimetypes

import numpy as np
from support.corrections import view
from support.tracks import bodies, standing

from kinesic.viewer.server import application


def test_the_page_has_its_types_whatever_the_system_says(tmp_path):
    expected = {"page/main.js": "text/javascript", "page/style.css": "text/css", "": "text/html"}
    for suffix in (".js", ".css", ".html"):
        mimetypes.add_type("text/plain", suffix)
    bodies(np.arange(3) / 25, standing(3)).save(tmp_path / "a.csv")
    client = application(view(tmp_path / "a.csv"), "secret").test_client()
    assert {name: client.get(f"/secret/{name}").mimetype for name in expected} == expected
