"""`kinesic convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.core.errors import KinesicError


def command(
    source: shared.Tracked,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", help="Its suffix chooses the format. May be repeated."),
    ] = None,
    format: shared.Format = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Of the picture, for .pose without the recording.")
    ] = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write tracks in another tool's format."""
    from kinesic.cli.inputs import Input
    from kinesic.cli.tracking import default_output
    from kinesic.results.formats.choose import checked_format, write_tracks

    given = Input(source, recording, corrections, fps, person, model)
    if not (output or format):
        raise KinesicError("say what to write, with -o or --format")
    paths = list(dict.fromkeys(output or [default_output(given.stem, format, given.channels)]))
    for path in paths:
        checked_format(path, format, given.channels, overwrite, given.files)
    if size is None:
        tracks = given.sized_tracks()
    else:
        tracks = given.tracks.with_metadata(size=shared.size_from(size))
    for path in paths:
        write_tracks(tracks, path, format, overwrite, given.files)
    given.finish(paths)
