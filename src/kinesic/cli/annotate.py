"""`kinesic annotate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import KinesicError


def command(
    source: shared.Tracked,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            help="An .eaf for ELAN, a .TextGrid for Praat, or a .csv of events. May be repeated. "
            "Default: the input's name with .eaf.",
        ),
    ] = None,
    into: Annotated[
        Path | None, Option(help="Write a copy of this ELAN project, with our tiers added.")
    ] = None,
    zones: shared.Zones = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Mark movements, holds, rests, nods and shakes, for ELAN or Praat."""
    from kinesic.analysis.measures import event_columns
    from kinesic.analysis.motion import motions_in
    from kinesic.analysis.zones import Zones
    from kinesic.annotations import elan
    from kinesic.annotations.clock import media_offset_of
    from kinesic.annotations.textgrid import write_textgrid
    from kinesic.annotations.tiers import curves_in_slots, tiers_for
    from kinesic.cli.inputs import Input
    from kinesic.core.channels import HEAD_POSITION
    from kinesic.io.atomic import atomic_output, check_output
    from kinesic.io.table import write_table

    given = Input(source, recording, corrections, fps, person, model)
    paths = list(
        dict.fromkeys(output or [Path(f"{into.stem}-kinesic.eaf" if into else f"{given.stem}.eaf")])
    )
    projects = [path for path in paths if path.suffix.lower() == ".eaf"]
    written = paths + [file for path in projects for file in elan.companions(path, into)]
    inputs, regions = given.files + ([into] if into else []), Zones.read(zones)
    if into and not projects:
        raise KinesicError("--into needs an output whose name ends in .eaf")
    if into:
        elan.read_project(into)
    for path in written:
        if path in paths and path.suffix.lower() not in (".eaf", ".textgrid", ".csv"):
            raise KinesicError(f"cannot write {path}: end its name in .eaf, .TextGrid or .csv")
        check_output(path, overwrite, inputs)

    tracks, motions = given.tracks, motions_in(given.tracks)
    stated = Path(tracks.metadata.source)
    video = given.footage if given.footage and given.footage.is_file() else None
    if into and given.recording is None and not given.has(HEAD_POSITION):
        video = elan.linked_video(into, stated)
    offset = tracks.metadata.media_offset
    if given.is_saved and video and not offset:
        offset = media_offset_of(video)
    tiers = [tier.later_by(offset) for motion in motions for tier in tiers_for(motion, regions)]
    for path in paths:
        if path in projects:
            content = elan.Annotations(
                tiers, tracks.time + offset, curves_in_slots(tracks, motions)
            )
            elan.write_project(path, content, video, stated, into, overwrite, inputs)
            continue
        with atomic_output(path, overwrite, inputs) as partial:
            if path.suffix.lower() == ".csv":
                events = sorted((e for tier in tiers for e in tier.events), key=lambda e: e.start)
                write_table(partial, event_columns(events))
            else:
                write_textgrid(partial, tiers, max(m.ends[-1] for m in motions) + offset)
    if projects and video is None and into is None:
        why = "ELAN cannot play depth" if given.has(HEAD_POSITION) else "pass --recording"
        say(f"No video is linked: {why}")
    given.finish(written)
