"""`kinesic label`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import DAMAGED, progress_bar, say


def command(
    videos: Annotated[list[Path], Argument(help="Videos, or folders of frames or stills.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder of the new set.")],
    teacher: Annotated[
        str,
        Option(help="A model, another tracker's output, or a folder with that for each video."),
    ] = "accurate",
    flipped: Annotated[
        Path | None, Option(help="That tracker's output for the mirrored videos, as a check.")
    ] = None,
    neighbours: Annotated[int, Option(min=0, max=50, help="Frames to keep on each side.")] = 1,
    most: Annotated[int, Option(min=1, help="Frames to label in each video, at most.")] = 500,
    hands: Annotated[bool, Option("--hands", help="Label hands, in place of bodies.")] = False,
    fps: shared.Fps = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Let a teacher label video, and write a COCO set to train on."""
    from kinesic.labelling.label import Labelling, label

    settings, damaged = Labelling(teacher, flipped, neighbours, most, fps, hands), False
    with progress_bar("Labelling") as progress:
        for done in label(videos, output, settings, overwrite, progress):
            say(f"{done.video}: {done.frames:,} frames, {done.trusted:,} sure, {done.kept:,} kept")
            if done.damage:
                say(f"kinesic: {done.video} is damaged: {done.damage[0]}")
                damaged = True
    say(f"Wrote {output}")
    if damaged:
        raise typer.Exit(DAMAGED)
