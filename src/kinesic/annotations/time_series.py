"""Curves for ELAN's time series viewer: a CSV file, and the XML that describes it."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from kinesic.annotations.tiers import Curve

_PROVIDER = "mpi.eudico.client.annotator.timeseries.csv.CSVServiceProvider"
_COLOURS = {"left_hand": "230,120,0", "right_hand": "0,120,215"}
_ROWS_AT_ONCE = 2048


def write_curves(path: Path, time: np.ndarray, curves: Sequence[Curve]) -> None:
    """No header, and NaN for gaps, since ELAN reads an empty cell as 0. No time is negative."""
    with open(path, "w", newline="") as file:
        for first in range(np.searchsorted(time, -1e-6), len(time), _ROWS_AT_ONCE):
            index = np.arange(first, min(first + _ROWS_AT_ONCE, len(time)))
            block = np.full((len(index), 1 + len(curves)), np.nan)
            block[:, 0] = time[index].clip(0)
            for column, curve in enumerate(curves, 1):
                covered = slice(*np.searchsorted(curve.frames, [first, first + len(index)]))
                block[curve.frames[covered] - first, column] = curve.values[covered]
            line = ",".join(["%.3f"] * block.shape[1]) + "\n"
            file.write((line * len(block) % tuple(block.ravel().tolist())).replace("nan", "NaN"))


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
