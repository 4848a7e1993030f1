"""Label signers' hands and faces at full resolution, with MediaPipe Holistic as the teacher.

    PEER label_signing.py DATA [--share I N]

Writes DATA/taught_hands/signing and DATA/taught_faces/signing. Clips that are done are kept, so
several processes can each take a share, and a last run without one joins them.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
from hand_crops import Reading, keypoints, size_of, write_crop, write_hand, write_set
from hand_teacher import Teacher, distance, in_pixels, sound

CLIPS_OF = {
    "parlr/lsf-data": 300,
    "AlpYksl/SignLanguageAndLipReadingApp": 125,
    "dominyl880/web_thai_tsl": 80,
    "Kirichovka/Signs-Recognition": 30,
    "KOKBOROKISL/KOKBOROKISL.github.io": 35,
    "CatDevelop/Teaching-RSL-Stand": 30,
    "Golgrax/BISIG-API": 39,
    "CyberAgentAILab/TANGO": 20,
    "Muskan-Bhatia02/SignISLMed-Indian-Sign-Language-Detection-Translation-System-for-doctor-differently-abled-patient": 25,  # noqa: E501
    "team-ruku/hearbridge-slr": 10,
    "Limepal/PROYECTO-KINETICA": 10,
    "signapp2017/signapp": 13,
    "minhminh2k/Sign_Language_Recognition": 10,
    "Noct1z/iReachYou": 10,
    "Wavely-project/lstm-model": 10,
    "aldairbalanzar/signtific.github.io": 20,
    "tinaw1412/SignQuest": 10,
    "jasonli5/signvision": 15,
}
"""The most clips to take from each repository. None of these is a source of tests."""
ONE_SIGNER, CLIPS_OF_ONE_SIGNER = "videos/jauvert/", 60
"""Half of the largest repository shows one person."""
SIDES = ("left", "right")
FRAMES_A_SECOND, MOST_FRAMES = 15, 90
HOLISTIC_STEP = 4
"""Holistic is slow, so it sees one in this many frames. Hands are followed through the rest."""
LONGEST_CARRY = 9
FACE_CONTEXT = 2.0
EXPRESSIVE_PAIRS = np.array([[159, 145], [386, 374], [105, 133], [334, 362], [13, 14], [61, 291]])
"""Mesh vertices across the lids, the brows and the lips."""


def list_clips(data: Path) -> list[tuple[Path, str, str]]:
    """(clone, blob, path), ordered so that any first part has all repositories in proportion."""
    commits = defaultdict(set)
    for listing in ("hands", "video"):
        with open(data / listing / "sources.csv", newline="") as rows:
            for row in csv.DictReader(rows):
                commits[row["source_repo"]].update(row["commit"].split())
    clips = []
    for repository, most in CLIPS_OF.items():
        clone = data / "clones" / repository.replace("/", "+")
        if not clone.exists():
            address = f"https://github.com/{repository}"
            subprocess.run(["git", "clone", "--bare", address, clone], check=True)
        paths = {}
        for commit in sorted(commits[repository]):
            command = ["git", "-C", clone, "ls-tree", "-rz", commit]
            for entry in subprocess.run(command, capture_output=True).stdout.decode().split("\0"):
                about, _, path = entry.partition("\t")
                drawn = "skeleton" in path or path.startswith("runs/")
                if path.endswith((".mp4", ".webm")) and not drawn:
                    paths[about.split()[2]] = path
        repeats = sorted(blob for blob, path in paths.items() if path.startswith(ONE_SIGNER))
        blobs = sorted(paths.keys() - repeats[CLIPS_OF_ONE_SIGNER:])[:most]
        clips += [(i / len(blobs), clone, blob, paths[blob]) for i, blob in enumerate(blobs)]
    return [clip[1:] for clip in sorted(clips)]


def moving_frames(clone: Path, blob: str) -> dict[int, np.ndarray]:
    with tempfile.NamedTemporaryFile() as file:
        if subprocess.run(["git", "-C", clone, "cat-file", "blob", blob], stdout=file).returncode:
            return {}
        capture = cv2.VideoCapture(file.name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        step = int(np.clip(np.ceil(capture.get(cv2.CAP_PROP_FPS) / FRAMES_A_SECOND - 0.1), 1, 5))
        frames, last, number = {}, None, -1
        while len(frames) < MOST_FRAMES and capture.grab():
            number += 1
            if number % step:
                continue
            picture = capture.retrieve()[1]
            small = cv2.resize(picture, (192, 144), interpolation=cv2.INTER_NEAREST)
            if last is None or (cv2.absdiff(small, last) > 25).mean() > 0.003:
                frames[number], last = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), small
        return frames


def follow(teacher: Teacher, rgb: np.ndarray, guess: np.ndarray, side: str) -> Reading | None:
    """The hand near `guess`, if a plain and a mirrored pass agree on it."""
    plain = teacher.read_near(rgb, guess)
    if plain.presence < 0.05:
        return None
    if plain.presence > 0.5 and distance(plain.points, guess) < 0.03:
        return plain._replace(points=guess)  # At rest, so it is dropped as a repeat.
    if distance(plain.points, guess) > 0.25:
        plain = teacher.read_near(rgb, plain.points)
    hand = teacher.confirm(rgb, plain.points)
    growth = size_of(hand.points) / size_of(guess)
    return hand if sound(hand, side, 0.07) and 0.55 < growth < 1.8 else None


def carry(teacher: Teacher, frames: list, hands: dict[int, Reading], side: str) -> dict:
    """Follow a hand from Holistic's answers, forwards and then backwards, until it is lost."""
    carried = {}
    for step in (1, -1):
        for start, hand in hands.items():
            for i in range(start + step, start + step * (LONGEST_CARRY + 1), step):
                if i in hands or i in carried or not 0 <= i < len(frames):
                    break
                if (hand := follow(teacher, frames[i], hand.points, side)) is None:
                    break
                carried[i] = hand
    return carried


