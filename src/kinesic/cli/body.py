"""`kinesic body`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared


def command(
    source: Annotated[list[str], Argument(help="A video, a folder of frames, or pictures.")],
    output: shared.Outputs = None,
    format: shared.Format = None,
    masks: Annotated[
        Path | None, Option(help="A folder for a picture of the foreground in each frame.")
    ] = None,
    start: shared.Start = None,
    end: shared.End = None,
    fps: shared.Fps = None,
    stills: shared.Stills = False,
    people: shared.People = shared.Who.MAIN,
    person: shared.Person = None,
    region: shared.Region = None,
    raw: shared.Raw = False,
    mirrored: shared.Mirrored = False,
    parts: shared.Parts = None,
    model: shared.Model = None,
    finder: shared.Finder = None,
    threads: shared.Threads = None,
    device: shared.Device = "cpu",
    ray: shared.Ray = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Track the upper body in video."""
    from kinesic.cli.tracking import track_and_write
    from kinesic.jobs.body_job import BodyJob
    from kinesic.jobs.storage import location
    from kinesic.parts.registry import parts_named
    from kinesic.tracking.options import Options

    options = Options.from_arguments(locals())
    job = BodyJob(
        tuple(map(location, source)),
        options,
        fps=fps,
        model=model,
        finder=finder,
        device=device,
        mirrored=mirrored,
        parts=parts_named(parts or ()),
    )
    track_and_write(job, output, format, overwrite, ray, masks)
