"""The recording as the page gets it: one JPEG a frame, and its sound in short pieces.

A browser plays few formats, and cannot tell which frame it shows. So all decoding is ours.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Self

import numpy as np

from kinesic.analysis.loudness import LoudnessThresholds, loudness_of
from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.recording import Frame, Recording, Span
from kinesic.core.warp import rescaling
from kinesic.io.pictures import picture_bytes
from kinesic.io.sound import read_sound

SOUND_SECONDS = 2
LONGEST_SIDE_PIXELS = 1280
_KEPT_PIXELS = 10**8
_DECODE_THROUGH_SECONDS = 3.0
"""Seconds ahead that are quicker to decode through than to start afresh."""


class Footage:
    def __init__(
        self,
        opener: Callable[[], AbstractContextManager[Sequence[Recording[Any]]]],
        times: np.ndarray,
    ) -> None:
        self._stack = ExitStack()
        # Readers keep their position for each thread, and some may be used on one only.
        self._thread = ThreadPoolExecutor(1)
        self.recording = self._thread.submit(
            lambda: self._stack.enter_context(opener())[0]
        ).result()
        self.times, self.size = times, self.recording.size
        self._listening = threading.Lock()
        self._loudness: np.ndarray | None = None
        self._coming: Iterator[Frame[Any]] = iter(())
        self._recent: deque[Frame[Any]] = deque(
            maxlen=int(np.clip(_KEPT_PIXELS / np.prod(self.size), 2, 120))
        )
        self.camera: Camera | None = getattr(
            self._thread.submit(self._first_image).result(), "camera", None
        )

    def image(self, frame_index: int) -> Any:
        """None if the frame cannot be read."""
        return self._thread.submit(self._image_at, frame_index).result()

    def picture(self, frame_index: int, is_whole: bool) -> bytes | None:
        """A large frame is made smaller, unless it `is_whole` for zooming into."""
        if (image := self.image(frame_index)) is None:
            return None
        if isinstance(image, DepthImage):
            return picture_bytes(image.rgb(), ".jpg", quality=88)
        scale = 1 if is_whole else min(1, LONGEST_SIDE_PIXELS / max(self.size))
        width, height = (max(round(side * scale), 1) for side in self.size)
        affine = rescaling(self.size[0] / width, self.size[1] / height)
        return picture_bytes(image.crop(affine, (width, height)), ".jpg", quality=88)

    def sound(self, piece: int) -> bytes:
        if (origin := self.recording.sound_origin) is None:
            return b""
        samples = read_sound(self.recording.path, origin + piece * SOUND_SECONDS, SOUND_SECONDS)
        return samples.astype("<f4").tobytes()

    def loudness(self) -> np.ndarray:
        """For each frame, or empty without sound. All the sound is decoded, once."""
        with self._listening:
            if self._loudness is None:
                sounding = None if self.recording.sound_origin is None else self.recording.path
                loudness = loudness_of(sounding, LoudnessThresholds())
                self._loudness = loudness.at(self.times) if loudness else np.zeros(0)
            return self._loudness

    def _first_image(self) -> Any:
        return next(filter(None, map(self._image_at, range(min(len(self.times), 30)))), None)

    def _image_at(self, frame_index: int) -> Any:
        time, recent = self.times[frame_index], self._recent
        steps = np.diff(self.times[max(frame_index - 1, 0) : frame_index + 2])
        near = steps.min() / 2 + 1e-5 if len(steps) else 0.02
        if (
            not recent
            or not recent[0].time - near <= time <= recent[-1].time + _DECODE_THROUGH_SECONDS
        ):
            recent.clear()
            self._coming = self.recording.all_frames(Span(time - near))
        while (not recent or recent[-1].time < time - near) and (frame := next(self._coming, None)):
            recent.append(frame)
        nearest = min(recent, key=lambda frame: abs(frame.time - time), default=None)
        return nearest.image if nearest and abs(nearest.time - time) <= near else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.submit(self._stack.close).result()
        self._thread.shutdown()
