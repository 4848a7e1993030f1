"""`kinesic body`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.core.errors import KinesicError


def command(
    source: Annotated[list[str], Argument(help="A video, a folder of frames, or pictures.")],
    output: shared.Outputs = None,
    format: shared.Format = None,
    hands: shared.Hands = None,
    face: shared.Face = None,
    tracks: Annotated[
        Path | None,
        Option(help="Saved bodies, also another tracker's, to add --hands or --face to."),
    ] = None,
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
    hand_model: shared.HandModel = None,
    face_model: shared.FaceModel = None,
    threads: shared.Threads = None,
    device: shared.Device = "cpu",
    ray: shared.Ray = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Track the upper body in video, with hands and face if you ask."""
    from kinesic.cli.tracking import track_and_write
    from kinesic.jobs.body_job import BodyJob
    from kinesic.jobs.storage import is_remote, location
    from kinesic.parts.choice import own_models, part_names
    from kinesic.parts.registry import parts_named
    from kinesic.results.formats.choose import holds_tracks, parts_implied
    from kinesic.tracking.options import Options

    options = Options.from_arguments(locals())
    sources, implied = tuple(map(location, source)), parts_implied(map(Path, output or ()), format)
    settings: Any = {"fps": fps, "model": model, "device": device, "mirrored": mirrored}
    settings["part_models"] = own_models(locals())
    if tracks is None:
        chosen = parts_named(part_names(locals(), implied))
        job = BodyJob(sources, options, **settings, finder=finder, parts=chosen)
    else:
        from kinesic.cli.inputs import Input
        from kinesic.jobs.parts_job import PartsJob, missing_parts

        if start or end or region or finder or people != shared.Who.MAIN:
            raise KinesicError(
                "--tracks are of frames and people that are chosen already, "
                "so --start, --end, --people, --region and --finder do not apply"
            )
        recording = None if len(sources) > 1 or is_remote(sources[0]) else sources[0]
        if tracks.exists() and not holds_tracks(tracks):
            raise KinesicError(f"--tracks takes saved tracks, which {tracks} is not")
        saved = Input(tracks, recording, fps=fps, person=person).tracks
        lacking = [part.name for part in missing_parts(implied, saved.channels)]
        chosen = parts_named(part_names(locals(), lacking))
        job = PartsJob(sources, options, **settings, parts=chosen, saved=saved, saved_file=tracks)
    track_and_write(job, output, format, overwrite, ray, masks)
