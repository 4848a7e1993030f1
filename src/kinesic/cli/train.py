"""`kinesic train`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import KinesicError, needs_extra


def command(
    recipe: Annotated[Path, Argument(help="A recipe, or a plan of several: see docs/training.md.")],
    data: shared.Data = Path(),
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The run's folder. Default: runs/<recipe file's name>."),
    ] = None,
    start_from: Annotated[
        Path | None, Option(help="Begin with the weights of this .safetensors or .onnx file.")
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
        from kinesic.training.plan import is_plan, run_plan

    def train_one(own: Recipe, run: Path) -> None:
        reports = train(
            own, data, run, start_from=start_from, workers=workers, compiled=compiled, rank=rank
        )
        losses = []
        with nullcontext() if rank.number else progress_bar(f"Training {run.name}") as progress:
            for report in reports:
                losses.append(report.loss)
                if progress:
                    progress(report.step, own.schedule.steps)
                if report.figures is not None:
                    figures = ", ".join(f"{name} {x:.1f}" for name, x in report.figures.items())
                    say(f"Step {report.step:,}: loss {sum(losses) / len(losses):.3f}, {figures}")
                    losses.clear()

    folder = output or Path("runs", recipe.stem)
    with own_rank() as rank:
        if not is_plan(recipe):
            train_one(Recipe.read(recipe), folder)
            done = f"Trained into {folder}. `kinesic export` makes a model of it."
        elif start_from:
            raise KinesicError("a plan takes no --start-from: give its recipes `start_from`")
        else:
            run_plan(recipe, data, folder, train_one, rank)
            done = f"The plan's models are in {folder}."
    if rank.number == 0:
        say(done)
