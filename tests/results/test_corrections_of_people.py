"""Merging, splitting, exchanging and deleting people, in these tracks and in any others."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.corrections import view
from support.signer import signer
from support.tracks import standing, timeline

import kinesic
from kinesic.core.channels import BODY
from kinesic.core.series import Series
from kinesic.results.corrections.apply import corrected
from kinesic.results.corrections.edit import moved
from kinesic.results.corrections.file import read_corrections, write_corrections
from kinesic.results.corrections.people import deleted, exchanged, merged, split
from kinesic.results.metadata import Metadata
from kinesic.results.tracks import Segment

pytestmark = pytest.mark.filterwarnings("error")
SEATS = {"a": -200, "b": 0, "c": 200, "d": 10}
"""Pixels from the middle. d is a double of b."""


def tracks_of(*people, seed=0, start=0):
    """Each person is a letter for each frame: the seat that they are in, or "." if not seen."""
    segments, rng = [], np.random.default_rng(seed)
    for person, seats in enumerate(people):
        at = np.array([index for index, seat in enumerate(seats[start:]) if seat != "."], int)
        shifts = np.reshape([(SEATS[seats[start + index]], 0) for index in at], (-1, 1, 2))
        xy = (standing(len(at)) + shifts + rng.normal(0, 1, (len(at), 11, 2))).astype("f")
        segments.append(Segment(person, at, [Series.measured(BODY, xy, 0.875 + 0 * xy[..., 0])]))
    frames = np.arange(start, len(people[0]))
    line, metadata = (
        replace(timeline(frames / 25), frame=frames),
        Metadata("a.mp4", (640, 360), "m"),
    )
    return kinesic.BodyTracks.from_segments(line, [BODY], segments, metadata)


def seats_in(tracks):
    """The same letters by the number of the person, once the rows are checked to be in order."""
    assert (np.diff(tracks.row_frame * 1000 + tracks.row_person) > 0).all()
    assert len(tracks.rows_of(0)) == len(tracks.frame)
    x = tracks.dense("body").values[:, :, 3:5, 0].mean(axis=2).T - 320
    nearest = np.abs(x[..., None] - list(SEATS.values())).argmin(axis=-1)
    letters = np.where(np.isnan(x), ".", np.array(list(SEATS))[nearest])
    return dict(zip(tracks.people.tolist(), map("".join, letters), strict=True))


def stored(tmp_path, *edits):
    write_corrections(tmp_path / "edits.json", list(edits))
    return read_corrections(tmp_path / "edits.json").edits


CASES = {
    "merge": (("aaa...", "...aaa"), merged, (1, 0, 0, 5), {0: "aaaaaa"}),
    "merge 0 away": (("aaa...", "...aaa"), merged, (0, 1, 0, 5), {0: "......", 1: "aaaaaa"}),
    "merge overlap": (("bbbb..", "...ddd"), merged, (1, 0, 0, 5), {0: "bbbbdd", 1: "...d.."}),
    "split": (("aaaccc",), split, (0, 3, 5), {0: "aaa...", 1: "...ccc"}),
    "split span": (("aaccaa", "bbbbbb"), split, (0, 2, 3), {0: "aa..aa", 1: "bbbbbb", 2: "..cc.."}),
    "exchange": (("aaac.c", "cccaaa"), exchanged, (0, 1, 3, 5), {0: "aaaaaa", 1: "cccc.c"}),
    "exchange late": (("aaaccc", "...aaa"), exchanged, (0, 1, 3, 5), {0: "aaaaaa", 1: "...ccc"}),
    "exchange all": (("aaaaaa", ".cccc."), exchanged, (0, 1, 0, 5), {0: ".cccc.", 1: "aaaaaa"}),
    "delete": (("aaaaaa", ".cccc."), deleted, (1, 0, 5), {0: "aaaaaa"}),
    "delete span": (("aaaaaa", "cccccc"), deleted, (0, 1, 2), {0: "a..aaa", 1: "cccccc"}),
    "delete double": (("bbbbbb", ".dddd."), deleted, (1, 0, 5), {0: "bbbbbb"}),
}


@pytest.mark.parametrize(("people", "make", "arguments", "expected"), CASES.values(), ids=CASES)
def test_an_edit_holds_with_another_model_and_applied_twice(
    tmp_path, people, make, arguments, expected
):
    edits = stored(tmp_path, make(tracks_of(*people), *arguments))
    result = corrected(tracks_of(*people, seed=1), edits).tracks
    assert seats_in(result) == expected
    result.save(tmp_path / "a.csv")
    for saved in (result, kinesic.load(tmp_path / "a.csv")):
        again = corrected(saved, edits)
        assert (seats_in(again.tracks), again.astray) == (expected, [])


@pytest.mark.parametrize("suffix", ["npz", "csv"])
@pytest.mark.parametrize("case", [name for name in CASES if not name.startswith("delete")])
def test_undo_reaches_tracks_that_were_saved_with_it(tmp_path, case, suffix):
    people, make, arguments, _ = CASES[case]
    (edit,) = stored(tmp_path, make(tracks := tracks_of(*people), *arguments))
    corrected(tracks, [edit]).tracks.save(tmp_path / f"a.{suffix}")
    for start in (tracks, kinesic.load(tmp_path / f"a.{suffix}")):
        assert seats_in(corrected(start, [replace(edit, undone=True)]).tracks) == seats_in(tracks)


def test_tracks_saved_without_somebody_say_so_when_that_is_undone(tmp_path):
    tracks_of("aaaa", "cccc").save(tmp_path / "a.npz")
    view(tmp_path / "a.npz").delete(1, 0, 3)
    kinesic.load(tmp_path / "a.npz").save(later := tmp_path / "a.parquet")
    assert "track again" in view(later).undo().said
    with pytest.warns(UserWarning, match="saved without somebody"):
        kinesic.load(later)
    assert seats_in(kinesic.load(tmp_path / "a.npz")) == {0: "aaaa", 1: "cccc"}


def test_people_are_known_by_their_place_and_not_by_their_number():
    first = tracks_of("aaaccc", "cccaaa", "bb....", "....bb")
    edits = [exchanged(first, 0, 1, 3, 5), merged(first, 3, 2, 0, 5)]
    other = tracks_of("bb....", "cccaaa", "...bbb", "aaaccc", seed=1, start=1)
    assert seats_in(corrected(other, edits).tracks) == {
        0: "b..bb", 1: "ccccc", 2: "..b..", 3: "aaaaa"
    }  # fmt: skip


def test_a_better_model_is_left_alone():
    first = tracks_of("aaaccc", "cccaaa", "bbbbbb", ".dddd.")
    edits = [exchanged(first, 0, 1, 3, 5), deleted(first, 3, 0, 5)]
    better = tracks_of("aaaaaa", "cccccc", "bbbbbb", seed=1)
    assert seats_in(corrected(better, edits).tracks) == seats_in(better)


def test_a_deletion_takes_in_the_gaps_that_another_model_fills():
    edit = deleted(tracks_of("aaaaaa", "cc..cc"), 1, 0, 5)
    assert seats_in(corrected(tracks_of("aaaaaa", "cccccc"), [edit]).tracks) == {0: "aaaaaa"}


def test_hands_and_face_go_with_their_person():
    tracks = signer(6, people=2)
    result = corrected(tracks, [exchanged(tracks, 0, 1, 3, 5), deleted(tracks, 0, 0, 0)]).tracks
    for name in tracks.series:
        before, after = tracks.dense(name).values, result.dense(name).values
        np.testing.assert_array_equal(after[3:], before[3:, ::-1])
        np.testing.assert_array_equal(after[1:3], before[1:3])
        assert np.isnan(after[0, 0]).all()


def test_a_joint_is_placed_where_its_person_has_no_row():
    tracks = tracks_of("aaaaaa", "cc..cc")
    result = corrected(tracks, [moved(tracks, 1, 2, "left_wrist", (5, 6))])
    assert result.tracks.xy[2, 1, 7].tolist() == [5, 6]
    assert result.tracks.row_frame[result.applied[0].rows].tolist() == [2]
    assert len(result.tracks.row_frame) == len(tracks.row_frame) + 1


@pytest.mark.parametrize(
    ("make", "arguments", "words"),
    [
        (merged, (0, 1, 0, 3), "always seen together"),
        (merged, (0, 0, 0, 3), "another person"),
        (exchanged, (0, 7, 0, 3), "another person"),
        (split, (0, 0, 3), "all of person 0"),
        (deleted, (5, 0, 3), "not tracked"),
    ],
)
def test_what_makes_no_sense_is_refused(make, arguments, words):
    with pytest.raises(kinesic.KinesicError, match=words):
        make(tracks_of("aaaa", "cccc"), *arguments)


STEPS = st.tuples(st.sampled_from([merged, split, exchanged, deleted]), *[st.integers(0, 9)] * 4)


@given(st.lists(STEPS, min_size=2, max_size=4))
def test_any_run_of_edits_does_as_a_table_of_letters_would(steps):
    start = tracks = tracks_of("aaaaaa..aa", "..cccccccc", "bbb...bb..")
    edits = []
    for make, person, other, *ends in steps:
        person, other = (int(tracks.people[own % len(tracks.people)]) for own in (person, other))
        seats = {number: list(own) for number, own in seats_in(tracks).items()}
        pair = (person, other) if make in (merged, exchanged) else (person,)
        try:
            edits.append(make(tracks, *pair, *sorted(ends)))
        except kinesic.KinesicError:
            continue
        target = seats[other] if len(pair) == 2 else ["."] * 10
        for at in range(min(ends), max(ends) + 1):
            if make is not merged or target[at] == ".":
                seats[person][at], target[at] = target[at], seats[person][at]
        seats |= {max(seats) + 1: target} if make is split else {}
        tracks = corrected(start, edits).tracks
        kept = {n: "".join(own) for n, own in seats.items() if n == 0 or set(own) != {"."}}
        assert seats_in(tracks) == kept
    as_table = {"model": "", "corrections": {}}
    for saved in (tracks, tracks.with_metadata(**as_table), start.with_metadata(**as_table)):
        assert seats_in(corrected(saved, edits).tracks) == seats_in(tracks)
    undone = [replace(edit, undone=True) for edit in edits]
    if not any(edit.action == "delete" for edit in edits):
        for saved in (tracks, tracks.with_metadata(**as_table), start.with_metadata(**as_table)):
            assert seats_in(corrected(saved, undone).tracks) == seats_in(start)
