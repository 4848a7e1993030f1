"""Wrote the files in `corrections_2`. It runs only with commit df41d21 on the path, in that folder.

Those files are never written again: they stand for what users already have.
"""

from pathlib import Path

import kinesic
from kinesic.analysis.zones import Zones
from kinesic.cli.inputs import Input
from kinesic.viewer.edit_files import EditFiles
from kinesic.viewer.session import Session

FIRST, EDITS = Path("../version_1"), Path("edits.corrections.json")

given = Input(FIRST / "body.npz", FIRST / "talk.mp4")
files = EditFiles(given.source, given.as_tracked.metadata, given.recording, EDITS)
session = Session("body.npz", given.as_tracked, files, Zones.read(None))
session.swap(1, 2, 4)
session.move(0, 3, 7, (7.5, 9))
session.move(0, 5, 0, None)
session.move(1, 6, 8, (200, 20))
kinesic.load(given.source, corrections=EDITS).save("before_undo.npz")
session.undo()
kinesic.load(given.source, corrections=EDITS).save("corrected.csv")
