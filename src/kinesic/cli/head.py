"""`kinesic head`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say


def command(
    source: Annotated[
        list[str], Argument(help="A depth recording or folder; several for several sensors.")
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
    """Track the head's position and rotation in depth recordings."""
    from kinesic.cli.tracking import track_and_write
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
    placed = track_and_write(job, output, format, overwrite, ray).metadata.frames["extrinsics"]
    if extrinsics is None and len(placed) > 1:
        rounded = [[[round(value, 4) for value in row] for row in matrix] for matrix in placed]
        say(f"Estimated extrinsics: {rounded}")
