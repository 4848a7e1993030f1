"""FFmpeg's log, where some demuxers and decoders report damage without raising an error."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import av.logging

_lock = threading.Lock()
_settings_to_restore: list[tuple[int | None, bool]] = []


@contextmanager
def ffmpeg_errors() -> Iterator[list[tuple[int, str, str]]]:
    """Collect this thread's errors, as level, source and message."""
    with _lock:
        _settings_to_restore.append((av.logging.get_level(), av.logging.get_skip_repeated()))
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as errors:
            yield errors
    finally:
        # The settings are global. With a stack, the last thread to leave restores the originals.
        with _lock:
            level, skips = _settings_to_restore.pop()
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skips)
