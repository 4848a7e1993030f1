"""`kinesic export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import needs_extra


def command(
    run: Annotated[Path, Argument(help="A run's folder, or a .safetensors file.")],
    output: shared.NewModel,
    data: shared.Data = Path(),
    examples: shared.Examples = 2000,
    overwrite: shared.Overwrite = False,
) -> None:
    """Quantise a trained network, check it against the float one, and embed its card."""
    with needs_extra("train"):
        from kinesic.training.export.onnx_file import export

    for name, value in export(run, data, output, overwrite, examples).figures.items():
        print(f"{name}: {value}")
    say(f"Wrote {output} and {output.with_suffix('.safetensors')}")
