"""Measure how people move."""

from typing import TYPE_CHECKING, Any

from kinesic.core.errors import DamagedRecordingWarning, KinesicError
from kinesic.core.version import __version__ as __version__

if TYPE_CHECKING:
    from kinesic.api import (
        BodyTracker,
        BodyTracks,
        Camera,
        HeadTracker,
        HeadTracks,
        add_parts,
        load,
        track_body,
        track_head,
    )

__all__ = [
    "BodyTracker",
    "BodyTracks",
    "Camera",
    "DamagedRecordingWarning",
    "HeadTracker",
    "HeadTracks",
    "KinesicError",
    "add_parts",
    "load",
    "track_body",
    "track_head",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `kinesic --help` does not wait for NumPy and FFmpeg.
    if name in __all__:
        from kinesic import api

        return getattr(api, name)
    raise AttributeError(f"module 'kinesic' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
