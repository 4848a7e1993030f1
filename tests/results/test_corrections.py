"""An edit reaches the right limb of the right person in the right recording, and nothing else."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.clips import demo_pictures, encode
from support.commands import assert_refused
from support.commands import kinesic as command
from support.corrections import view
from support.tracks import bodies, standing

import kinesic
from kinesic.core.skeleton import OTHER_SIDE, WRISTS
from kinesic.io.archive import read_archive, write_archive
from kinesic.io.links import follow_link, link_to
from kinesic.io.sources import footage_fingerprint
from kinesic.results.corrections.apply import corrected
from kinesic.results.corrections.edit import moved, swapped
from kinesic.results.corrections.file import read_corrections, write_corrections

pytestmark = pytest.mark.filterwarnings("error")
TIME, SPAN, (LEFT, RIGHT), PLACED = np.arange(20) / 25, slice(4, 9), WRISTS, (555, 111)
RELEASED = Path(__file__).parents[1] / "released/version_1"


def people(seed=0):
    """Two side by side, as (people, frames, joints, 2). Each seed is another model's view."""
    noise = np.random.default_rng(seed).normal(0, 4, (2, 20, 11, 2))
    return standing(20) + noise + np.array([-75, 75])[:, None, None, None] * (1, 0)


def crossed(xy, frames=SPAN):
    xy = xy.copy()
    xy[1, frames] = xy[1, frames][:, OTHER_SIDE]
    return xy


def with_wrist(xy, person=1, frame=12):
    xy = xy.copy()
    xy[person, frame, LEFT] = PLACED
    return xy


def assert_holds(tracks, xy):
    np.testing.assert_allclose(tracks.dense("body").values.swapaxes(0, 1), xy, atol=0.011)


@pytest.fixture
def edits(tmp_path):
    wrong = bodies(TIME, *crossed(people()))
    made = [swapped(wrong, 1, 4, 8), moved(wrong, 1, 12, "left_wrist", PLACED)]
    write_corrections(tmp_path / "edits.json", made)
    return read_corrections(tmp_path / "edits.json").edits


def study(folder, tracks="talk.npz", video="talk.mp4", content=b"first"):
    """Tracks in which the second person's sides are crossed for a while, and their recording."""
    tracks, video = folder / tracks, folder / video
    for file in (tracks, video):
        file.parent.mkdir(parents=True, exist_ok=True)
    video.write_bytes(content)
    saved = bodies(TIME, *crossed(people()), source=str(video))
    saved.with_metadata(fingerprint=footage_fingerprint(video)).save(tracks)
    return tracks, video


def move_home(monkeypatch, folder):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))


def edit(*given):
    session = view(*given)
    session.swap(1, 4, 8)
    session.move(1, 12, LEFT, PLACED)


@pytest.mark.parametrize("still_crossed", [SPAN, slice(4, 6), slice(0)])
def test_a_new_model_keeps_its_values_and_gets_the_right_sides(edits, still_crossed):
    result = corrected(bodies(TIME, *crossed(people(1), still_crossed)), edits).tracks
    assert_holds(result, with_wrist(people(1)))
    assert corrected(result, edits).tracks == result


def test_people_are_known_by_their_place(edits):
    xy = crossed(people(1))
    assert_holds(corrected(bodies(TIME, *xy[::-1]), edits).tracks, with_wrist(people(1))[::-1])
    others = corrected(bodies(TIME, xy[0], xy[0] - (150, 0)), edits)
    assert_holds(others.tracks, [xy[0], xy[0] - (150, 0)])
    assert others.astray == edits


def test_a_later_start_gets_the_edits_within_it(edits):
    late = bodies(TIME[6:], *crossed(people(1))[::-1, 6:])
    late = replace(late, timeline=replace(late.timeline, frame=np.arange(6, 20)))
    assert_holds(corrected(late, edits).tracks, with_wrist(people(1))[::-1, 6:])


def test_mirrored_tracks_get_the_edits_on_the_same_limbs(edits):
    mirrored = bodies(TIME, *crossed(people(1))[:, :, OTHER_SIDE])
    assert_holds(corrected(mirrored, edits).tracks, with_wrist(people(1))[:, :, OTHER_SIDE])


def test_swaps_that_touch_or_overlap_can_be_applied_twice():
    tracks, made = bodies(TIME, *people()), []
    for span in ((0, 9), (10, 19), (5, 12)):
        made.append(swapped(tracks, 1, *span))
        tracks = corrected(tracks, made[-1:]).tracks
    expected = crossed(crossed(people(), slice(0, 5)), slice(13, 20))
    for start in (bodies(TIME, *people()), tracks):
        assert_holds(corrected(start, made).tracks, expected)


