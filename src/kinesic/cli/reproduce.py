"""`kinesic reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import KinesicError, needs_extra


class Paper(StrEnum):
    gesture = "gesture"
    head = "head"


class Scale(StrEnum):
    small = "small"
    full = "full"


class Split(StrEnum):
    paper = "paper"
    person = "person"


def command(
    paper: Annotated[Paper, Argument(help="Pfister et al. (2014), or Hu's report.")],
    data: Annotated[
        Path | None, Option(help="BBC Pose or a folder of clips; or recordings in BIWI's layout.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: runs/<paper>-<scale>.")
    ] = None,
    scale: Annotated[
        Scale, Option(help="`full` is the paper's size, and needs a GPU.")
    ] = Scale.small,
    only_list: Annotated[bool, Option("--list", help="Only print the rows.")] = False,
    rows: Annotated[
        list[str] | None, Option("--row", help="Only this row. May be repeated.")
    ] = None,
    steps: Annotated[int | None, Option(min=1, help="Another budget for every network.")] = None,
    weights: Annotated[
        Path | None, Option(help="ImageNet weights of the paper's own network, as .safetensors.")
    ] = None,
    split: Annotated[Split, Option(help="For heads: test on these sequences.")] = Split.paper,
    head_model: Annotated[Path | None, Option(help="For heads: the model to render.")] = None,
    scenes: Annotated[int, Option(min=1, help="For heads: renders in each sequence.")] = 300,
) -> None:
    """Train and test every experiment of a paper. Run it again to go on where it stopped."""
    with needs_extra("papers"):
        from kinesic.papers.grid import chosen_rows, read_grid, weight_count
        from kinesic.papers.run import Reproduction
        from kinesic.papers.study import Settings

    if weights and scale != Scale.full:
        raise KinesicError("--weights fit only the paper's own network: pass --scale full")
    if only_list:
        grid = read_grid(paper, scale, steps, weights)
        listed = chosen_rows(grid, rows or ())
        lines = [[row.name, f"{weight_count(row, grid):,}", row.title] for row in listed]
        _print_table([["Row", "Weights", "Experiment"], *lines])
        return
    if data is None:
        raise KinesicError("pass --data with the folder to train and test on, or --list")
    settings = Settings(paper, scale, data, steps, weights, split, head_model, scenes)
    work = Reproduction(settings, output or Path("runs", f"{paper}-{scale}"), rows or ())
    with progress_bar("Working") as progress:
        for row, possible in work.run(progress):
            say(f"{row.name}: {'done' if possible else 'left out, since the data has no colour'}")
    _print_table(work.study.table(work.results()))
    say(f"Wrote {work.report}")


def _print_table(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
