"""Moving points over frames, and what becomes of a hand, without the page."""

import numpy as np
import pytest
from support.corrections import view
from support.signer import signer

import kinesic
from kinesic.core.skeleton import WRISTS
from kinesic.viewer.session import Done

LEFT, RIGHT = WRISTS
FAR = (600, 20)


@pytest.fixture
def saved(tmp_path):
    signer(12).save(tmp_path / "a.npz")
    return tmp_path / "a.npz"


def changed_rows(tracks, name):
    before, after = (own.series[name].values.reshape(12, -1) for own in (signer(12), tracks))
    is_same = np.isclose(before, after, 0, 1e-3, equal_nan=True).all(axis=1)
    return np.flatnonzero(~is_same).tolist()


def test_a_hand_is_emptied_if_its_wrist_leaves_it_and_stays_at_a_nudge(saved):
    session = view(saved)
    session.move(0, 3, LEFT, FAR)
    session.move(0, 4, LEFT, tuple(session.tracks.series["body"].values[4, LEFT] + 3))
    session.empty(0, LEFT, 7, 9)
    tracks = kinesic.load(saved)
    assert changed_rows(tracks, "body") == [3, 4, 7, 8, 9]
    assert changed_rows(tracks, "left_hand") == [3, 7, 8, 9]
    assert not tracks.series["left_hand"][[3, 7, 8, 9]].is_seen.any()
    assert changed_rows(tracks, "right_hand") == []


def test_undo_brings_the_hand_back_into_tracks_that_were_saved_without_it(saved):
    view(saved).move(0, 3, LEFT, FAR)
    kinesic.load(saved).save(later := saved.with_name("a.parquet"))
    view(later).undo()
    assert [changed_rows(kinesic.load(later), name) for name in ("body", "left_hand")] == [[], []]


@pytest.mark.parametrize(("joint", "count"), [(None, 10), (LEFT, 2)])
def test_a_swap_takes_the_hands_along_and_leaves_the_face(saved, joint, count):
    view(saved).swap(0, 3, 5, joint)
    kinesic.load(saved).save(later := saved.with_name("later.csv"))
    for tracks in (kinesic.load(saved), kinesic.load(later, corrections=view(saved).files.target)):
        for side, wrist in zip(("left", "right"), WRISTS, strict=True):
            base = tracks.series[f"{side}_hand"].values[2:, 0, :2]
            np.testing.assert_allclose(base, tracks.xy[2:, 0, wrist], atol=0.011)
        assert (np.abs(tracks.xy - signer(12).xy)[4, 0, :, 0] > 1).sum() == count
    assert changed_rows(kinesic.load(saved), "face") == []


def test_a_hand_is_emptied_without_its_wrist(saved):
    view(saved).empty(0, RIGHT, 2, 3, part=True)
    assert [changed_rows(kinesic.load(saved), name) for name in ("body", "right_hand")] == [
        [],
        [2, 3],
    ]


def test_a_bridge_goes_through_what_was_placed_and_over_frames_without_the_person(saved):
    session = view(saved)
    session.delete(0, 3, 4)
    for index, xy in ((2, (100, 50)), (6, (140, 90)), (10, (140, 10))):
        session.move(0, index, LEFT, xy)
    assert (
        session.bridge(0, LEFT, 2, 10).said == "Bridged the left wrist of person 0 in frames 3 to 9"
    )
    tracks = kinesic.load(saved)
    np.testing.assert_allclose(tracks.xy[2:11, 0, LEFT, 1], [50, 60, 70, 80, 90, 70, 50, 30, 10])
    assert (tracks.confidence[2:11, 0, LEFT] == 1).nonzero()[0].tolist() == [0, 4, 8]
    assert not tracks.filled.any()


@pytest.mark.parametrize(
    ("action", "arguments", "words"),
    [
        ("bridge", (LEFT, 4, 4), "mark a span"),
        ("bridge", (LEFT, 4, 5), "no frame between"),
        ("bridge", (11, 1, 5), "place the joint in frame 1"),
        ("empty", (11, 1, 1), "empty there already"),
        ("empty", (0, 1, 5, True), "choose a wrist"),
        ("follow", (LEFT, 4, False, None), "--recording"),
        ("swap", (1, 5, 0), "a left or a right joint"),
    ],
)
def test_what_cannot_be_done_says_why_and_saves_nothing(saved, action, arguments, words):
    with pytest.raises(kinesic.KinesicError, match=words):
        getattr(session := view(saved), action)(0, *arguments)
    assert not session.files.target.exists()


def test_redo_goes_back_over_undo_until_a_new_edit_is_made(saved):
    for index in (3, 4):
        view(saved).move(0, index, LEFT, FAR)
    assert [view(saved).undo().index for _ in range(2)] == [4, 3]
    assert view(saved).redo() == Done(
        "Redone: moved the left wrist of person 0 in frame 3", 3, 0, LEFT
    )
    view(saved).move(0, 5, LEFT, FAR)
    view(saved).undo()
    assert view(saved).redo().index == 5
    with pytest.raises(kinesic.KinesicError, match="nothing to redo"):
        view(saved).redo()
    assert changed_rows(kinesic.load(saved), "body") == [3, 5]


def test_an_edit_for_corrections_that_another_viewer_has_changed_is_refused(saved):
    first, second = view(saved), view(saved)
    seen = second.revision.id
    first.move(0, 3, LEFT, FAR)
    with pytest.raises(kinesic.KinesicError, match="have changed"), second.editing(seen):
        second.undo()
    assert changed_rows(second.tracks, "body") == [3]
