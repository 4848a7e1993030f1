"""The `kinesic` command. Each command imports its libraries when it runs, to start quickly."""

import os
import signal
import sys
from typing import Annotated

import typer

from kinesic import __version__
from kinesic.cli import body, demo, evaluate, export, head, synth, train
from kinesic.cli.terminal import BAD_INPUT, say
from kinesic.core.errors import KinesicError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("body")(body.command)
app.command("head")(head.command)
app.command("demo")(demo.command)
app.command("eval")(evaluate.command)
app.command("synth")(synth.command)
app.command("train")(train.command)
app.command("export")(export.command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"kinesic {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Measure how people move."""


def main() -> None:
    # Our threads each do small jobs; pools inside the libraries would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    # Being told to stop then removes unfinished files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(head.with_zero_value(sys.argv[1:]), prog_name="kinesic")
    except (KinesicError, OSError) as error:
        say(f"kinesic: {error}")
        sys.exit(BAD_INPUT)
