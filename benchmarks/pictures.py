"""Overlays beside FFmpeg, and how well faces are hidden. See docs/benchmarks.md."""

import argparse
import itertools
import json
import subprocess

import cv2
import footage
import numpy as np
from measure import KINESIC, cost_of, run, show

from kinesic.core.picture import Picture
from kinesic.io.pictures import read_picture
from kinesic.io.sources import open_footage
from kinesic.sharing.heads import HeadSearch

SIGNERS = "video/val/two_signers.mp4"
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20"]


def enlarged(setup, size, seconds):
    """The two signers, with the noise of a sensor of that size."""
    path = setup.scratch / f"{size}.mp4"
    source = ["-ss", "5", "-t", str(seconds), "-i", setup.data / SIGNERS, "-an"]
    filters = ["-vf", f"scale={size.replace('x', ':')},noise=alls=4:allf=t", "-g", "60"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *source, *filters, *X264, path], check=True)
    return path


def quality(source, copy):
    """Of the top left corner, where nothing is drawn."""
    pairs = zip(footage.frames_of(source), footage.frames_of(copy), strict=True)
    corners = (
        [frame[: len(frame) // 2, : len(frame) // 3].copy() for frame in pair]
        for pair in itertools.islice(pairs, 0, None, 7)
    )
    decibels = np.mean([cv2.PSNR(*pair) for pair in corners])
    return f"{decibels:.1f} dB {copy.stat().st_size / 1e6:5.1f} MB file"


def overlay(setup):
    """of two signers, against FFmpeg re-encoding the same video"""
    out, tracks = setup.scratch / "out.mp4", setup.scratch / "tracks.npz"
    for size, seconds in (("1920x1080", setup.seconds), ("3840x2160", setup.seconds / 5)):
        video = enlarged(setup, size, seconds)
        cost_of(*KINESIC, "body", video, "-o", tracks, "--overwrite")
        written = "-o", out, "--overwrite"
        for name, command in {
            "FFmpeg": ("ffmpeg", "-nostdin", "-y", "-i", video, *X264, out),
            "from saved tracks": (*KINESIC, "share", tracks, "--show", "overlay", *written),
            "with tracking": (*KINESIC, "body", video, *written),
        }.items():
            show(f"{size}, {name}", f"{cost_of(*command)}  {quality(video, out)}")


def hiding_time(setup):
    """of kinesic share, with tracking"""
    for video in (setup.data / SIGNERS, enlarged(setup, "1920x1080", setup.seconds)):
        command = "share", video, "--end", setup.seconds, "-o", setup.scratch / "out.mp4"
        show(f"{video.name}, {setup.seconds} s", cost_of(*KINESIC, *command, "--overwrite"))


def hiding(setup):
    """faces with nose and both eyes covered, in single everyday pictures, by the eyes' distance"""
    folder = setup.data / "body/everyday_val"
    labels = json.loads((folder / "keypoints.json").read_text())
    faces, results, shares = {}, [], []
    for person in labels["annotations"]:
        points = np.reshape(person["keypoints"], (-1, 3))[:3]
        if (points[:, 2] == 2).all():
            faces.setdefault(person["image_id"], []).append(points[:, :2])
    for image in labels["images"]:
        path = folder / image["file_name"]
        search, picture = HeadSearch(open_footage(path, None, True)), read_picture(path)
        picture = Picture.from_rgb(picture)
        circles = np.vstack(list(search.look(picture, closely=True).values()))
        mask = np.zeros(picture.size[::-1], np.uint8)
        for x, y, radius in circles.round().astype(int).tolist():
            cv2.circle(mask, (x, y), radius, 1, -1)
        shares.append(mask.mean())
        for xy in faces.get(image["id"], ()):
            x, y = xy.round().astype(int).clip(0, np.subtract(picture.size, 1)).T
            results.append((np.linalg.norm(xy[1] - xy[2]), mask[y, x].all()))
    apart, is_hidden = np.transpose(results)
    for low, high in itertools.pairwise((0, 10, 1000)):
        own = is_hidden[(apart >= low) & (apart < high)]
        show(f"from {low} px, {len(own)} faces", f"{own.mean():.1%}")
    show("median share of the picture that is covered", f"{np.median(shares):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of video")
    run(parser, [overlay, hiding_time, hiding])
