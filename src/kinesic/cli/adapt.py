"""`kinesic adapt`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import needs_extra


def command(
    source: Annotated[Path, Argument(help="A video of one signer, or a folder of stills.")],
    output: shared.NewModel,
    labels: Annotated[
        Path | None,
        Option(help="Frames that you labelled. Default: the viewer's corrections, if any."),
    ] = None,
    steps: Annotated[int | None, Option(min=1, help="Default: more for more frames.")] = None,
    hands: Annotated[
        bool, Option("--hands", help="Adapt the hand model, to use with --hand-model.")
    ] = False,
    fps: shared.Fps = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Personalise the default model to one person. Use the result with --model."""
    with needs_extra("train"):
        from kinesic.io.sources import existing_paths, open_footage
        from kinesic.results.corrections.find import Corrections, files_beside
        from kinesic.training.adapt import adapt
        from kinesic.training.adapt_hands import adapt_hands

    if labels:
        existing_paths(labels)
    elif not hands:
        own, notes = Corrections.read(files_beside(source), source).own_edits()
        # Edits of whole people have trails, and label no joint.
        labelling = (f for f in own if any(not (edit.undone or edit.trails) for edit in own[f]))
        labels = next(labelling, None)
        for note in notes:
            say(f"kinesic: {note}")
    if labels:
        say(f"Using the labels in {labels}")
    with (
        open_footage(source, fps, stills=source.is_dir() and not fps) as recording,
        progress_bar("Adapting") as progress,
    ):
        personalise = adapt_hands if hands else adapt
        personalise(recording, output, labels, steps, overwrite, progress, report=print)
    say(f"Wrote {output}")
