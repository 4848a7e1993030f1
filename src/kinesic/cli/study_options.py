"""Options of the commands that take whole studies."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


Sources = Annotated[
    list[Path], Argument(help="Recordings or saved tracks, or folders and globs of those.")
]
Conditions = Annotated[
    Path | None,
    Option(help="A CSV sheet with a column `file`. Its other columns are joined to the table."),
]
Thresholds = Annotated[
    Path | None, Option(help="A TOML file of thresholds, which is recorded with the results.")
]
Annotations = Annotated[
    list[Path] | None,
    Option(help="Your .eaf or .TextGrid, or a folder of them. Default: those named alike."),
]
Sound = Annotated[bool, Option(help="Read the recording's sound, for its loudness.")]
ScoredTier = Annotated[
    str | None, Option(help="Score our events against this tier of your own annotations.")
]
ScoredLabels = Annotated[
    list[str] | None, Option(help="Count only annotations with this text. May be repeated.")
]
Against = Annotated[
    list[str] | None,
    Option(metavar="TIER[:LABEL]", help="Our tier to score. May be repeated. Default: gestures."),
]
