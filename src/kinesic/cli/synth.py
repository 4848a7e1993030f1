"""`kinesic synth`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import needs_extra


def command(
    output: Annotated[Path, Option("--output", "-o", help="The HDF5 file to write.")],
    count: Annotated[int, Option("--count", "-n", min=1, help="How many scenes.")] = 1000,
    head_model: Annotated[
        Path | None,
        Option(help="ICT-FaceKit's folder, or its conversion. Default: our own simple head."),
    ] = None,
    size: Annotated[str, Option(help="Width and height of the frames.")] = "227x227",
    intrinsics: Annotated[
        str | None, Option(metavar="FILE|fx,fy,cx,cy", help="Default: a random lens a scene.")
    ] = None,
    sensor: Annotated[
        str | None, Option(help="structured-light or time-of-flight. Default: both.")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    threads: shared.Threads = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Render depth scenes of heads whose poses are known."""
    with needs_extra("synth"):
        from kinesic.io.depth.intrinsics import camera_from
        from kinesic.synth.depth_set import SceneSet, write_scenes
        from kinesic.tracking.options import Options

    scenes = SceneSet(seed, shared.size_from(size), head_model, camera_from(intrinsics), sensor)
    began = time.perf_counter()
    with progress_bar("Rendering") as progress:
        workers = Options(threads=threads).thread_count
        write_scenes(output, scenes, count, workers, overwrite, progress)
    say(f"Wrote {output}: {count:,} scenes, {count / (time.perf_counter() - began):,.0f} a second")
