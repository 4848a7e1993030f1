"""`kinesic export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import KinesicError, require


def command(
    run: Annotated[Path, Argument(help="A run's folder, or a .safetensors file.")],
    output: Annotated[Path, Option("--output", "-o", help="The .onnx file to write.")],
    data: shared.Data = Path(),
    examples: Annotated[int, Option(min=16, help="Held-out examples to check on.")] = 2000,
    overwrite: shared.Overwrite = False,
) -> None:
    """Quantise a trained network, check it against the float one, and embed its card."""
    if output.suffix.lower() != ".onnx":
        raise KinesicError(f"cannot write {output}: a model's name must end in .onnx")
    require("kinesic.train.export", "train")
    from kinesic.train.export import export

    for name, value in export(run, data, output, overwrite, examples).figures.items():
        print(f"{name}: {value}")
    say(f"Wrote {output} and {output.with_suffix('.safetensors')}")
