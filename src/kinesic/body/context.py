"""A recording whose frames come with their neighbours and the video's mean."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from kinesic.body.video_input import VideoInput
from kinesic.core.picture import Picture, Plane
from kinesic.core.recording import Fault, Frame, Recording, Span
from kinesic.core.warp import Size, rescaling

MEAN_FRAMES = 2000
LEAST_FOR_A_MEAN = 10
"""Fewer unrelated pictures of one folder and size than this have no mean."""
_MEAN_SIDE_PIXELS = 640
RUNNING_FRAMES = 100


@dataclass(frozen=True)
class PictureInContext(Picture):
    neighbours: tuple[Picture, ...] = ()
    mean: Picture | None = None


def with_context(
    picture: Picture, neighbours: Iterable[Picture], mean: Picture | None
) -> PictureInContext:
    return PictureInContext(picture.size, picture.planes, picture.to_rgb, tuple(neighbours), mean)


def context_of(image: Picture, video: VideoInput) -> tuple[list[Picture], Picture | None]:
    """The frames and the mean that `video` reads. A picture without neighbours is repeated."""
    if isinstance(image, PictureInContext) and video.uses_other_frames:
        return [image, *image.neighbours], image.mean
    return [image] * video.frames, None


class MeanPicture:
    """With a `memory`, about that many of the latest frames count."""

    def __init__(self, memory: float = np.inf) -> None:
        self.memory, self.count = memory, 0
        self._mean: np.ndarray = np.zeros(3, np.float32)
        self._size: Size = (0, 0)

    def add(self, picture: Picture) -> None:
        width, height = self._size = picture.size
        zoom = min(1, _MEAN_SIDE_PIXELS / max(width, height))
        small = max(round(width * zoom), 1), max(round(height * zoom), 1)
        pixels = picture.crop(rescaling(width / small[0], height / small[1]), small)
        self.count += 1
        self._mean = self._mean + (pixels - self._mean) / min(self.count, self.memory)

    def picture(self) -> Picture:
        (width, height), (rows, columns) = self._size, self._mean.shape[:2]
        affine = rescaling(columns / width, rows / height)
        return Picture(self._size, [Plane(self._mean.round().astype(np.uint8), affine)])


def running_mean() -> MeanPicture:
    return MeanPicture(RUNNING_FRAMES)


def video_means(recording: Recording[Picture]) -> dict[object, Picture]:
    """By `mean_key`, from frames that are spread evenly over the whole recording."""
    means: dict[object, MeanPicture] = defaultdict(MeanPicture)
    every = -(-len(recording.times) // MEAN_FRAMES)
    for frame in itertools.islice(recording.all_frames(), 0, None, every):
        if frame.image is not None:
            means[mean_key(frame)].add(frame.image)
    least = LEAST_FOR_A_MEAN if np.isnan(recording.times[0]) else 1
    return {key: mean.picture() for key, mean in means.items() if mean.count >= least}


def mean_key(frame: Frame[Picture]) -> object:
    return PurePosixPath(frame.file or "").parent, frame.image and frame.image.size


def in_context(
    recording: Recording[Picture], video: VideoInput, stills: bool
) -> Recording[Picture]:
    return _InContext(recording, video, stills) if video.uses_other_frames else recording


class _InContext(Recording[Picture]):
    """Each chunk also reads the one before and the start of the next, so it stands alone."""

    def __init__(self, recording: Recording[Picture], video: VideoInput, stills: bool) -> None:
        super().__init__(recording.path, recording.size, recording.times, recording.faults)
        self.recording, self.video = recording, video
        self.stills = stills or bool(np.isnan(recording.times[0]))
        self.is_running = video.mean == "running" and not self.stills
        self.means = {} if self.is_running or video.mean == "none" else video_means(recording)
        self.reach = 0 if self.stills else max(map(abs, video.offsets), default=0)
        self._all = recording.chunks(Span())
        self._chunk_index = {chunk: index for index, chunk in enumerate(self._all)}

    def chunks(self, span: Span) -> list[range]:
        return self.recording.chunks(span)

    def number_of_first(self, times: np.ndarray) -> int:
        return self.recording.number_of_first(times)

    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[Frame[Picture]]:
        index, reach, running = self._chunk_index[chunk], self.reach, running_mean()
        past: deque[Picture | None] = deque(maxlen=reach)
        for image in self._images(
            self._all[max(index - 1, 0) : index] if reach or self.is_running else []
        ):
            past.append(image)
            if self.is_running and image is not None:
                running.add(image)
        frames, ahead = itertools.tee(self.recording.frames(chunk, faults))
        coming = itertools.chain((f.image for f in ahead), self._images(self._all[index + 1 :]))
        window = deque(itertools.islice(coming, reach))
        for frame in frames:
            window.extend(itertools.islice(coming, 1))
            if (image := frame.image) is not None:
                around = [*past, *window]
                # Past the recording's ends, the first or the last frame is repeated.
                indices = np.clip(np.add(self.video.offsets, len(past)), 0, len(around) - 1)
                if self.is_running:
                    running.add(image)
                mean = running.picture() if self.is_running else self.means.get(mean_key(frame))
                frame = replace(
                    frame,
                    image=with_context(image, (around[int(p)] or image for p in indices), mean),
                )
            yield frame
            past.append(window.popleft())

    def close(self) -> None:
        self.recording.close()

    def _images(self, chunks: list[range]) -> Iterator[Picture | None]:
        return (frame.image for chunk in chunks for frame in self.recording.frames(chunk, []))
