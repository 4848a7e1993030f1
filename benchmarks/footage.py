"""The clips and pictures that the body benchmark makes from the data."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from kinesic.core.skeleton import NOSE, SHOULDERS, WRISTS
from kinesic.datasets.labelled import LabelledPicture
from kinesic.io.pictures import read_picture
from kinesic.io.video_writer import write_video

PATTERNS = ("testsrc", "testsrc2", "smptebars", "rgbtestsrc", "mandelbrot", "life", "colorchart")


def frames_of(path: Path) -> Iterator[np.ndarray]:
    with av.open(path) as file:
        yield from (frame.to_ndarray(format="rgb24") for frame in file.decode(video=0))


def write_clip(path: Path, pictures: Iterator[np.ndarray]) -> Path:
    first = next(pictures)
    timed = ((n / 30, picture) for n, picture in enumerate(itertools.chain([first], pictures)))
    write_video(path, timed, first.shape[1::-1], 30)
    return path


def joined_signing(folder: Path, path: Path) -> Path:
    """A minute of the clips that are 640 x 360, end to end."""
    clips = [
        clip for clip in sorted(folder.iterdir()) if next(frames_of(clip)).shape[:2] == (360, 640)
    ]
    return write_clip(path, itertools.islice(itertools.chain(*map(frames_of, clips)), 1800))


def repeated(source: Path, times: int, path: Path) -> Path:
    with av.open(path, "w") as target:
        with av.open(source) as file:
            stream = target.add_stream_from_template(file.streams.video[0])
        for turn in range(times):
            with av.open(source) as file:
                for packet in filter(lambda packet: packet.size, file.demux(video=0)):
                    shift = round(turn * file.duration / av.time_base / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    target.mux(packet)
    return path


def noisy_still(source: Path, path: Path) -> Path:
    """Five seconds of one frame, with fresh noise of five grey levels in each copy."""
    rng, still = np.random.default_rng(0), next(itertools.islice(frames_of(source), 30, None))
    noisy = ((still + rng.normal(0, 5, still.shape)).clip(0, 255) for _ in range(150))
    return write_clip(path, (picture.astype(np.uint8) for picture in noisy))


def save(folder: Path, number: int, picture: np.ndarray) -> None:
    folder.mkdir(exist_ok=True)
    cv2.imwrite(str(folder / f"{number}.bmp"), picture[..., ::-1])


def hide_wrists(pictures: list[LabelledPicture], folder: Path, table: bool) -> np.ndarray:
    """Cut off or cover each picture from just above its lower wrist. Returns the hidden wrists."""
    rng, hidden = np.random.default_rng(0), []
    for labelled in pictures:
        xy = labelled.xy[0]
        width = np.linalg.norm(xy[SHOULDERS[0]] - xy[SHOULDERS[1]])
        row = int(xy[WRISTS, 1].max() - width * rng.uniform(0.1, 0.4))
        if row > xy[SHOULDERS, 1].max() + 0.3 * width:
            picture = read_picture(labelled.source)
            if table:
                grain = rng.normal(0, 6, (len(picture[row:]), 1, 1))
                picture[row:] = (rng.uniform(40, 200) * np.array([1.15, 0.9, 0.7]) + grain).clip(
                    0, 255
                )
            save(folder, len(hidden), picture if table else picture[:row])
            hidden.append(xy[WRISTS, 1] > row + 0.05 * width)
    return np.array(hidden)


def person_free_crops(pictures: list[LabelledPicture], folder: Path, count: int) -> None:
    """Pieces beside the labelled person. Nobody has checked them for bystanders."""
    rng, made = np.random.default_rng(0), 0
    while made < count:
        labelled = pictures[rng.integers(len(pictures))]
        xy, picture = labelled.xy[0], read_picture(labelled.source)
        margin = 0.7 * max(np.ptp(xy[SHOULDERS, 0]), np.ptp(xy[[NOSE, *SHOULDERS], 1]))
        left, right = int(np.nanmin(xy[:, 0]) - margin), int(np.nanmax(xy[:, 0]) + margin)
        side = picture[:, : max(left, 0)] if rng.random() < 0.5 else picture[:, right:]
        if side.shape[1] >= 64:
            height, width = (int(rng.integers(64, limit + 1)) for limit in side.shape[:2])
            top, start = rng.integers(0, np.subtract(side.shape[:2], (height, width)) + 1)
            save(folder, made, side[top : top + height, start : start + width])
            made += 1


def ffmpeg_patterns(folder: Path) -> None:
    for at, name in enumerate(PATTERNS):
        with av.open(name, format="lavfi") as source:
            for number, frame in enumerate(itertools.islice(source.decode(video=0), 0, 50, 5)):
                save(folder, 10 * at + number, frame.to_ndarray(format="rgb24"))
