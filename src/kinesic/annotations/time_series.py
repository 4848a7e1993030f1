"""Curves for ELAN's time series viewer: a CSV file, and the XML that describes it."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from kinesic.annotations.tiers import Curve
from kinesic.io.csv_text import rows_text
from kinesic.io.table import Column

_PROVIDER = "mpi.eudico.client.annotator.timeseries.csv.CSVServiceProvider"
_COLOURS = {"left_hand": "230,120,0", "right_hand": "0,120,215", "loudness": "0,150,90"}
_ROWS_AT_ONCE = 8192
_EMPTY_CELL = re.compile(rb",(?=[,\n])")


def write_curves(path: Path, time: np.ndarray, curves: Sequence[Curve]) -> None:
    """No header, and NaN for gaps, since ELAN reads an empty cell as 0. No time is negative."""
    with open(path, "wb") as file:
        for first in range(np.searchsorted(time, -1e-6), len(time), _ROWS_AT_ONCE):
            seconds = time[first : first + _ROWS_AT_ONCE].clip(0)
            block = np.full((len(curves), len(seconds)), np.nan, np.float32)
            for column, curve in zip(block, curves, strict=True):
                edges = np.array([first, first + len(seconds)], curve.frames.dtype)
                covered = slice(*curve.frames.searchsorted(edges))
                column[curve.frames[covered] - first] = curve.values[covered]
            text = rows_text([Column("", values, 3) for values in (seconds, *block)])
            file.write(_EMPTY_CELL.sub(b",NaN", text))


def new_configuration() -> Element:
    return Element("timeseries", date=now(), version="1.0")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def add_source(configuration: Element, url: str, curves: Mapping[str, Curve]) -> None:
    """`curves` is by the names that they are to have."""
    settings = {"sample-type": "Discontinuous Rate", "source-url": url, "time-column": "0"}
    source = SubElement(configuration, "tracksource", settings)
    SubElement(source, "property", key="provider", value=_PROVIDER)
    for column, (name, curve) in enumerate(curves.items(), 1):
        track = SubElement(source, "track", derivative="0", name=name)
        SubElement(track, "property", key="detect-range", value="false")
        SubElement(SubElement(track, "sample-position"), "pos", col=str(column), row="0")
        SubElement(track, "description").text = curve.title.replace("_", " ")
        SubElement(track, "units").text = curve.unit
        SubElement(track, "range", max=f"{curve.highest:.1f}", min="0.0")
        SubElement(track, "color").text = _COLOURS.get(curve.name, "90,90,90")
