"""The .pose format of sign-language processing, versions 0.1 and 0.2."""

import io
import struct
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS, LIMBS
from kinesic.results.body import BodyTracks
from kinesic.results.formats.known import MOST_FRAMES, Known, bodies_from, joint_named, our_joints

_COMPONENT = "POSE_LANDMARKS"
"""With MediaPipe's names for it and its points, pose-format knows where the shoulders are."""
_COLOUR = (255, 150, 30)


def write(tracks: BodyTracks, path: Path) -> None:
    """The format has a rate and no times, so each tick from time 0 takes the nearest frame."""
    if not 0 < min(tracks.about.size) <= max(tracks.about.size) < 2**16:
        raise KinesicError("a .pose file needs the size of the picture: pass --recording or --size")
    rate, time = tracks.timeline.rate, tracks.time
    if (count := round(time[-1] * rate) + 1) > MOST_FRAMES:
        raise KinesicError(f"a .pose file of these tracks would have over {MOST_FRAMES:,} frames")
    ticks = np.arange(count) / rate
    nearest = np.searchsorted((time[1:] + time[:-1]) / 2, ticks)
    is_near = np.abs(time[nearest] - ticks) < max(0.1, 0.6 / rate)
    is_near &= ticks > time[0] - 0.6 / rate
    header = [struct.pack("<f4H", 0.2, *tracks.about.size, 0, 1), _text(_COMPONENT), _text("XYC")]
    header += [struct.pack("<3H", len(JOINTS), len(LIMBS), 1), *(_text(j.upper()) for j in JOINTS)]
    header.append(np.array([*np.ravel(LIMBS), *_COLOUR], "<u2").tobytes())
    header.append(struct.pack("<fIH", rate, count, len(tracks.people)))
    with open(path, "wb") as file:
        file.writelines(header)
        for values in (tracks.xy, tracks.confidence):
            values = np.nan_to_num(values[nearest], copy=False)
            values[~is_near] = 0
            file.write(values.astype("<f4").tobytes())


def _text(text: str) -> bytes:
    return struct.pack("<H", len(text)) + text.encode()


def read(path: Path, known: Known) -> BodyTracks:
    try:
        size, rate, names, points = _parsed(io.BytesIO(path.read_bytes()))
    except (struct.error, ValueError) as error:
        raise KinesicError(f"{path} is not a whole .pose file of version 0.1 or 0.2") from error
    if known.opened and min(size) > 0:
        points[..., :2] *= np.divide(known.opened.size, size)
    frames, about = (
        np.arange(len(points)),
        known.about(path, known.opened.size if known.opened else size),
    )
    return bodies_from(frames, frames / (known.fps or rate), our_joints(points, names, path), about)


def _parsed(file: io.BytesIO) -> tuple[tuple[int, int], float, list[str], np.ndarray]:
    """The size, the rate, and the names and values of those points that are joints of ours."""

    def take(layout: str) -> tuple:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    def text() -> str:
        return file.read(*take("H")).decode()

    version, width, height, _, components = take("f4H")
    names, axes = [], 2
    for _ in range(components):
        text()
        axes = max(axes, len(text()) - 1)
        count, limbs, colours = take("3H")
        names += [text() for _ in range(count)]
        file.read(4 * limbs + 6 * colours)
    if round(version, 3) not in (0.1, 0.2):
        raise ValueError(version)
    rate, stated, people = take("fIH" if version > 0.15 else "3H")
    values = np.frombuffer(file.read(), "<f4")
    # The count of frames in version 0.1 overflows, so the file's length says more.
    frames, rest = divmod(len(values), max(people * len(names) * (axes + 1), 1))
    if rest or not frames or not 0 < rate <= 10_000 or (frames - stated) % 2**16:
        raise ValueError(frames)
    places, confidence = np.split(values, [frames * people * len(names) * axes])
    wanted = [at for at, name in enumerate(names) if joint_named(name) is not None]
    places = places.reshape(frames, people, len(names), axes)[:, :, wanted, :2]
    confidence = confidence.reshape(frames, people, len(names), 1)[:, :, wanted]
    points = np.concatenate([places, confidence], axis=-1)
    return (width, height), rate, [names[at] for at in wanted], points