@pytest.mark.parametrize(("lost_then", "lost_now"), [(True, True), (True, False), (False, True)])
def test_a_joint_reaches_somebody_who_is_lost_in_its_frame(lost_then, lost_now):
    then, now = people(), people(1)
    then[1, 10:15] += np.nan if lost_then else 0
    now[1, 12] += np.nan if lost_now else 0
    made = moved(bodies(TIME, *then), 1, 12, "left_wrist", PLACED)
    assert_holds(corrected(bodies(TIME, *now[::-1]), [made]).tracks, with_wrist(now)[::-1])


def test_a_swap_of_version_1_is_a_swap_of_that_person():
    old = kinesic.load(RELEASED / "body.npz").xy.swapaxes(0, 1) + 2
    swap = read_corrections(RELEASED / "edits.corrections.json").edits[:1]
    result = corrected(bodies(TIME[:8], *old[::-1]), swap).tracks
    assert_holds(result, crossed(old, slice(2, 5))[::-1])


def test_recordings_of_one_name_keep_their_edits_apart(tmp_path):
    first, _ = study(tmp_path, "talk.mp4.csv")
    second, _ = study(tmp_path, "talk.mov.csv", "talk.mov", b"second")
    edit(first)
    view(second).move(0, 3, LEFT, PLACED)
    with pytest.warns(UserWarning, match="1 of the edits .* another recording"):
        assert_holds(kinesic.load(first), with_wrist(people()))
    with pytest.warns(UserWarning, match="2 of the edits"):
        assert_holds(kinesic.load(second), with_wrist(crossed(people()), 0, 3))


def test_a_recut_recording_gets_no_old_edits_and_old_tracks_keep_them(tmp_path):
    old, _ = study(tmp_path, "old.npz")
    edit(old)
    new, _ = study(tmp_path, "new.npz", content=b"cut")
    with pytest.warns(UserWarning, match="another recording"):
        assert_holds(kinesic.load(new), crossed(people()))
    with pytest.raises(kinesic.KinesicError, match="another recording"):
        kinesic.load(new, corrections=tmp_path / "talk.corrections.json")
    assert_holds(kinesic.load(old), with_wrist(people()))


def test_version_1_is_not_guessed_between_two_recordings(tmp_path):
    tracks, _ = study(tmp_path)
    move = {"action": "move", "person": 1, "frames": [12], "times": [0.48]}
    move |= {"joints": ["left_wrist"], "values": [[[*PLACED, 1, 0]]]}
    (file := tmp_path / "talk.corrections.json").write_text(
        json.dumps({"version": 1, "edits": [move]})
    )
    assert_holds(kinesic.load(tracks), with_wrist(crossed(people())))
    (tmp_path / "talk.mov").write_bytes(b"second")
    with pytest.warns(UserWarning, match="call it talk.mp4.corrections.json"):
        assert_holds(kinesic.load(tracks), crossed(people()))
    file.rename(tmp_path / "talk.mp4.corrections.json")
    assert_holds(kinesic.load(tracks), with_wrist(crossed(people())))


def test_no_file_hides_another(tmp_path):
    tracks, video = study(tmp_path, "tracks/talk.csv", "videos/talk.mp4")
    view(tracks).swap(1, 4, 8)
    view(tracks, video).move(1, 12, LEFT, PLACED)
    assert len(list(tmp_path.rglob("*.corrections.json"))) == 2
    assert_holds(kinesic.load(tracks), with_wrist(people()))
    assert_holds(kinesic.load(tracks, corrections=False), crossed(people()))
    for _ in range(2):
        view(tracks).undo()
    assert_holds(kinesic.load(tracks), crossed(people()))


def test_measure_finds_the_edits_of_a_video_elsewhere(tmp_path):
    tracks, video = study(tmp_path, "tracks/talk.csv", "videos/talk.mp4")
    bodies(TIME, *with_wrist(people())).save(tmp_path / "right.csv")
    assert "--recording" in command("measure", "right.csv", cwd=tmp_path).stderr
    edit(tracks, video)
    command("measure", tracks, "-o", "linked.csv", cwd=tmp_path)
    (tmp_path / "tracks/talk.corrections.json").unlink()
    command("measure", tracks, "--recording", video, "-o", "named.csv", cwd=tmp_path)
    right = (tmp_path / "right-measures.csv").read_text()
    assert (tmp_path / "linked.csv").read_text() == (tmp_path / "named.csv").read_text() == right


