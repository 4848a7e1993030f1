"""The shipped hand network, on real signers."""

import itertools

import av
import cv2
import numpy as np
import pytest
from support.clips import RATE, encode
from support.commands import assert_refused
from support.commands import kinesic as command

import kinesic
from kinesic.core.skeleton import WRISTS, frontal_width

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pictures(shared):
    with av.open(shared / "video/val/overlaid_signer.mp4") as file:
        frames = itertools.islice(file.decode(video=0), 60, 130)
        return [frame.to_ndarray(format="rgb24") for frame in frames]


@pytest.fixture(scope="module")
def signing(pictures, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("signing") / "signing.mp4", pictures)


@pytest.fixture(scope="module")
def tracks(signing):
    return kinesic.track_body(signing, hands=True)


def both(tracks):
    """(frames, sides, 21, 2) of the first person."""
    return np.stack([tracks.left_hand.xy[:, 0], tracks.right_hand.xy[:, 0]], axis=1)


def agreement(found, reference):
    """The share of the reference's points that are found within 0.2 hand sizes."""
    whole = np.isfinite(reference).all(axis=(-1, -2))
    assert whole.mean() > 0.5
    sizes = np.ptp(reference[whole], axis=1).max(axis=1)[:, None]
    return np.mean(np.linalg.norm(found - reference, axis=-1)[whole] <= 0.2 * sizes)


def test_each_hand_starts_at_its_own_wrist(signing, tracks):
    wrists = kinesic.track_body(signing).xy[:, 0, WRISTS]
    apart = np.linalg.norm(both(tracks)[:, :, 0] - wrists, axis=-1)[np.isfinite(wrists[..., 0])]
    assert np.mean(apart < 0.25 * frontal_width(tracks.xy[0, 0])) > 0.9
    assert np.nanmax(np.abs(tracks.right_hand.z[:, 0, 0])) == 0


def test_mirrored_footage_gives_the_same_hands(pictures, tracks, tmp_path):
    mirror = encode(tmp_path / "mirror.mp4", [picture[:, ::-1] for picture in pictures])
    found = both(kinesic.track_body(mirror, hands=True, mirrored=True))
    found[..., 0] = pictures[0].shape[1] - 1 - found[..., 0]
    assert agreement(found, both(tracks)) > 0.9


@pytest.mark.parametrize("options", [{"stills": True}, {"raw": True}, {"model": "accurate"}])
def test_other_ways_of_tracking_agree(signing, tracks, options):
    assert agreement(both(kinesic.track_body(signing, hands=True, **options)), both(tracks)) > 0.85


def test_live_tracking_agrees(pictures, tracks):
    tracker, found = kinesic.BodyTracker(hands=True, raw=True), []
    for number, picture in enumerate(pictures):
        series = tracker.update(picture, number / RATE)[0].series
        found.append([series[f"{side}_hand"].values[:, :2] for side in ("left", "right")])
    assert agreement(np.array(found), both(tracks)) > 0.85


@pytest.mark.parametrize("cover", ["table", "edge"])
def test_hidden_hands_are_empty(pictures, tracks, tmp_path, cover):
    hands, shoulders = both(tracks), tracks.xy[0, 0, 3:5, 1].max()
    row = int(shoulders + 0.35 * frontal_width(tracks.xy[0, 0])) // 2 * 2
    hidden = hands[..., 1].min(axis=-1) > row + 3
    changed = [picture[:row] for picture in pictures]
    if cover == "table":
        changed = [
            cv2.rectangle(own.copy(), (0, row), (9999, 9999), (150, 110, 80), -1)
            for own in pictures
        ]
    found = both(kinesic.track_body(encode(tmp_path / "a.mp4", changed), hands=True, raw=True))
    assert hidden.sum() > 30
    assert np.isfinite(found).any(axis=(2, 3))[hidden].mean() < 0.05


def test_long_hair_is_no_hand_while_the_hands_are_below_the_picture(shared):
    tracks = kinesic.track_body(shared / "video/val/one_minute.mp4", hands=True, start=2, end=14)
    assert np.isnan(both(tracks)).all()


def test_eval_scores_bare_crops_against_labels_by_people(shared, tmp_path):
    result = command("eval", shared / "hands/nzsl_val", cwd=tmp_path)
    assert "bare crops" in result.stdout, result.stderr
    within = next(line for line in result.stdout.splitlines() if line.startswith("all")).split()
    assert float(within[2].rstrip("%")) > 70
    assert (tmp_path / "accuracy.png").exists()
    assert_refused(command("eval", shared / "hands/nzsl_val", "--stress"), "bodies only")


def test_labelled_hands_train_a_model_that_tracking_takes(signing, tmp_path):
    assert command("label", signing, "--hands", "-o", "set", cwd=tmp_path).returncode == 0
    scored = command("eval", "set", cwd=tmp_path).stdout
    assert float(scored.split("\nall")[1].split()[1].rstrip("%")) > 90
    (tmp_path / "own.toml").write_text(
        'name = "own"\ntask = "hands"\npixels = 64\nspan = 1.6\n'
        "network = { channels = [8, 8, 8, 8], head = 8 }\n"
        "schedule = { steps = 3, batch = 4, reuse = 2 }\n"
        'data = [{ path = "set", model_labelled = true }]\n'
    )
    trained = command("train", "own.toml", "-o", "run", cwd=tmp_path)
    assert trained.returncode == 0, trained.stderr
    from kinesic.training.export.onnx_file import export

    with pytest.MonkeyPatch.context() as patch:
        # After three steps its answers are noise, which rounding changes at will.
        patch.setattr("kinesic.training.export.onnx_file.MOST_POINTS_LOST", 100)
        card = export(tmp_path / "run", tmp_path, tmp_path / "own.onnx", examples=32)
    assert (card.task, card.preprocessing) == ("hands", {"pixels": 64, "span": 1.6})
    assert "left_hand" in kinesic.track_body(signing, hand_model=tmp_path / "own.onnx").series


def test_adapting_learns_where_the_users_labels_put_a_point(signing, tracks, tmp_path):
    from kinesic.io.sources import open_footage
    from kinesic.training.adapt_hands import adapt_hands

    own = tracks.with_series(series.copy() for series in tracks.series.values())
    for side in ("left_hand", "right_hand"):
        own.series[side].values[:, 0] = own.series[side].values[:, [0, 9]].mean(axis=1)
    own.save(tmp_path / "own.csv")
    with open_footage(signing, None, False) as recording:
        before, after = adapt_hands(recording, tmp_path / "me.onnx", tmp_path / "own.csv", steps=60)
    assert np.median(after.errors[:, 0]) < np.median(before.errors[:, 0]) / 2
    assert (tmp_path / "me.onnx").exists()
