"""Corrections of version 2 must open whole, for ever."""

from pathlib import Path

import numpy as np
import pytest

import kinesic
from kinesic.results.corrections.file import read_corrections, write_corrections

FILES = Path(__file__).with_name("corrections_2")
EDITS, TRACKS = FILES / "edits.corrections.json", FILES.with_name("version_1") / "body.npz"


@pytest.mark.parametrize("is_written_again", [False, True])
def test_they_give_the_same_table(tmp_path, is_written_again):
    write_corrections(tmp_path / "again.json", read_corrections(EDITS).edits)
    edits = tmp_path / "again.json" if is_written_again else EDITS
    kinesic.load(TRACKS, corrections=edits).save(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == (FILES / "corrected.csv").read_bytes()


def test_an_undone_edit_is_taken_out_of_tracks_that_were_saved_with_it():
    saved = FILES / "before_undo.npz"
    assert kinesic.load(saved, corrections=False).xy[6, 1, 8].tolist() == [200, 20]
    expected = kinesic.load(FILES / "corrected.csv", corrections=False).xy
    np.testing.assert_allclose(kinesic.load(saved, corrections=EDITS).xy, expected, atol=0.006)
