"""Saying what a file is, when it was given as a recording and is none."""

from pathlib import Path

from kinesic.core.errors import KinesicError

_HDF5 = (
    "is an HDF5 file, not a recording: give the video, "
    "or for DeepLabCut's tracks the CSV that it can write beside this file"
)
_TRACKS = "is a table or saved tracks, not a recording: give the video that it was made from"
_WHAT_IT_IS = {
    ".eaf": "is an ELAN project, not a recording: give the video that it links, "
    "and add to the project with kinesic annotate VIDEO --into PROJECT",
    ".pfsx": "holds ELAN's view settings, not a recording: give the project's video",
    ".textgrid": "is a Praat annotation, not a recording: give the video that it belongs to",
    ".slp": "is a SLEAP project, not a recording: give its video",
    **dict.fromkeys((".h5", ".hdf5"), _HDF5),
    **dict.fromkeys((".csv", ".npz", ".parquet", ".pose"), _TRACKS),
}


def refuse_other_files(path: Path) -> None:
    """Raise a KinesicError for the kinds of file that lie beside recordings."""
    if (what := _WHAT_IT_IS.get(path.suffix.lower())) and path.is_file():
        raise KinesicError(f"{path} {what}")
