"""kinesic's hands beside MediaPipe Holistic, in one run. See docs/benchmarks.md."""

import argparse
import itertools
from pathlib import Path

import footage
import numpy as np
from measure import cost_of, run, show

import kinesic
from kinesic.core.hand import HANDS
from kinesic.core.skeleton import JOINTS, NOSE, WRISTS, box_of
from kinesic.core.warp import sample, transform_points, view_around
from kinesic.datasets.landmarks import pictures_of
from kinesic.evaluate.hand_score import read_hands, score_hands
from kinesic.io.read_table import read_table
from kinesic.jobs.score_hands import evaluate_hands, load_hands
from kinesic.synth.photo import streaked

HOLISTIC = Path(__file__).with_name("holistic.py")
MOST_FRAMES, MOST_STRESSED_FRAMES = 600, 200
SMALL_WIDTH_PIXELS, SMALL_SIZE = 18, (384, 216)


def holistic_table(setup, source):
    table = (setup.keep or setup.scratch) / f"{source.parent.name} {source.stem}.csv"
    if not table.exists():
        cost_of(setup.peer, HOLISTIC, source, partial := setup.scratch / "partial.csv")
        table.write_bytes(partial.read_bytes())
    return table


def holistic(setup, source):
    """Its joints as (frames, 11, 2), and its hands as (frames, 2, 21, 2)."""
    names = [*JOINTS, *(name for hand in HANDS.values() for name in hand.skeleton.names)]
    columns = [f"{name}_{axis}" for name in names for axis in "xy"]
    table = read_table(holistic_table(setup, source), columns)
    xy = np.transpose(table.columns(columns)).reshape(-1, len(names), 2)
    return xy[:, : len(JOINTS)], xy[:, len(JOINTS) :].reshape(len(xy), 2, -1, 2)


def ours(setup, source, noses=None, **options):
    """The same, of the person nearest to `noses`, since Holistic follows only one."""
    tracks = kinesic.track_body(source, hands=True, hand_model=setup.model, **options)
    frames, person = np.arange(len(tracks.frame)), 0
    if noses is not None:
        apart = np.linalg.norm(tracks.xy[:, :, NOSE] - noses[:, None], axis=-1)
        person = np.nan_to_num(apart, nan=1e9).argmin(axis=1)
    hands = np.stack([tracks.left_hand.xy, tracks.right_hand.xy], axis=2)
    return tracks.xy[frames, person], hands[frames, person]


def made(setup, name, pictures):
    path = (setup.keep or setup.scratch) / "clips" / f"{name}.mp4"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path if path.exists() else footage.write_clip(path, pictures)


def clips(setup):
    """The validation clips. Of a longer one, the start."""
    gestures = (setup.data / "cases/gestures").glob("*.mp4")
    for clip in setup.clips or sorted([*(setup.data / "video/val").iterdir(), *gestures]):
        frames = footage.frames_of(clip)
        if next(itertools.islice(frames, MOST_FRAMES, None), None) is None:
            yield clip
        else:
            yield made(setup, clip.stem, itertools.islice(footage.frames_of(clip), MOST_FRAMES))


def errors(found, reference):
    """In sizes of the reference's hands, for each of their points. An empty point is wrong."""
    has_hand = np.isfinite(reference).all(axis=(-1, -2))
    found, reference = found[has_hand], reference[has_hand]
    sizes = np.ptp(reference, axis=1).max(axis=1)
    return np.nan_to_num(np.linalg.norm(found - reference, axis=-1) / sizes[:, None], nan=np.inf)


def shares(errors):
    return f"{np.mean(errors <= 0.1):.1%}  {np.mean(errors <= 0.2):.1%}"


def labelled(setup):
    """points within 0.1 and 0.2, and empty; calibration error and AUROC"""
    for name, crops in (("everyday_val", False), ("nzsl_val", True)):
        hands = load_hands(setup.data / "hands" / name)
        scores = {"kinesic": evaluate_hands(hands, crops=crops, hand_model=setup.model)}
        if not crops:
            scores["kinesic, --model accurate"] = evaluate_hands(
                hands, crops=False, model="accurate"
            )
            scores["kinesic, on bare crops"] = evaluate_hands(
                hands, crops=True, hand_model=setup.model
            )
            table = holistic_table(setup, setup.data / "hands" / name / "images")
            scores["Holistic"] = score_hands(hands, read_hands(table, pictures_of(hands)))
        for who, score in scores.items():
            line = f"{score.accuracy(0.1):.1f}%  {score.accuracy(0.2):.1f}%  {score.empty():.1f}%"
            if (confidence := score.reliability()).is_measurable:
                line += f"  {confidence.calibration_error:.3f}  {confidence.auroc:.3f}"
            show(f"{name}, {who}", line)


def agreement(setup):
    """points within 0.1 and 0.2 of Holistic's; wrists in view that get a hand, ours and its"""
    rows = {}
    for clip in clips(setup):
        their_body, theirs = holistic(setup, clip)
        own = ours(setup, clip, their_body[:, NOSE])[1]
        in_view = wrists_in_view(clip, their_body)
        found = [np.isfinite(hands).any(axis=(2, 3))[in_view] for hands in (own, theirs)]
        rows[clip.name] = errors(own, theirs), *found
    rows["all"] = [np.concatenate(column) for column in zip(*rows.values(), strict=True)]
    for name, (error, own, theirs) in rows.items():
        show(name, f"{shares(error)}    {own.mean():.1%}  {theirs.mean():.1%}")


