"""Writing a video or a picture with faces hidden, with an overlay, or of skeletons alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError, naming_keywords
from kinesic.core.face import FACE, FACE_ROTATION
from kinesic.core.hand import HANDS
from kinesic.core.recording import Recording, Span
from kinesic.core.series import points_among
from kinesic.core.warp import Size
from kinesic.io.atomic import atomic_output, check_output
from kinesic.io.containers import open_container
from kinesic.io.depth.intrinsics import Intrinsics
from kinesic.io.depth.sources import is_depth
from kinesic.io.pictures import write_picture
from kinesic.io.video_writer import WRITTEN_SUFFIXES, write_video
from kinesic.io.yuv_frame import YuvFrame
from kinesic.results.canvas import Canvas
from kinesic.results.draw import DARK, draw_frame
from kinesic.results.overlay import sound_of
from kinesic.results.tracks import Tracks
from kinesic.sharing.areas import Area, area_from
from kinesic.sharing.footage import (
    GivenPath,
    frames_beside,
    open_recording,
    recording_of,
    span_within,
    widened,
)
from kinesic.sharing.hide import Hider, covered_strokes
from kinesic.sharing.skeletons import framed, skeleton_frames
from kinesic.tracking.options import Progress

HIDDEN, OVERLAY, SKELETONS = SHOWN = ("hidden", "overlay", "skeletons")
PICTURE_SUFFIXES = (".png", ".jpg")
_CONTAINERS_OWN_TAGS = {"major_brand", "minor_version", "compatible_brands", "encoder", "duration"}
Watch = Callable[[str], AbstractContextManager[Progress | None]]
"""Takes the name of a pass over the recording, and gives what to tell of its progress."""


@naming_keywords()
def share(
    tracks: Tracks,
    path: GivenPath,
    *,
    show: str = HIDDEN,
    recording: GivenPath | None = None,
    start: float | None = None,
    end: float | None = None,
    hands: bool | None = None,
    face: bool | None = None,
    cover: Sequence[Sequence[float]] = (),
    size: tuple[int, int] | None = None,
    sound: bool = False,
    metadata: bool = False,
    intrinsics: Intrinsics = None,
    threads: int | None = None,
    overwrite: bool = False,
) -> None:
    """Write a video with faces hidden, with an overlay, or of skeletons alone.

    Hiding searches the recording anew, and can still miss a face: watch the result.

    Args:
        tracks: What to draw. The video spans their frames.
        path: An .mp4, .mov or .mkv file; or .png or .jpg for the first frame alone.
        show: "hidden", "overlay" or "skeletons".
        recording: By default, the one that the tracks name.
        start: Begin at this second.
        end: Stop before this second.
        hands: False to leave out the hands' skeletons.
        face: Whether to draw the face's outline. By default it is drawn, but not on a cover.
        cover: More areas to hide. Each is left, top, right and bottom, in pixels or in fractions up
            to 1, and perhaps a start and an end in seconds.
        size: For skeletons, the width and height of a picture that they fill.
        sound: Whether to keep the recording's sound.
        metadata: Whether to keep the recording's tags, such as its date and place.
        intrinsics: For a depth recording that has none of its own.
        threads: For the search. By default one for each core, up to 8.
        overwrite: Whether to replace a file that exists. The recording is never replaced.

    Raises:
        KinesicError: If the file exists, the recording is missing, or a keyword cannot be used.

    Example:
        >>> share(kinesic.track_body("talk.mp4"), "talk-hidden.mp4")
    """
    request = Request(
        path=Path(path),
        show=show,
        start=start,
        end=end,
        hands=hands,
        face=face,
        areas=list(map(area_from, cover)),
        size=size,
        sound=sound,
        metadata=metadata,
        intrinsics=intrinsics,
        threads=threads,
        overwrite=overwrite,
    )
    request.write(tracks, recording_of(tracks, recording))


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `share`, which can be checked before anything is tracked."""

    path: Path
    show: str = HIDDEN
    start: float | None = None
    end: float | None = None
    hands: bool | None = None
    face: bool | None = None
    areas: Sequence[Area] = ()
    size: Size | None = None
    sound: bool = False
    metadata: bool = False
    intrinsics: Any = None
    threads: int | None = None
    overwrite: bool = False

    @property
    def is_picture(self) -> bool:
        return self.path.suffix.lower() in PICTURE_SUFFIXES

    def check(self, recording: Path | None, inputs: Sequence[Path] = ()) -> None:
        suffixes = WRITTEN_SUFFIXES + PICTURE_SUFFIXES
        if self.show not in SHOWN:
            raise KinesicError(f"--show takes {', '.join(SHOWN)}, not {self.show!r}")
        if self.path.suffix.lower() not in suffixes:
            raise KinesicError(
                f"cannot write {self.path}: its name must end in {', '.join(suffixes)}"
            )
        if self.areas and self.show != HIDDEN:
            raise KinesicError(f"--cover goes with hidden faces, not with {self.show}")
        if self.size and self.show != SKELETONS:
            raise KinesicError("--size goes with skeletons: a recording keeps its own")
        if self.is_picture and (self.sound or self.metadata):
            raise KinesicError("--sound and --metadata go with a video, not with a picture")
        if self.show == HIDDEN and recording and is_depth(recording):
            raise KinesicError(
                f"faces cannot be hidden in depth such as {recording}: show skeletons"
            )
        check_output(self.path, self.overwrite, [*inputs, *filter(None, [recording])])

    def write(
        self,
        tracks: Tracks,
        source: Path | None,
        watch: Watch = lambda _: nullcontext(),
        uncorrected: Tracks | None = None,
    ) -> None:
        """The heads of `uncorrected` are hidden too, since a correction may delete a person."""
        self.check(source)
        span, drawn = span_within(tracks, self.start, self.end), self._drawn(tracks)
        if self.is_picture:
            span = span_within(tracks, span.start, span.start + 1e-4)
        # Axes in millimetres need the camera, which only the recording knows.
        is_alone = self.show == SKELETONS and bool(points_among(drawn.series.values()))
        with ExitStack() as stack:
            recording = None
            if self.sound or self.metadata or not is_alone:
                recording = stack.enter_context(open_recording(tracks, source, self.intrinsics))
                check_output(self.path, self.overwrite, recording.input_files())
            if recording is None or is_alone:
                drawn = framed(drawn, span, self.size)
                size, frames = drawn.metadata.size, skeleton_frames(drawn, span)
            else:
                known = [tracks, uncorrected] if uncorrected else [tracks]
                hider = self._hider(recording, known, widened(span, tracks), watch)
                size, frames = recording.size, self._frames(recording, drawn, span, hider)
            partial = stack.enter_context(atomic_output(self.path, self.overwrite))
            if self.is_picture:
                write_picture(partial, next(frames)[1].rgb()[: size[1], : size[0]])
                return
            total = int(np.count_nonzero(span.holds(tracks.time)))
            write_video(
                partial,
                _from_zero(frames, span.start, total, stack.enter_context(watch("Writing"))),
                size,
                tracks.timeline.rate,
                sound_of(recording, span.start) if recording and self.sound else None,
                _tags_of(recording) if recording and self.metadata else None,
            )

    def _drawn(self, tracks: Tracks) -> Tracks:
        left_out = [hand.name for hand in HANDS.values()] if self.hands is False else []
        wants_face = self.show != HIDDEN if self.face is None else self.face
        if not wants_face and FACE.name in tracks.series:
            left_out += [FACE.name, FACE_ROTATION.name]
        return replace(tracks, series={n: s for n, s in tracks.series.items() if n not in left_out})

    def _hider(
        self, recording: Recording[Any], tracks: list[Tracks], span: Span, watch: Watch
    ) -> Hider | None:
        if self.show != HIDDEN:
            return None
        with watch("Looking for faces") as progress:
            return Hider(recording, tracks, span, self.areas, self.threads, progress)

    def _frames(
        self, recording: Recording[Any], tracks: Tracks, span: Span, hider: Hider | None
    ) -> Iterator[tuple[float, YuvFrame]]:
        colourspace = None
        for time, image, index in frames_beside(recording, tracks, span):
            if self.show == SKELETONS:
                planes = YuvFrame.filled(image.size, DARK)
            else:
                planes = YuvFrame.from_image(image, colourspace)
            canvas, colourspace = Canvas(planes), planes.colourspace
            outlines = hider.hide(canvas, time) if hider else []
            if index is not None and hider:
                for strokes in covered_strokes(tracks, index, outlines, canvas.size):
                    strokes.draw(canvas)
            elif index is not None:
                draw_frame(canvas, tracks, index, getattr(image, "camera", None))
            yield time, planes


def _from_zero(
    frames: Iterator[tuple[float, YuvFrame]], start: float, total: int, progress: Progress | None
) -> Iterator[tuple[float, YuvFrame]]:
    for done, (time, planes) in enumerate(frames, start=1):
        yield time - start, planes
        if progress:
            progress(min(done, total), total)


def _tags_of(recording: Recording[Any]) -> dict[str, str]:
    if recording.sound_origin is None:
        return {}
    with open_container(recording.path) as container:
        tags = container.metadata
        return {name: tags[name] for name in tags if name.lower() not in _CONTAINERS_OWN_TAGS}
