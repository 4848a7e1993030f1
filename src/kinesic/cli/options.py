"""Options that several commands share."""

import itertools
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.core.errors import KinesicError
from kinesic.core.parse import parse_number


class Who(StrEnum):
    MAIN = "main"
    ALL = "all"


def seconds(text: str) -> float:
    total = 0.0
    for part in text.split(":"):
        total = 60 * total + parse_number(part)
    return total


def _model_name(path: Path) -> Path:
    if path.suffix.lower() != ".onnx":
        raise KinesicError(f"cannot write {path}: a model's name must end in .onnx")
    return path


Outputs = Annotated[
    list[str] | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Tracks in the format of the suffix, or .mp4 for an overlay. May be repeated. "
        "Default: the input's name with .csv, in the current folder.",
        show_default=False,
    ),
]
Format = Annotated[
    str | None,
    Option("--format", help="csv, npz, parquet, pose, coco, openpose, deeplabcut or openface."),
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
Region = Annotated[
    str | None,
    Option(
        metavar="LEFT,TOP,RIGHT,BOTTOM",
        help="Whoever is in this part of the picture is person 0. Pixels, or fractions up to 1.",
    ),
]
Hands = Annotated[
    bool | None,
    Option(
        "--hands/--no-hands", help="21 points of each hand. On by default where they are needed."
    ),
]
Face = Annotated[
    bool | None,
    Option("--face/--no-face", help="68 points, the head's rotation, and eyes, brows and mouth."),
]
HandModel = Annotated[str | None, Option(help="For the hands: `accurate`, or a .onnx of your own.")]
FaceModel = Annotated[str | None, Option(help="For the face: a .onnx of your own.")]
Parts = Annotated[
    list[str] | None,
    # Hidden, since each part that ships has a flag of its own.
    Option("--part", metavar="NAME", hidden=True, help="Track this part too. May be repeated."),
]
Raw = Annotated[bool, Option("--raw", help="No smoothing, repairing or filling.")]
Finder = Annotated[Path | None, Option(help="A finder from `kinesic export`, in place of ours.")]
Threads = Annotated[int | None, Option(help="Default: one a core, up to 8.", show_default=False)]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
Data = Annotated[Path, Option(help="The folder that the recipe's paths start from.")]
NewModel = Annotated[
    Path, Option("--output", "-o", callback=_model_name, help="The .onnx file to write.")
]
Examples = Annotated[int, Option(min=16, help="Held-out examples to check on.")]
Model = Annotated[
    str | None, Option(help="`accurate` is slower and better. Or a .onnx file of your own.")
]
Mirrored = Annotated[
    bool, Option("--mirrored", help="The footage is a mirror image, as selfies often are.")
]
Device = Annotated[str, Option(help="cpu, or cuda for a GPU through PyTorch.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the work over this running Ray cluster.")
]
Zero = Annotated[
    str | None,
    Option(
        metavar="[FROM-TO]",
        help="Report relative to the resting pose, or to the mean over a span such as 0-2.5.",
    ),
]
Intrinsics = Annotated[
    list[str] | None, Option(metavar="FILE|fx,fy,cx,cy", help="Of the camera, in pixels.")
]
DepthUnit = Annotated[float | None, Option(help="Millimetres in one stored unit.")]
Topic = Annotated[str | None, Option(help="The depth topic, for a bag with several.")]
Tracked = Annotated[Path, Argument(help="A recording, or tracks that were saved.")]
Recording = Annotated[
    Path | None,
    Option(help="The recording of saved tracks. Default: the one that they name, or lie beside."),
]
Corrections = Annotated[
    Path | None, Option(help="The viewer's corrections. Default: those beside the input.")
]
Zones = Annotated[
    Path | None, Option(help="A TOML file of where a head may point. Default: a cone ahead.")
]


def size_from(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d+)[x\N{MULTIPLICATION SIGN}](\d+)", text.lower())):
        raise KinesicError(f"--size takes a width and a height, such as 1280x720, not {text!r}")
    return int(sides[1]), int(sides[2])


def zero_from(text: str | None) -> bool | tuple[float, float]:
    if text is None or text.lower() == "rest":
        return text is not None
    try:
        start, end = map(seconds, text.split("-"))
    except ValueError:
        raise KinesicError(f"--zero takes rest, or a span such as 0-2.5, not {text!r}") from None
    return start, end


def with_zero_value(arguments: list[str]) -> list[str]:
    """Let `--zero` stand alone, which Typer cannot declare."""
    completed = []
    for argument, following in itertools.pairwise([*arguments, ""]):
        has_value = re.fullmatch(r"rest|[\d.:]+-[\d.:]+", following, re.IGNORECASE)
        completed.append("--zero=rest" if argument == "--zero" and not has_value else argument)
    return completed
