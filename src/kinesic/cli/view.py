"""`kinesic view`."""

import webbrowser
from contextlib import ExitStack, suppress
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import KinesicError


def command(
    source: shared.Tracked,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    zones: shared.Zones = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    intrinsics: shared.Intrinsics = None,
    port: Annotated[int, Option(min=0, max=65535, help="Default: any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Look at tracks on their recording, and correct them."""
    from kinesic.analysis.zones import Zones
    from kinesic.cli.inputs import Input
    from kinesic.viewer.edit_files import EditFiles
    from kinesic.viewer.footage import Footage
    from kinesic.viewer.server import serve
    from kinesic.viewer.session import Session

    given = Input(source, recording, fps=fps, model=model, intrinsics=intrinsics)
    tracks = given.as_tracked
    if tracks.files is not None:
        raise KinesicError("the viewer needs frames that have times: track without --stills")
    files = EditFiles(source, tracks.metadata, given.recording, corrections)
    with ExitStack() as stack:
        footage = None
        if given.recording:
            rate = fps or tracks.timeline.rate if given.recording.is_dir() else None
            job = given.job_for(given.recording, rate)
            if not any(map(given.has, job.channels)):
                raise KinesicError(f"{given.recording} is not the recording of such tracks")
            footage = stack.enter_context(Footage(job.open, tracks.time))
        else:
            say("There is no recording to show: pass --recording")
        session = Session(source.resolve().name, tracks, files, Zones.read(zones))
        for note in session.outcome.notes:
            say(f"kinesic: {note}")
        url, run = stack.enter_context(serve(session, footage, port))
        print(url, flush=True)
        say("Press Ctrl-C to stop")
        if browser:
            webbrowser.open(url)
        with suppress(KeyboardInterrupt):
            run()
