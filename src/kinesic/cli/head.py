"""`kinesic head`."""

import itertools
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import KinesicError


def command(
    source: Annotated[
        list[Path], Argument(help="A depth recording or folder; several for several sensors.")
    ],
    output: shared.Outputs = None,
    start: shared.Start = None,
    end: shared.End = None,
    fps: shared.Fps = None,
    stills: shared.Stills = False,
    people: shared.People = shared.Who.MAIN,
    person: shared.Person = None,
    raw: shared.Raw = False,
    zero: Annotated[
        str | None,
        Option(
            metavar="[FROM-TO]",
            help="Report relative to the resting pose, or to the mean over a span such as 0-2.5.",
        ),
    ] = None,
    intrinsics: Annotated[
        list[str] | None,
        Option(metavar="FILE|fx,fy,cx,cy", help="Once, or once for each recording."),
    ] = None,
    depth_unit: Annotated[float | None, Option(help="Millimetres in one stored unit.")] = None,
    topic: Annotated[str | None, Option(help="The depth topic, for a bag with several.")] = None,
    extrinsics: Annotated[
        Path | None, Option(help="A JSON file of where the sensors stand. Default: estimated.")
    ] = None,
    offset: Annotated[
        list[float] | None, Option(help="When a recording began, in seconds. Once for each.")
    ] = None,
    model: Annotated[
        str | None,
        Option(help="`accurate` also fits the person's own head. Or a file from `kinesic export`."),
    ] = None,
    finder: shared.Finder = None,
    threads: shared.Threads = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Track the head's position and rotation in depth recordings."""
    from kinesic.cli.tracking import track_and_write
    from kinesic.head.draw import draw_heads
    from kinesic.head.job import open_estimator, open_sensors
    from kinesic.head.track import HeadOptions, track
    from kinesic.io.depth.extrinsics import extrinsics_from
    from kinesic.tracking.options import Options

    options = Options(start, end, people, person, stills, raw, threads)
    cameras: list[Any] = intrinsics or [None]
    with open_sensors(source, cameras, depth_unit, fps, stills, topic) as sensors:
        estimator, accurate = open_estimator(model, finder)
        head = HeadOptions(accurate, _zero(zero), extrinsics_from(extrinsics, len(sensors)), offset)
        job = partial(track, sensors, estimator, options, head)
        others = [file for sensor in sensors[1:] for file in sensor.input_files()]
        tracks = track_and_write(sensors[0], output, overwrite, job, draw_heads, others)
    if extrinsics is None and len(sensors) > 1:
        say(f"Estimated extrinsics: {tracks.extrinsics.round(4).tolist()}")


def with_zero_value(arguments: list[str]) -> list[str]:
    """Let `--zero` stand alone, which Typer cannot declare."""
    completed = []
    for argument, following in itertools.pairwise([*arguments, ""]):
        has_value = re.fullmatch(r"rest|[\d.:]+-[\d.:]+", following, re.IGNORECASE)
        completed.append("--zero=rest" if argument == "--zero" and not has_value else argument)
    return completed


def _zero(text: str | None) -> bool | tuple[float, float]:
    if text is None or text.lower() == "rest":
        return text is not None
    try:
        start, end = map(shared.seconds, text.split("-"))
    except ValueError:
        raise KinesicError(f"--zero takes rest, or a span such as 0-2.5, not {text!r}") from None
    return start, end
