"""`kinesic eval`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import KinesicError


def command(
    data: Annotated[
        Path, Argument(help="A set in the layout of COCO, YouTube Pose, FLIC or BIWI.")
    ],
    predictions: Annotated[
        Path | None, Option(help="Score this CSV of another tool's joints, in place of ours.")
    ] = None,
    plot: Annotated[
        Path, Option("--output", "-o", help="Where the plot goes: .png, .svg or .pdf.")
    ] = Path("accuracy.png"),
    stills: shared.Stills = False,
    model: Annotated[
        str | None, Option(help="A file from `kinesic export`, or `accurate` for heads.")
    ] = None,
    finder: shared.Finder = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Measure accuracy on a labelled set, from whole frames."""
    from kinesic.body.estimate import BodyEstimator
    from kinesic.datasets.biwi import biwi_recordings
    from kinesic.datasets.body_sets import find_labels
    from kinesic.evaluate.body_report import body_table, evaluate_bodies
    from kinesic.evaluate.head_report import evaluate_heads, head_plot, head_table
    from kinesic.evaluate.plots import body_plot, check_plot
    from kinesic.head.job import open_estimator
    from kinesic.io.atomic import atomic_output

    recordings = [] if find_labels(data) else biwi_recordings(data)
    if recordings and predictions:
        raise KinesicError("--predictions scores bodies only")
    check_plot(plot, overwrite, data)
    with progress_bar("Tracking") as progress:
        if recordings:
            heads = evaluate_heads(recordings, *open_estimator(model, finder), stills, progress)
            table, figure = head_table(heads), head_plot(heads)
        else:
            tracker = predictions or BodyEstimator.open(finder, model)
            bodies = evaluate_bodies(data, tracker, progress)
            table, figure = body_table(bodies), body_plot(bodies)
    print(table)
    with atomic_output(plot, overwrite) as partial:
        figure.savefig(partial)
    say(f"Wrote {plot}")
