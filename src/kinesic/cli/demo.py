"""`kinesic demo`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import body, head
from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import needs_extra

_SIZE, _RATE = (640, 360), 30


class Subject(StrEnum):
    BODY = "body"
    HEAD = "head"


def command(
    subject: Annotated[Subject, Argument(case_sensitive=False)] = Subject.BODY,
    output: Annotated[Path, Option("--output", "-o", help="The folder to write into.")] = Path(
        "kinesic-demo"
    ),
    overwrite: shared.Overwrite = False,
) -> None:
    """Render a short clip of a gesturing figure or a turning head, and track it."""
    from kinesic.io.atomic import check_output

    if subject == Subject.HEAD:
        with needs_extra("synth"):
            import kinesic.synth.head_clip  # noqa: F401
    output.mkdir(parents=True, exist_ok=True)
    results = [output / f"{subject}.csv", output / f"{subject}-overlay.mp4"]
    for path in results:
        check_output(path, overwrite)
    if subject == Subject.BODY:
        body.command(
            [str(_body_clip(output, overwrite))], list(map(str, results)), overwrite=overwrite
        )
    else:
        head.command(
            [str(_head_clip(output, overwrite))], list(map(str, results)), overwrite=overwrite
        )


def _body_clip(folder: Path, overwrite: bool) -> Path:
    from kinesic.io.atomic import atomic_output
    from kinesic.io.video_writer import write_video
    from kinesic.synth.gesture_clip import demo_frames

    clip = folder / "body.mp4"
    with atomic_output(clip, overwrite) as partial:
        write_video(partial, demo_frames(_SIZE, _RATE), _SIZE, _RATE)
    say(f"Wrote {clip}")
    return clip


def _head_clip(folder: Path, overwrite: bool) -> Path:
    import numpy as np

    from kinesic.io.atomic import atomic_output
    from kinesic.io.depth.video import write_depth_video
    from kinesic.synth.head_clip import CAMERA, CLIP_SECONDS, HeadClip, record

    clip, sitter, rng = folder / "head.mkv", HeadClip(), np.random.default_rng(0)
    times = np.arange(0, CLIP_SECONDS, 1 / _RATE).tolist()
    with (
        atomic_output(clip, overwrite) as partial,
        atomic_output(folder / "intrinsics.json", overwrite) as lens,
    ):
        lens.write_text(json.dumps({key: getattr(CAMERA, key) for key in ("fx", "fy", "cx", "cy")}))
        write_depth_video(partial, ((t, record([sitter.scene(t)], rng).values) for t in times))
    say(f"Wrote {clip}")
    return clip
