"""`kinesic body`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared


def command(
    source: Annotated[list[Path], Argument(help="A video, a folder of frames, or pictures.")],
    output: shared.Outputs = None,
    start: shared.Start = None,
    end: shared.End = None,
    fps: shared.Fps = None,
    stills: shared.Stills = False,
    people: shared.People = shared.Who.MAIN,
    person: shared.Person = None,
    raw: shared.Raw = False,
    mirrored: Annotated[
        bool, Option("--mirrored", help="The footage is a mirror image, as selfies often are.")
    ] = False,
    model: Annotated[
        Path | None, Option(help="A pose model from `kinesic export`, in place of ours.")
    ] = None,
    finder: shared.Finder = None,
    threads: shared.Threads = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Track the upper body in video."""
    from kinesic.body.draw import draw_bodies
    from kinesic.body.estimate import BodyEstimator
    from kinesic.body.track import track
    from kinesic.cli.tracking import track_and_write
    from kinesic.io.sources import open_footage
    from kinesic.tracking.options import Options

    options = Options(start, end, people, person, stills, raw, threads)
    with open_footage(source, fps, stills) as recording:
        job = partial(track, recording, BodyEstimator.open(finder, model, mirrored), options)
        track_and_write(recording, output, overwrite, job, draw_bodies)
