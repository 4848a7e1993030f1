"""`kinesic train`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import needs_extra


def command(
    recipe: Annotated[Path, Argument(help="A TOML file: see docs/training.md.")],
    data: shared.Data = Path(),
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The run's folder. Default: runs/<recipe file's name>."),
    ] = None,
    start_from: Annotated[
        Path | None, Option(help="Begin with the weights of this .safetensors file.")
    ] = None,
    workers: Annotated[int, Option(min=0, help="Processes that prepare batches.")] = 0,
    compiled: Annotated[
        bool, Option("--compile", help="About a sixth faster. Needs a C++ compiler.")
    ] = False,
) -> None:
    """Train a network. Run it again to go on from the last checkpoint."""
    with needs_extra("train"):
        from kinesic.training.engine.loop import train
        from kinesic.training.engine.ranks import own_rank
        from kinesic.training.engine.recipe import Recipe

    plan, run = Recipe.read(recipe), output or Path("runs", recipe.stem)
    losses = []
    with own_rank() as rank, nullcontext() if rank.number else progress_bar("Training") as progress:
        reports = train(
            plan, data, run, start_from=start_from, workers=workers, compiled=compiled, rank=rank
        )
        for report in reports:
            losses.append(report.loss)
            if progress:
                progress(report.step, plan.schedule.steps)
            if report.figures is not None:
                figures = ", ".join(f"{name} {value:.1f}" for name, value in report.figures.items())
                say(f"Step {report.step:,}: loss {sum(losses) / len(losses):.3f}, {figures}")
                losses.clear()
    if rank.number == 0:
        say(f"Trained into {run}. `kinesic export` makes a model of it.")
