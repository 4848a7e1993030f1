"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class Who(StrEnum):
    MAIN = "main"
    ALL = "all"


def seconds(text: str) -> float:
    total = 0.0
    for part in text.split(":"):
        total = 60 * total + float(part)
    return total


Outputs = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        help="A .csv or .npz file for tracks, or .mp4 for an overlay. May be repeated. "
        "Default: the input's name with .csv, in the current folder.",
        show_default=False,
    ),
]
Start = Annotated[
    float | None, Option(parser=seconds, metavar="TIME", help="Begin at 90, 1:30 or 0:01:30.")
]
End = Annotated[float | None, Option(parser=seconds, metavar="TIME", help="Stop before this time.")]
Fps = Annotated[float | None, Option(help="Frames a second, for a folder of frames.")]
Stills = Annotated[bool, Option("--stills", help="Treat pictures or frames as unrelated.")]
People = Annotated[
    Who,
    Option(
        case_sensitive=False,
        help="The main person and those who stay with them, or passers-by too.",
    ),
]
Person = Annotated[int | None, Option(help="Only this person, as numbered by --people all.")]
Raw = Annotated[bool, Option("--raw", help="No smoothing, repairing or filling.")]
Finder = Annotated[Path | None, Option(help="A finder from `kinesic export`, in place of ours.")]
Threads = Annotated[int | None, Option(help="Default: one a core, up to 8.", show_default=False)]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
Data = Annotated[Path, Option(help="The folder that the recipe's paths start from.")]
