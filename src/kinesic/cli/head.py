"""`kinesic head`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say

if TYPE_CHECKING:
    from kinesic.results.tracks import Tracks


def command(
    source: Annotated[
        list[str],
        Argument(help="A recording or pictures; in depth, several for several sensors."),
    ],
    output: shared.Outputs = None,
    format: shared.Format = None,
    start: shared.Start = None,
    end: shared.End = None,
    fps: shared.Fps = None,
    stills: shared.Stills = False,
    people: shared.People = shared.Who.MAIN,
    person: shared.Person = None,
    region: shared.Region = None,
    raw: shared.Raw = False,
    zero: shared.Zero = None,
    intrinsics: shared.Intrinsics = None,
    depth_unit: shared.DepthUnit = None,
    topic: shared.Topic = None,
    extrinsics: Annotated[
        Path | None, Option(help="A JSON file of where the sensors stand. Default: estimated.")
    ] = None,
    offset: Annotated[
        list[float] | None, Option(help="When a recording began, in seconds. Once for each.")
    ] = None,
    model: shared.Model = None,
    finder: shared.Finder = None,
    threads: shared.Threads = None,
    device: shared.Device = "cpu",
    ray: shared.Ray = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Track the head's position and rotation in colour, infrared or depth."""
    from kinesic.cli.tracking import track_and_write
    from kinesic.core.face import FACE
    from kinesic.jobs.head_job import HeadJob
    from kinesic.jobs.storage import location
    from kinesic.tracking.options import Options

    options = Options.from_arguments(locals())
    cameras: Any = intrinsics
    job = HeadJob(
        tuple(map(location, source)),
        options,
        fps=fps,
        model=model,
        finder=finder,
        device=device,
        zero=shared.zero_from(zero),
        intrinsics=cameras,
        depth_unit=depth_unit,
        topic=topic,
        extrinsics=extrinsics,
        offsets=offset,
    )
    tracks = track_and_write(job, output, format, overwrite, ray)
    if FACE.name in tracks.series:
        say(_note_on_footage(tracks))
    placed = tracks.metadata.frames["extrinsics"]
    if extrinsics is None and len(placed) > 1:
        rounded = [[[round(value, 4) for value in row] for row in matrix] for matrix in placed]
        say(f"Estimated extrinsics: {rounded}")


def _note_on_footage(tracks: "Tracks") -> str:
    if not tracks.row_is_seen.any():
        detail = "it shows no face. If it is depth, pass the 16-bit or float original"
    elif tracks.series["head_position"].is_seen.any():
        detail = "x, y and z are those of a face of mean size"
    else:
        detail = "x, y and z are empty without --intrinsics"
    return f"This was read as colour or infrared footage: {detail}"
