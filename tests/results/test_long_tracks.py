"""Tracks that are written and read in several blocks."""

import numpy as np
import pytest
from support.signer import RATE, signer

import kinesic


@pytest.fixture(scope="module")
def tracks():
    long = signer(2100, people=2)
    for series in long.series.values():
        gone = (long.row_person == 1) & (long.row_frame % 700 > 400)
        series.values[gone] = series.confidence[gone] = np.nan
    return long


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.csv", None), ("a.parquet", None), ("a.pose", None), ("a.csv", "deeplabcut")],
)
def test_blocks_join_up(tracks, tmp_path, name, format):
    tracks.save(tmp_path / name, format=format)
    read = kinesic.load(tmp_path / name, fps=RATE)
    np.testing.assert_allclose(read.time, tracks.time, atol=1e-6)
    for channel in ("body", "left_hand", "face"):
        ours, theirs = (t.dense(channel).xy_confidence() for t in (tracks, read))
        np.testing.assert_allclose(theirs, ours, atol=0.006)


def test_a_fault_in_a_later_block_has_its_line(tracks, tmp_path):
    tracks.save(path := tmp_path / "a.csv")
    path.write_text(path.read_text().replace("\n2000,80.000000,0,", "\n2000,late,0,"))
    with pytest.raises(kinesic.KinesicError, match="line 4002: time is 'late'"):
        kinesic.load(path)


def test_an_empty_shot_column_and_a_column_of_notes_do_no_harm(tmp_path):
    tracks = signer(3, hands=False, face=False)
    tracks.to_dataframe().assign(shot=None).to_csv(tmp_path / "a.csv")
    tracks.save(path := tmp_path / "b.csv", format="deeplabcut")
    path.write_text(path.read_text().replace("\n", ",checked\n"))
    for name in ("a.csv", "b.csv"):
        np.testing.assert_allclose(
            kinesic.load(tmp_path / name, fps=RATE).xy, tracks.xy, atol=0.006
        )
