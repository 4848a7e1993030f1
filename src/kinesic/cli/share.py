"""`kinesic share`."""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import KinesicError
from kinesic.core.parse import parse_numbers


class Show(StrEnum):
    HIDDEN = "hidden"
    OVERLAY = "overlay"
    SKELETONS = "skeletons"


def command(
    source: shared.Tracked,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help=".mp4, .mov or .mkv; or .png or .jpg for one frame. Default: NAME-hidden.mp4.",
        ),
    ] = None,
    show: Annotated[
        Show,
        Option(
            case_sensitive=False,
            help="The recording with faces hidden, or with all tracks drawn; or skeletons alone.",
        ),
    ] = Show.HIDDEN,
    cover: Annotated[
        list[str] | None,
        Option(
            metavar="LEFT,TOP,RIGHT,BOTTOM[@FROM-TO]",
            help="Hide this too. Pixels, or fractions up to 1. May be repeated.",
        ),
    ] = None,
    sound: Annotated[bool, Option("--sound", help="Keep the sound, and so the voices.")] = False,
    metadata: Annotated[
        bool, Option("--metadata", help="Keep the file's tags, such as its date and place.")
    ] = False,
    size: Annotated[
        str | None, Option(metavar="WxH", help="For skeletons: a picture that they fill.")
    ] = None,
    hands: Annotated[
        bool | None, Option("--hands/--no-hands", help="Draw the hands. On by default.")
    ] = None,
    face: Annotated[
        bool | None,
        Option("--face/--no-face", help="Draw the face's outline. On, unless faces are hidden."),
    ] = None,
    start: shared.Start = None,
    end: shared.End = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    intrinsics: shared.Intrinsics = None,
    threads: shared.Threads = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write a video with faces hidden, with an overlay, or of skeletons alone."""
    from kinesic.cli.span_input import SpanInput
    from kinesic.parts.choice import part_names
    from kinesic.sharing.areas import area_from
    from kinesic.sharing.write import Request

    usual = part_names(locals(), ["hands"] if show == Show.HIDDEN else ["hands", "face"])
    given = SpanInput(
        source, recording, corrections, fps, person, model, intrinsics,
        parts=part_names(locals()), usual_parts=usual, start=start, end=end,
    )  # fmt: skip
    request = Request(
        path=output or Path(f"{given.stem}-{show}.mp4"),
        show=show,
        start=start,
        end=end,
        hands=hands,
        face=face,
        areas=[area_from(_numbers_of(text)) for text in cover or ()],
        size=shared.size_from(size) if size else None,
        sound=sound,
        metadata=metadata,
        intrinsics=intrinsics,
        threads=threads,
        overwrite=overwrite,
    )
    request.check(given.recording, given.files)
    uncorrected = given.as_tracked if given.corrections_files else None
    request.write(given.sized_tracks(), given.recording, progress_bar, uncorrected)
    if show == Show.HIDDEN:
        say(
            "A face can be missed: watch the result before you share it, and add --cover if need be"
        )
    given.finish([request.path])


def _numbers_of(cover: str) -> tuple[float, ...]:
    sides, is_timed, times = cover.partition("@")
    with suppress(ValueError):
        left, top, right, bottom = parse_numbers(sides)
        return (
            left,
            top,
            right,
            bottom,
            *(map(shared.seconds, times.split("-")) if is_timed else ()),
        )
    raise KinesicError(
        f"--cover takes LEFT,TOP,RIGHT,BOTTOM and perhaps @FROM-TO, such as 0,0,200,90@10-25, "
        f"not {cover!r}"
    )