def novel(points: np.ndarray, kept: list[np.ndarray]) -> bool:
    """Whether the hand differs in shape, or is well away, from all those kept."""
    return not any(
        distance(points - points.mean(axis=0), other - other.mean(axis=0)) < 0.035
        and distance(points, other) < 0.4
        for other in kept
    )


def label_hands(teacher: Teacher, frames: dict, results: dict, out: Path, clip: str) -> list:
    numbers, pictures = list(frames), list(frames.values())
    hands, missed = {}, {}
    for side in SIDES:
        found = {}
        for i, result in results.items():
            rgb = pictures[i]
            points = in_pixels(getattr(result, f"{side}_hand_landmarks"), rgb)
            if points is not None and sound(hand := teacher.confirm(rgb, points), side, 0.08):
                found[i] = hand
        hands[side] = found | carry(teacher, pictures, found, side)
        missed[side] = results.keys() - found.keys()
    rows = []
    for side, other_side in (SIDES, SIDES[::-1]):
        kept = []
        for i, hand in sorted(hands[side].items()):
            other = hands[other_side].get(i)
            shared = other is not None and distance(hand.points, other.points) < 0.15
            if shared or not novel(hand.points, kept):
                continue
            kept.append(hand.points)
            name = f"{clip}_{numbers[i]:04d}_{side}"
            image, annotation = write_hand(out, name, pictures[i], hand, side, clip)
            carried = not missed[side].isdisjoint((i - 1, i, i + 1))
            rows.append([image, annotation | {"carried": carried}])
    return rows