@pytest.mark.parametrize(("name", "model"), [("later.npz", 0), ("later.npz", 1), ("later.csv", 0)])
def test_undo_reaches_tracks_that_were_saved_with_the_edit(tmp_path, name, model):
    tracks, video = study(tmp_path)
    edit(tracks)
    view(tracks).move(0, 2, RIGHT, None)
    bodies(TIME, *crossed(people(model)), source=str(video)).save(tmp_path / "again.npz")
    kinesic.load(tmp_path / "again.npz").save(tmp_path / name)
    session = view(tmp_path / name, video)
    session.undo()
    assert_holds(session.tracks, with_wrist(people(model)))
    session.undo()
    session.undo()
    assert_holds(kinesic.load(tmp_path / name), crossed(people(model)))
    session.swap(1, 4, 8)
    assert_holds(session.tracks, people(model))


def test_an_undone_edit_leaves_a_better_model_alone(edits):
    undone = [replace(edit, undone=True) for edit in edits]
    assert_holds(corrected(bodies(TIME, *people(1)), undone).tracks, people(1))


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_copy_of_a_study_is_edited_in_the_copy(tmp_path, is_absolute):
    tracks, video = study(tmp_path / "study", "tracks/a.npz", "videos/talk.mp4")
    if is_absolute:
        header, arrays = read_archive(tracks)
        header["about"] |= {"source": str(video), "fingerprint": ""}
        write_archive(tracks, header, arrays)
    copy = shutil.copytree(tmp_path / "study", tmp_path / "backups/copy")
    edit(copy / "tracks/a.npz")
    assert list(tmp_path.rglob("*.json")) == [copy / "videos/talk.corrections.json"]
    assert_holds(kinesic.load(copy / "tracks/a.npz"), with_wrist(people()))
    assert command("annotate", "tracks/a.npz", cwd=copy).returncode == 0
    assert "backups/copy/videos/talk.mp4" in (copy / "a.eaf").read_text("utf-8")


def test_a_nearer_namesake_is_not_taken_for_the_recording(tmp_path):
    for folder in ("frames/take", "out/take"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "0.png").write_text(folder)
    bodies(TIME, *people(), source=str(tmp_path / "frames/take")).save(tmp_path / "out/a.npz")
    assert view(tmp_path / "out/a.npz").files.target == tmp_path / "frames/take.corrections.json"


@pytest.mark.parametrize("name", ["a.npz", "a.parquet"])
def test_saved_tracks_name_no_folder_and_no_user(tmp_path, monkeypatch, name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    (frames := tmp_path / "someone/frames").mkdir(parents=True)
    move_home(monkeypatch, frames.parent)
    encode(frames / "0.png", demo_pictures()[:1], "png", "rgb24", container="image2pipe")
    (frames / "1.png").write_text("broken")
    with pytest.warns(kinesic.DamagedRecordingWarning):
        tracks = kinesic.track_body(sorted(frames.iterdir()), stills=True)
    tracks.save(tmp_path / name)
    assert b"someone" not in (tmp_path / name).read_bytes()
    read = kinesic.load(tmp_path / name)
    assert (read, read.files, read.metadata.source) == (tracks, ("0.png", "1.png"), str(frames))


def test_links_are_relative_and_lead_back(tmp_path, monkeypatch):
    move_home(monkeypatch, tmp_path / "me")
    video = tmp_path / "study/videos/a.mp4"
    assert link_to(video, tmp_path / "study/tracks") == "../videos/a.mp4"
    assert follow_link("../videos/a.mp4", tmp_path / "study/tracks") == video
    assert link_to(tmp_path / "Users/somebody/a.mp4", tmp_path / "study") == "a.mp4"


def test_every_way_of_tracking_applies_them(tmp_path):
    video = encode(tmp_path / "talk.mp4", demo_pictures()[:8])
    batch = "batch", "body", video, "-o", tmp_path / "out", "--format", "npz"
    command(*batch)
    view(tmp_path / "out/talk.npz").move(0, 5, LEFT, (300, 200))
    assert "corrections" in command(*batch).stderr
    assert "1 with corrections" in command(*batch, "--overwrite").stderr
    assert "Applied" in command("body", video, "-o", tmp_path / "a.csv").stderr
    saved = (kinesic.load(tmp_path / name, corrections=False) for name in ("out/talk.npz", "a.csv"))
    for tracks in (*saved, kinesic.track_body(video), kinesic.track_body(video, start=0.1)):
        assert tracks.xy[-3, 0, LEFT].tolist() == [300, 200]
    wrists = kinesic.track_body(video, mirrored=True).xy[5, 0, WRISTS].tolist()
    assert wrists[0] != wrists[1] == [300, 200]
    assert kinesic.track_body(video, corrections=False).xy[5, 0, LEFT].tolist() != [300, 200]
    (tmp_path / "talk.corrections.json").write_text("{")
    assert_refused(command("body", video, "-o", tmp_path / "b.csv"), "not a file of")
