"""`kinesic plot` and its four kinds of figure."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from kinesic.cli import options as shared
from kinesic.cli import study_options
from kinesic.cli.terminal import say
from kinesic.core.errors import KinesicError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

command = Typer(no_args_is_help=True, help="Draw a figure for a paper, as PNG, SVG or PDF.")

Outputs = Annotated[
    list[Path] | None,
    Option("--output", "-o", help=".png, .svg or .pdf. May be repeated. Default: NAME-KIND.png."),
]
Width = Annotated[str, Option(metavar="single|double|MM", help="single is 85 mm, double 175 mm.")]
Title = Annotated[str | None, Option(help="Text above the figure.")]
Tier = Annotated[str | None, Option(help="Ours, or one of --annotations. Default: gestures.")]
Annotations = Annotated[Path | None, Option(help="Your own ELAN or TextGrid file.")]


@contextmanager
def _saying_warnings() -> Iterator[None]:
    """As one line each, without Python's file and line."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"kinesic: {message}")
        yield


@command.command()
@_saying_warnings()
def path(
    source: shared.Tracked,
    output: Outputs = None,
    event: Annotated[int | None, Option(help="Which of the tier's events, from 1.")] = None,
    tier: Tier = None,
    annotations: Annotations = None,
    start: shared.Start = None,
    end: shared.End = None,
    point: Annotated[
        list[str] | None,
        Option(help="Such as right_index_tip. May be repeated. Default: the wrists."),
    ] = None,
    at: Annotated[
        float | None,
        Option(parser=shared.seconds, metavar="TIME", help="Of the frame that is shown."),
    ] = None,
    hide_faces: Annotated[bool, Option("--hide-faces", help="Cover every face.")] = False,
    no_frame: Annotated[bool, Option("--no-frame", help="The skeleton in its place.")] = False,
    width: Width = "single",
    title: Title = None,
    thresholds: study_options.Thresholds = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """A gesture's path over one of its frames."""
    from kinesic import plots
    from kinesic.cli.span_input import SpanInput
    from kinesic.plots.names import parts_for
    from kinesic.plots.trajectory import HIDDEN, NONE, SHOWN, check_choice

    check_choice(event, start, end, bool(tier or annotations))
    frame = NONE if no_frame else HIDDEN if hide_faces else SHOWN
    given = SpanInput(
        source, recording, corrections, fps, person, model, start=start, end=end,
        parts=parts_for([*(point or ()), *([] if annotations else [tier or ""])]),
        usual_parts={NONE: ["hands", "face"], HIDDEN: ["hands"], SHOWN: []}[frame],
    )  # fmt: skip
    paths = _checked(output, f"{given.stem}-path", width, overwrite, given.files)
    figure = plots.path(
        given.tracks,
        event=event,
        tier=tier,
        start=start,
        end=end,
        points=point or (),
        at=at,
        frame=frame,
        annotations=annotations,
        thresholds=thresholds,
        width=width,
        title=title,
    )
    _save(figure, paths, overwrite)
    given.finish(paths)


@command.command()
@_saying_warnings()
def space(
    sources: study_options.Sources,
    output: Outputs = None,
    tier: Tier = None,
    annotations: Annotated[
        list[Path] | None, Option(help="Your own .eaf or .TextGrid, or a folder of them.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(help="Count only events with this text. May be repeated.")
    ] = None,
    all_frames: Annotated[bool, Option("--all-frames", help="Count rest too.")] = False,
    width: Width = "double",
    title: Title = None,
    thresholds: study_options.Thresholds = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """A heat map of where the wrists are in gesture space."""
    from kinesic.cli.inputs import Input
    from kinesic.cli.study import Study
    from kinesic.jobs.study_files import Member
    from kinesic.plots.heat_map import Occupancy
    from kinesic.plots.subject import Subject

    study, occupancy = Study(locals(), output or ()), Occupancy(tier, label or (), all_frames)
    own = study.annotations(annotations) if annotations else {}
    paths = _checked(output, f"{study.stem}-space", width, overwrite, study.files)

    def count(member: Member, given: Input) -> None:
        if annotations and member not in own:
            raise KinesicError(f"no .eaf or .TextGrid is named like {given.source}")
        files = own.get(member)
        occupancy.add(
            Subject(given.tracks, occupancy.tiers, annotations=files, thresholds=thresholds)
        )

    study.each(count)
    _save(occupancy.figure(width, title), paths, overwrite)
    study.finish(paths)


@command.command()
@_saying_warnings()
def curves(
    source: shared.Tracked,
    output: Outputs = None,
    curve: Annotated[
        list[str] | None,
        Option(
            help="left_hand, right_hand or head for a speed; loudness; or a column such as "
            "head_pitch. May be repeated. Default: the hands' speeds."
        ),
    ] = None,
    tier: Annotated[
        list[str] | None, Option(help="Ours, or one of --annotations. May be repeated.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(help="Shade only the first tier's events with this text.")
    ] = None,
    annotations: Annotations = None,
    start: shared.Start = None,
    end: shared.End = None,
    width: Width = "double",
    title: Title = None,
    thresholds: study_options.Thresholds = None,
    zones: shared.Zones = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Curves over time, with their events."""
    from kinesic import plots
    from kinesic.cli.inputs import Input
    from kinesic.plots.names import parts_for

    parts = parts_for([*(curve or ()), *(tier if tier and not annotations else ())])
    given = Input(source, recording, corrections, fps, person, model, parts=parts)
    paths = _checked(output, f"{given.stem}-curves", width, overwrite, given.files)
    figure = plots.curves(
        given.tracks,
        curves=curve or (),
        tiers=tier or (),
        labels=label or (),
        start=start,
        end=end,
        annotations=annotations,
        thresholds=thresholds,
        zones=zones,
        width=width,
        title=title,
    )
    _save(figure, paths, overwrite)
    given.finish(paths)


@command.command()
@_saying_warnings()
def measure(
    table: Annotated[Path, Argument(help="The events of `kinesic measure`, or any CSV file.")],
    measure: Annotated[str, Option(help="The column of numbers, such as size.")],
    by: Annotated[str, Option(help="The column of conditions.")],
    output: Outputs = None,
    per: Annotated[
        str | None, Option(help="A point for the mean of each of these, such as participant.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Only these rows. May be repeated.")
    ] = None,
    order: Annotated[
        list[str] | None, Option(help="A condition to show. Repeat it in the order that you want.")
    ] = None,
    axis_label: Annotated[
        str | None, Option(help="For the axis, in place of the name and unit.")
    ] = None,
    width: Width = "single",
    title: Title = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """A measure by condition."""
    from kinesic import plots

    pairs = [text.partition("=") for text in where or ()]
    wanted = {name: value for name, is_pair, value in pairs if is_pair}
    if len(wanted) < len(pairs):
        raise KinesicError("--where takes COLUMN=VALUE, such as tier=gestures, once for a column")
    paths = _checked(output, f"{table.stem}-measure", width, overwrite, [table])
    figure = plots.measure(
        table, measure, by=by, per=per, where=wanted, order=order or (), axis_label=axis_label,
        width=width,
        title=title,
    )  # fmt: skip
    _save(figure, paths, overwrite)
    for path in paths:
        say(f"Wrote {path}")


def _checked(
    outputs: list[Path] | None, stem: str, width: str, overwrite: bool, inputs: Sequence[Path]
) -> list[Path]:
    """Before anything is tracked."""
    from kinesic.plots.figure import check_figure, millimetres_of

    millimetres_of(width)
    paths = list(dict.fromkeys(outputs or [Path(f"{stem}.png")]))
    for path in paths:
        check_figure(path, overwrite, inputs)
    return paths


def _save(figure: "Figure", paths: list[Path], overwrite: bool) -> None:
    from kinesic import plots

    for path in paths:
        plots.save(figure, path, overwrite=overwrite)