def label_faces(frames: dict, results: dict, to_68: np.ndarray, out: Path, clip: str) -> list:
    """The faces whose expression or direction is unlike those kept before."""
    rows, kept, numbered = [], [], list(frames.items())
    for i, result in results.items():
        number, rgb = numbered[i]
        mesh = in_pixels(result.face_landmarks, rgb)
        if mesh is None or size_of(mesh) < 40:
            continue
        gaps = np.linalg.norm(np.diff(mesh[EXPRESSIVE_PAIRS], axis=1)[:, 0], axis=1)
        nose = mesh[1, :2] - mesh[[234, 454], :2].mean(axis=0)
        look = np.r_[gaps * [2, 2, 1.5, 1.5, 1, 1], nose / 3] / np.linalg.norm(mesh[33] - mesh[263])
        if any(np.abs(look - other).max() < 0.03 for other in kept):
            continue
        kept.append(look)
        points = to_68 @ mesh
        image, placed = write_crop(out, f"{clip}_{number:04d}", rgb, points, FACE_CONTEXT)
        mesh = (mesh[:468] - points[0]) * size_of(placed) / size_of(points) + placed[0]
        corner = placed[:, :2].min(axis=0)
        annotation = {
            "num_keypoints": 68,
            "keypoints": keypoints(placed, image["valid"]),
            "bbox": np.r_[corner, np.ptp(placed[:, :2], axis=0)].round(1).tolist(),
            "size": round(size_of(points)),
            "mesh": mesh.round(2).tolist(),
        }
        rows.append([image | {"group": clip}, annotation])
    return rows


def mesh_to_68(data: Path) -> np.ndarray:
    weights = np.zeros((68, 478))
    for point, pairs in enumerate(
        json.loads((data / "faces/mediapipe_68.json").read_text())["free"]
    ):
        for vertex, weight in pairs:
            weights[point, vertex] = weight
    return weights


def mostly_seen(hand: dict) -> bool:
    """The teacher guesses the rest of a cut-off hand, and its tiny hands are seldom real."""
    return hand["keypoints"][2::3].count(2) >= 13 and hand["size"] >= 28


def join(clips: list, hands_out: Path, faces_out: Path) -> None:
    rows = {"hands": [], "faces": []}
    for clone, blob, path in clips:
        if (file := hands_out / "clips" / f"{blob[:10]}.json").exists():
            for kind, found in json.loads(file.read_text()).items():
                origin = {"source": clone.name, "clip": path}
                rows[kind] += [(image | origin, annotation) for image, annotation in found]
    rows["hands"] = [row for row in rows["hands"] if mostly_seen(row[1])]
    meshes = [np.float16(annotation.pop("mesh")) for _, annotation in rows["faces"]]
    np.save(faces_out / "mesh.npy", meshes)
    about = "Model-labelled by MediaPipe Holistic 0.10.14. Groups are clips, not people."
    write_set(faces_out, rows["faces"], about, "face", [f"face_{i}" for i in range(68)])
    write_set(hands_out, rows["hands"], about)
    print(len(rows["hands"]), "hands,", len(meshes), "faces")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clips", type=int, help="stop after this many")
    parser.add_argument("--share", type=int, nargs=2, metavar=("I", "N"))
    arguments = parser.parse_args()
    data, (share, shares) = arguments.data, arguments.share or (0, 1)
    hands_out, faces_out = data / "taught_hands/signing", data / "taught_faces/signing"
    for folder in (hands_out / "images", hands_out / "clips", faces_out / "images"):
        folder.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    clips, teacher, to_68 = list_clips(data), Teacher(), mesh_to_68(data)
    holistic = mp.solutions.holistic.Holistic(smooth_landmarks=False, refine_face_landmarks=True)
    for clone, blob, _ in clips[share : arguments.clips : shares]:
        clip = blob[:10]
        if (done := hands_out / "clips" / f"{clip}.json").exists():
            continue
        frames = moving_frames(clone, blob)
        # An empty frame ends the last clip's tracks, far sooner than a reset.
        holistic.process(np.zeros((64, 64, 3), np.uint8))
        seen = list(enumerate(frames.values()))[HOLISTIC_STEP // 2 :: HOLISTIC_STEP]
        results = {i: holistic.process(rgb) for i, rgb in seen}
        hands = label_hands(teacher, frames, results, hands_out, clip)
        faces = label_faces(frames, results, to_68, faces_out, clip)
        done.write_text(json.dumps({"hands": hands, "faces": faces}))
        print(clone.name, clip, len(frames), "frames,", len(hands), "hands,", len(faces), "faces")
    if not arguments.share:
        join(clips, hands_out, faces_out)


if __name__ == "__main__":
    main()