def wrists_in_view(clip, their_body):
    """Those that both tools' bodies put in one place, a quarter of a width inside the picture."""
    xy, size = kinesic.track_body(clip).xy, next(footage.frames_of(clip)).shape[1::-1]
    wrists, width = their_body[:, WRISTS], shoulder_width(their_body)
    apart = np.linalg.norm(xy[:, :, WRISTS] - wrists[:, None], axis=-1)
    room = np.minimum(wrists, size - wrists).min(axis=-1)
    return (apart < 0.3 * width).any(axis=1) & (room > 0.25 * width)


def shoulder_width(joints):
    return np.nanmedian([box_of(pose)[2] for pose in joints])


def stress(setup):
    """points within 0.2 of each tool's own clean answer: kinesic, Holistic"""
    found = {"motion-blur": ([], []), "small": ([], [])}
    for clip in clips(setup):
        body, theirs = (own[:MOST_STRESSED_FRAMES] for own in holistic(setup, clip))
        clean = ours(setup, clip, holistic(setup, clip)[0][:, NOSE])[1][: len(body)], theirs
        for name, (of_ours, of_theirs) in found.items():
            pictures = itertools.islice(footage.frames_of(clip), len(body))
            pictures, affine = stressed(name, pictures, shoulder_width(body))
            changed = made(setup, f"{clip.stem} {name}", pictures)
            noses = transform_points(np.linalg.inv(affine), body[:, NOSE])
            answers = ours(setup, changed, noses)[1], holistic(setup, changed)[1]
            for into, answer, reference in zip((of_ours, of_theirs), answers, clean, strict=True):
                into.append(errors(transform_points(affine, answer), reference))
    for name, both in found.items():
        show(name, "  ".join(f"{np.mean(np.concatenate(own) <= 0.2):.1%}" for own in both))


def stressed(name, pictures, width):
    """As `kinesic eval --stress` does it. Also the affine from the new pictures to the old."""
    first, rng = next(pictures), np.random.default_rng(0)
    pictures = itertools.chain([first], pictures)
    if name == "motion-blur":
        return (streaked(rng, own, int(0.1 * width) * 2 + 1) for own in pictures), np.eye(3)
    middle = (np.array(first.shape[1::-1]) - 1) / 2
    affine = view_around(middle, max(width / SMALL_WIDTH_PIXELS, 1), SMALL_SIZE)
    return (sample(own, affine, SMALL_SIZE, fill=110) for own in pictures), affine


def invented(setup):
    """hands reported once they are hidden: kinesic, Holistic"""
    for name in ("cropped off", "covered"):
        reported = [], []
        for clip in clips(setup):
            folder = (setup.keep or setup.scratch) / name / clip.stem
            body, hands = holistic(setup, clip)
            hidden, noses = hide_hands(clip, body, hands, folder, covered=name == "covered")
            if len(hidden):
                answers = ours(setup, folder, noses, stills=True)[1], holistic(setup, folder)[1]
                for into, answer in zip(reported, answers, strict=True):
                    into.append(np.isfinite(answer).any(axis=(2, 3))[hidden])
        own, theirs = map(np.concatenate, reported)
        show(f"{name}, {len(own)} hands", f"{own.mean():.1%}  {theirs.mean():.1%}")


def hide_hands(clip, body, hands, folder, covered):
    """Cut off or cover every tenth frame from above its lower hand. Says which, and whose."""
    rng, hidden, noses, width = np.random.default_rng(0), [], [], shoulder_width(body)
    folder.parent.mkdir(exist_ok=True)
    for picture, joints, both in itertools.islice(
        zip(footage.frames_of(clip), body, hands, strict=True), 0, None, 10
    ):
        tops = both[..., 1].min(axis=1)
        row = np.fmax(*tops) - width * rng.uniform(0.05, 0.2)
        if box_of(joints)[1] + 0.3 * width < row < len(picture):
            picture[int(row) :] = rng.uniform(40, 200) * np.array([1.15, 0.9, 0.7])
            footage.save(folder, 1000 + len(hidden), picture if covered else picture[: int(row)])
            hidden.append(tops > row)
            noses.append(joints[NOSE])
    return np.array(hidden), np.array(noses)


def jitter(setup):
    """mean step of the points between frames of a noisy still, in pixels: kinesic, Holistic"""
    for name in ("overlaid_signer.mp4", "intel01.mkv", "intel04.mkv"):
        source = setup.data / "video/val" / name
        still = footage.noisy_still(source, setup.scratch / f"still {source.stem}.mp4")
        both = ours(setup, still)[1], holistic(setup, still)[1]
        steps = np.linalg.norm(np.diff(np.array(both)[:, 30:], axis=1), axis=-1)
        shared = np.isfinite(steps).all(axis=0)
        show(name, "  ".join(f"{own[shared].mean():.3f}" for own in steps) * bool(shared.any()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=".peer/bin/python", help="a Python that has MediaPipe")
    parser.add_argument("--model", help="a hand model, or `accurate`")
    parser.add_argument("--clips", nargs="+", type=Path, help="in place of the validation clips")
    parser.add_argument("--keep", type=Path, help="a folder that keeps Holistic's answers")
    run(parser, [labelled, agreement, stress, invented, jitter])
