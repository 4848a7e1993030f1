"""`kinesic attention`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli import study_options
from kinesic.core.errors import KinesicError

if TYPE_CHECKING:
    from kinesic.cli.inputs import Input
    from kinesic.jobs.study_files import Member


def command(
    sources: study_options.Sources,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Glances, looks away and blinks. Default: NAME-glances.csv."),
    ] = None,
    summary: Annotated[
        Path | None,
        Option(help="A row for each person. Default for a study: beside it, with -summary."),
    ] = None,
    zones: shared.Zones = None,
    zeroed: Annotated[
        bool, Option("--zeroed", help="Keep the zero of tracks that do not say that they have one.")
    ] = False,
    conditions: study_options.Conditions = None,
    thresholds: study_options.Thresholds = None,
    person: shared.Person = None,
    region: shared.Region = None,
    intrinsics: shared.Intrinsics = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """List where a head points, and for how long. This is not gaze, and no safety device."""
    from kinesic.analysis.attention import attention_of
    from kinesic.analysis.attention_summary import summary_columns, summary_lines
    from kinesic.analysis.event_table import event_columns
    from kinesic.analysis.motion import motions_in
    from kinesic.analysis.zones import Zones
    from kinesic.cli.analysing import ThresholdsRecord
    from kinesic.cli.study import Study
    from kinesic.core.channels import HEAD
    from kinesic.io.growing_table import growing_table
    from kinesic.io.table import check_table

    study, regions = Study(locals(), [output, summary], tracks_heads=True), Zones.read(zones)
    output = output or Path(f"{study.stem}-glances.csv")
    if study.is_whole and not summary:
        summary = output.with_name(f"{output.stem.removesuffix('-glances')}-summary.csv")
    paths = [output, summary] if summary else [output]
    if len({path.resolve() for path in paths}) < len(paths):
        raise KinesicError("the glances and the summary need a file each")
    for path in paths:
        check_table(path, overwrite, study.files)
    record = ThresholdsRecord(thresholds, output, overwrite)

    def attend(member: "Member", given: "Input") -> None:
        if not given.has(HEAD):
            raise KinesicError(
                f"attention needs a recording or head tracks, and {given.source} is neither"
            )
        if (region or intrinsics) and given.is_saved and not study.is_whole:
            raise KinesicError("--region and --intrinsics are for a recording, not for tracks")
        if zeroed and not given.is_saved:
            raise KinesicError("--zeroed is for tracks that `kinesic head --zero` saved")
        people = {
            motion.person: attention_of(motion, regions, zeroed, record.thresholds.expression)
            for motion in motions_in(given.tracks)
        }
        events = [event for attention in people.values() for event in attention.events]
        events += [event for one in people.values() if one.eyes for event in one.eyes.events]
        events.sort(key=lambda event: event.start)
        contents = event_columns(events), summary_columns(people, regions)
        for table, columns in zip(tables, contents, strict=False):
            table.add(study.labelled(member, columns))
        if not study.is_whole:
            print("\n".join(summary_lines(people, regions)))

    with ExitStack() as stack:
        tables = [stack.enter_context(growing_table(path, overwrite)) for path in paths]
        study.each(attend)
    study.finish([*paths, *record.write()])
