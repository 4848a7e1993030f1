"""The `kinesic` command. Each command imports its libraries when it runs, to start quickly."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from typing import Annotated

import typer

from kinesic import __version__
from kinesic.cli.options import with_zero_value
from kinesic.cli.terminal import BAD_INPUT, say
from kinesic.core.errors import KinesicError
from kinesic.io.globs import expanded

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = {
    "Track": ("body", "head", "batch", "live", "demo"),
    "Use tracks": ("view", "annotate", "measure", "attention", "convert"),
    "Show": ("plot", "share"),
    "Models": ("adapt", "label", "train", "export", "ensemble", "eval", "synth", "reproduce"),
}
_STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")


def _add_commands(asked: str) -> None:
    """Only the one that is asked for, if it is known: start-up counts."""
    is_known = any(asked in names for names in _COMMANDS.values())
    for panel, names in _COMMANDS.items():
        for name in names:
            if name == asked or not is_known:
                command = importlib.import_module(f"kinesic.cli.{name}").command
                if isinstance(command, typer.Typer):
                    app.add_typer(command, name=name, rich_help_panel=panel)
                else:
                    app.command(name, rich_help_panel=panel)(command)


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
    # Collecting garbage during imports and at exit takes time, and frees almost nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Being told to stop then removes unfinished files, as Ctrl-C does.
    for stop in signal.Signals:
        if stop.name in _STOP_SIGNALS and signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _add_commands("".join(sys.argv[1:2]))
        arguments = with_zero_value(sys.argv[1:])
        # Windows' shells expand no patterns. A batch does its own, and names its outputs by them.
        if sys.platform == "win32" and arguments[:1] != ["batch"]:
            arguments = expanded(arguments)
        app(arguments, prog_name="kinesic")
    except (KinesicError, OSError) as error:
        say(f"kinesic: {error}")
        sys.exit(BAD_INPUT)
