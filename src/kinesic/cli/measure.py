"""`kinesic measure`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.core.errors import KinesicError


def command(
    source: shared.Tracked,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A row for each frame. Default: NAME-measures.csv."),
    ] = None,
    events: Annotated[
        Path | None, Option(help="A row for each event. Default: beside it, with -events.")
    ] = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Measure speed, size and more, for each frame and each event."""
    from kinesic.analysis.measures import frame_columns, measured_event_columns
    from kinesic.analysis.motion import motions_in
    from kinesic.cli.inputs import Input
    from kinesic.io.table import check_table, save_table

    given = Input(source, recording, corrections, fps, person, model)
    frames = output or Path(f"{given.stem}-measures.csv")
    events = events or frames.with_name(f"{frames.stem.removesuffix('-measures')}-events.csv")
    if events.resolve() == frames.resolve():
        raise KinesicError("the frames and the events need a file each")
    for path in (frames, events):
        check_table(path, overwrite, given.files)
    motions = motions_in(given.tracks)
    save_table(frames, frame_columns(motions), overwrite)
    save_table(events, measured_event_columns(motions), overwrite)
    given.finish([frames, events])
