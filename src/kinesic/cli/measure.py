"""`kinesic measure`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli import study_options
from kinesic.core.errors import KinesicError

if TYPE_CHECKING:
    from kinesic.analysis.loudness import Loudness
    from kinesic.analysis.measures import Analysis
    from kinesic.annotations.coding import OwnTier
    from kinesic.cli.inputs import Input
    from kinesic.io.table import Column
    from kinesic.jobs.study_files import Member


def command(
    sources: study_options.Sources,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A row for each frame. Default: NAME-measures.csv, but none for a study or for "
            "your annotations.",
        ),
    ] = None,
    events: Annotated[
        Path | None, Option(help="A row for each event or annotation. Default: NAME-events.csv.")
    ] = None,
    annotations: study_options.Annotations = None,
    tier: Annotated[
        list[str] | None,
        Option(help="Measure this tier of your annotations, not our events. May be repeated."),
    ] = None,
    hand: Annotated[
        study_options.Side | None,
        Option(
            case_sensitive=False, help="The hand that your tier is about. Default: as it moves."
        ),
    ] = None,
    conditions: study_options.Conditions = None,
    thresholds: study_options.Thresholds = None,
    hands: shared.Hands = None,
    face: shared.Face = None,
    sound: study_options.Sound = True,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Measure speed, size and more, for each frame and for each event or annotation of yours."""
    from kinesic.analysis.frame_table import frame_blocks
    from kinesic.analysis.loudness import loudness_of
    from kinesic.analysis.measures import analyses_of
    from kinesic.cli.analysing import ThresholdsRecord, own_tiers
    from kinesic.cli.study import Study
    from kinesic.io.growing_table import growing_table
    from kinesic.io.table import check_table

    study = Study(locals(), [output, events], parts=("hands", "face"))
    is_own = bool(annotations or tier)
    if hand and not is_own:
        raise KinesicError("--hand goes with --annotations or --tier")
    coded = study.annotations(annotations or []) if is_own else {}
    frames = output or Path(f"{study.stem}-measures.csv")
    events = events or frames.with_name(f"{frames.stem.removesuffix('-measures')}-events.csv")
    paths = [frames, events] if output or not (study.is_whole or is_own) else [events]
    if len({path.resolve() for path in paths}) < len(paths):
        raise KinesicError("the frames and the events need a file each")
    for path in paths:
        check_table(path, overwrite, study.files)
    record = ThresholdsRecord(thresholds, events, overwrite)

    def measure(member: "Member", given: "Input") -> None:
        tiers = own_tiers(given, coded.get(member, []), tier or []) if is_own else None
        analyses = analyses_of(given.tracks, record.thresholds)
        loudness = loudness_of(given.footage if sound else None, record.thresholds.loudness)
        with ExitStack() as attempt:
            for table in tables:
                attempt.enter_context(table.all_or_nothing())
            if tiers is None:
                blocks = _our_events(analyses, loudness)
            else:
                blocks = _annotations(analyses, loudness, tiers, given, hand and hand.value)
            for columns in blocks:
                tables[-1].add(study.labelled(member, columns))
            for columns in frame_blocks(analyses, loudness) if len(tables) > 1 else ():
                tables[0].add(study.labelled(member, columns))

    with ExitStack() as stack:
        tables = [stack.enter_context(growing_table(path, overwrite)) for path in paths]
        study.each(measure)
    study.finish([*paths, *record.write()])


def _our_events(
    analyses: Sequence["Analysis"], loudness: "Loudness | None"
) -> Iterator[list["Column"]]:
    from kinesic.analysis.event_table import event_blocks

    for analysis in analyses:
        yield from event_blocks(analysis, analysis.events(), loudness)
        analysis.forget(motion_too=analysis is not analyses[-1])


def _annotations(
    analyses: Sequence["Analysis"],
    loudness: "Loudness | None",
    tiers: Sequence["OwnTier"],
    given: "Input",
    hand: str | None,
) -> Iterator[list["Column"]]:
    from kinesic.annotations.own_events import own_blocks, own_events
    from kinesic.cli.analysing import person_of

    for tier in tiers:
        analysis = person_of(tier, analyses, given)
        found = own_events(analysis, tier, given.media_offset, hand)
        if unseen := sum(event.confidence == 0 for event in found):
            given.tell(
                f"Nothing was tracked in {unseen} of the {len(found)} annotations of {tier.name}"
            )
        if not found:
            given.tell(f"The tier {tier.name} has no annotations")
        yield from own_blocks(analysis, tier, found, loudness)
