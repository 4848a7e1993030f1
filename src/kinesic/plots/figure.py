"""What journals ask of a figure: an exact width, text that stays text, and safe colours."""

import functools
import os
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from kinesic.core.errors import KinesicError, naming_keywords
from kinesic.core.parse import parse_number
from kinesic.io.atomic import atomic_output, check_output
from kinesic.plots.names import plain

Width = str | float
SIDE_COLOURS = {"left": "#E69F00", "right": "#0072B2"}
"""Okabe and Ito's, which also differ in grey."""
INK, GREY, PALE = "#1A1A1A", "#707070", "#E4E4E4"
SMALL_POINTS = 7
_WIDTHS_MM = {"single": 85.0, "double": 175.0}
_NARROWEST_MM, _WIDEST_MM = 60, 400
_TITLE_LETTER_MM, _TITLE_LINE_MM = 1.85, 4.5
LETTER_MM = 1.5
"""The mean width of a small letter, with some to spare."""
_MM_AN_INCH = 25.4
_DOTS_AN_INCH = 600
_UNDATED = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
"""So that the same figure has the same bytes."""
_FONTS = (
    "Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "Arial Unicode MS", "Noto Sans CJK JP",
    "Microsoft YaHei", "Malgun Gothic", "Nirmala UI",
)  # fmt: skip
"""Each character comes from the first that is installed and has it."""
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "xtick.labelsize": SMALL_POINTS,
    "ytick.labelsize": SMALL_POINTS,
    "legend.fontsize": SMALL_POINTS,
    "legend.frameon": False,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.0,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "kinesic",
}


@contextmanager
def journal_style() -> Iterator[None]:
    """Also a decorator. The user's own settings, such as LaTeX, are set aside and then restored."""
    with matplotlib.style.context(["default", _STYLE | {"font.family": _installed_fonts()}]):
        yield


@functools.cache
def _installed_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [*(name for name in _FONTS if name in installed), "sans-serif"]


def millimetres_of(width: Width) -> float:
    text = str(width).strip().lower()
    try:
        millimetres = _WIDTHS_MM.get(text) or parse_number(text.removesuffix("mm"))
    except ValueError:
        millimetres = 0
    if not _NARROWEST_MM <= millimetres <= _WIDEST_MM:
        raise KinesicError(
            f"--width takes single, double, or millimetres from {_NARROWEST_MM} to {_WIDEST_MM}, "
            f"not {width!r}"
        )
    return millimetres


def new_figure(width_mm: float, height_mm: float, title: str | None) -> Figure:
    # Matplotlib's own wrapping takes dollar signs for mathematics, whatever it is told.
    lines = textwrap.wrap(plain(title or ""), int(width_mm / _TITLE_LETTER_MM), max_lines=3)
    size = width_mm / _MM_AN_INCH, (height_mm + _TITLE_LINE_MM * len(lines)) / _MM_AN_INCH
    figure = Figure(figsize=size, dpi=150, layout="constrained")
    if lines:
        figure.suptitle("\n".join(lines))
    return figure


def fits(text: str, room_mm: float) -> bool:
    """Whether a line of small text is narrower than this."""
    if len(text) * LETTER_MM / 2 > room_mm:
        return False
    font = font_manager.FontProperties(size=SMALL_POINTS)
    # `save` tells of missing characters.
    with warnings.catch_warnings(action="ignore"):
        points, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return (points + 2) * _MM_AN_INCH / 72 < room_mm


def check_figure(path: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in _UNDATED:
        raise KinesicError(f"cannot write {path}: its name must end in {', '.join(_UNDATED)}")
    check_output(path, overwrite, inputs)


@naming_keywords()
@journal_style()
def save(figure: Figure, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a figure at its exact size, with its text as text and its fonts embedded in a PDF.

    Args:
        figure: From one of this module's functions, perhaps changed since.
        path: A .png, .svg or .pdf file. A PNG has 600 dots an inch.
        overwrite: Whether to replace a file that exists.

    Raises:
        KinesicError: If the file exists, or has another suffix.

    Example:
        >>> plots.save(plots.curves(tracks), "curves.pdf")
    """
    check_figure(path := Path(path), overwrite, [])
    suffix = path.suffix.lower()
    with atomic_output(path, overwrite) as partial, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(partial, dpi=_DOTS_AN_INCH, metadata=_UNDATED[suffix])
    # Matplotlib warns once for each character and each time that it is measured.
    notes = dict.fromkeys(str(warning.message) for warning in caught)
    if missing := [int(n[1]) for note in notes if (n := re.match(r"Glyph (\d+)", note))]:
        if suffix != ".svg":
            shown = "".join(map(chr, dict.fromkeys(missing)))[:20]
            warnings.warn(
                f"{path} lacks {shown}, which none of our fonts has: use .svg", stacklevel=4
            )
        return
    for note in notes:
        warnings.warn(note, stacklevel=4)
