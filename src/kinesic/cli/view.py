"""`kinesic view`."""

import webbrowser
from contextlib import ExitStack, suppress
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import KinesicError


def command(
    source: shared.Tracked,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    hands: shared.Hands = None,
    face: shared.Face = None,
    zones: shared.Zones = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    hand_model: shared.HandModel = None,
    face_model: shared.FaceModel = None,
    parts: shared.Parts = None,
    intrinsics: shared.Intrinsics = None,
    port: Annotated[
        int, Option(min=0, max=65535, help="Default: the same each time for one input, if free.")
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Look at tracks on their recording, and correct them."""
    arguments = dict(locals())
    from kinesic.analysis.zones import Zones
    from kinesic.cli.inputs import Input
    from kinesic.jobs.parts_job import missing_parts
    from kinesic.parts.choice import own_models, part_names
    from kinesic.viewer.address import reserved_address
    from kinesic.viewer.edit_files import EditFiles
    from kinesic.viewer.footage import Footage
    from kinesic.viewer.parts import PartTracker
    from kinesic.viewer.server import serve
    from kinesic.viewer.session import Session

    given = Input(source, recording, fps=fps, model=model, intrinsics=intrinsics)
    attended, asked = Zones.read(zones), part_names(arguments)
    with ExitStack() as stack:
        address = stack.enter_context(reserved_address(source, port))
        if (missing := missing_parts(asked, given.channels)) and not given.footage:
            raise KinesicError("hands and faces need a colour recording: pass it as --recording")
        tracks = given.as_tracked
        if tracks.files is not None:
            raise KinesicError("the viewer needs frames that have times: track without --stills")
        files = EditFiles(source, tracks.metadata, given.recording, corrections)
        footage = part_tracker = None
        if given.recording:
            rate = fps or tracks.timeline.rate if given.recording.is_dir() else None
            job = given.job_for(given.recording, rate)
            if not any(map(given.has, job.channels)):
                raise KinesicError(f"{given.recording} is not the recording of such tracks")
            part_tracker = PartTracker(given.recording, rate, model, own_models(arguments))
            if missing:
                with progress_bar(
                    "Adding " + " and ".join(own.name for own in missing)
                ) as progress:
                    tracks = part_tracker.with_parts(tracks, missing, progress)
            footage = stack.enter_context(Footage(job.open, tracks.time))
        else:
            say("There is no recording to show: pass --recording")
        session = Session(source.resolve().name, tracks, files, attended, footage, part_tracker)
        for note in session.outcome.notes:
            say(f"kinesic: {note}")
        run = stack.enter_context(serve(session, address))
        print(address.url, flush=True)
        say("Press Ctrl-C to stop")
        if browser:
            webbrowser.open(address.url)
        with suppress(KeyboardInterrupt):
            run()
