"""Going through a recording again, beside its tracks."""

from collections.abc import Callable, Iterator

from kinesic.core.recording import ImageT, Recording, Span
from kinesic.results.tracks import Tracks


def replay(
    recording: Recording[ImageT], tracks: Tracks, progress: Callable[[int, int], None] | None = None
) -> Iterator[tuple[int, ImageT]]:
    """Each readable frame that the tracks cover, with its index in their timeline."""
    time = tracks.time
    span = Span(time[0], time[-1] + 1e-5) if time[0] >= 0 else Span()
    wanted = (frame for frame in recording.all_frames(span) if span.holds(frame.time))
    for index, frame in zip(range(len(time)), wanted, strict=False):
        if frame.image is not None:
            yield index, frame.image
        if progress:
            progress(index + 1, len(time))
