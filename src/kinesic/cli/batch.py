"""`kinesic batch`."""

import re
from collections import Counter
from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import BAD_INPUT, DAMAGED, progress_bar, say
from kinesic.core.errors import KinesicError


class Kind(StrEnum):
    BODY = "body"
    HEAD = "head"


def command(
    kind: Annotated[Kind, Argument(case_sensitive=False)],
    sources: Annotated[list[str], Argument(help="Folders, globs, files, or a .txt list of those.")],
    output: Annotated[str, Option("--output", "-o", help="The folder to mirror them into.")],
    format: shared.Format = "csv",
    hands: shared.Hands = None,
    face: shared.Face = None,
    workers: Annotated[
        int | None, Option(min=1, help="Files at once. Default: one a core.")
    ] = None,
    timeout: Annotated[
        float, Option(min=1, help="Give up on a file after this many seconds without progress.")
    ] = 300,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Do only part I of N, counted from 0.")
    ] = None,
    ray: shared.Ray = None,
    start: shared.Start = None,
    end: shared.End = None,
    fps: shared.Fps = None,
    people: shared.People = shared.Who.MAIN,
    person: shared.Person = None,
    region: shared.Region = None,
    raw: shared.Raw = False,
    mirrored: shared.Mirrored = False,
    parts: shared.Parts = None,
    zero: shared.Zero = None,
    intrinsics: shared.Intrinsics = None,
    depth_unit: shared.DepthUnit = None,
    topic: shared.Topic = None,
    model: shared.Model = None,
    finder: shared.Finder = None,
    hand_model: shared.HandModel = None,
    face_model: shared.FaceModel = None,
    threads: Annotated[int | None, Option(help="In all. Default: one a core.")] = None,
    device: shared.Device = "cpu",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace outputs of other inputs or settings.")
    ] = False,
) -> None:
    """Track a whole corpus. Run it again to go on."""
    from kinesic.jobs import manifest
    from kinesic.jobs.batch import BatchJob, run_batch
    from kinesic.jobs.body_job import BodyJob
    from kinesic.jobs.head_job import HeadJob
    from kinesic.jobs.job import Job
    from kinesic.jobs.storage import location
    from kinesic.parts.choice import own_models, part_names
    from kinesic.parts.registry import parts_named
    from kinesic.results.formats.choose import parts_implied
    from kinesic.tracking.options import Options

    options = Options.from_arguments(locals())
    common: Any = {"fps": fps, "model": model, "finder": finder, "device": device}
    depth: Any = {
        "zero": shared.zero_from(zero),
        "intrinsics": intrinsics,
        "depth_unit": depth_unit,
        "topic": topic,
    }
    job: Job
    if kind == Kind.BODY and not any(depth.values()):
        chosen = parts_named(part_names(locals(), parts_implied((), format)))
        own = own_models(locals())
        job = BodyJob((), options, **common, mirrored=mirrored, parts=chosen, part_models=own)
    elif kind == Kind.HEAD and not (mirrored or part_names(locals())):
        job = HeadJob((), options, **common, **depth)
    else:
        raise KinesicError(
            "--mirrored, --hands and --face are for bodies, and the options about depth for heads"
        )
    batch = BatchJob(
        job=job,
        folder=location(output),
        format=format or "csv",
        overwrite=overwrite,
        workers=workers,
        timeout=timeout,
        shard=_shard(shard),
        ray=ray,
    )

    def show(entry: manifest.Entry) -> None:
        if entry.message:
            say(f"kinesic: {entry.file}: {entry.state}: {entry.message}")

    with progress_bar("Tracking") as progress:
        outcome = run_batch(batch, sources, progress, show)
    states = Counter(entry.state for entry in outcome.entries)
    counts = ", ".join(f"{count:,} {state}" for state, count in states.most_common()) or "No files"
    say(counts + (f" ({outcome.skipped:,} from before)" if outcome.skipped else ""))
    if corrected := sum("corrections" in entry.figures for entry in outcome.entries):
        say(f"{corrected:,} with corrections from the viewer")
    say(f"Wrote {batch.own_file('report', '.html')}")
    if states[manifest.FAILED] or states[manifest.DAMAGED]:
        raise typer.Exit(BAD_INPUT if states[manifest.FAILED] else DAMAGED)


def _shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise KinesicError(f"--shard takes I/N with I from 0 to N - 1, such as 0/8, not {text!r}")
    return int(match[1]), int(match[2])
