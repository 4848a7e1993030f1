"""`kinesic ensemble`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import needs_extra


def command(
    models: Annotated[list[str], Argument(help="Pose models: .onnx files, or `default`.")],
    people: Annotated[
        Path, Option(help="A labelled set that they never learnt from, or their recipe.")
    ],
    output: shared.NewModel,
    data: shared.Data = Path(),
    flip: Annotated[bool, Option(help="Also show each model the mirror image.")] = True,
    examples: shared.Examples = 2000,
    overwrite: shared.Overwrite = False,
) -> None:
    """Combine pose models into one, with a weight for each model and joint."""
    with needs_extra("train"):
        from kinesic.training.export.ensemble import ensemble

    card = ensemble(models, people, data, output, flip=flip, examples=examples, overwrite=overwrite)
    for name, value in card.figures.items():
        print(f"{name}: {value}")
    say(f"Wrote {output}")
