"""`kinesic live`."""

import itertools
from contextlib import ExitStack, closing, suppress
from typing import Annotated

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli.terminal import say
from kinesic.core.errors import KinesicError


def command(
    source: Annotated[
        str, Argument(help="A webcam's number, `realsense`, a stream's URL, or a recording.")
    ] = "0",
    osc: Annotated[str | None, Option(metavar="[HOST:]PORT", help="Send OSC messages.")] = None,
    opentrack: Annotated[
        str | None, Option(metavar="[HOST:]PORT", help="Send opentrack's packets. It uses 4242.")
    ] = None,
    json: Annotated[
        bool, Option("--json", help="Print JSON lines, which is the default without the others.")
    ] = False,
    zones: shared.Zones = None,
    raw: Annotated[bool, Option("--raw", help="No filter.")] = False,
    mirrored: shared.Mirrored = False,
    parts: shared.Parts = None,
    fps: shared.Fps = None,
    intrinsics: shared.Intrinsics = None,
    depth_unit: shared.DepthUnit = None,
    topic: shared.Topic = None,
    model: shared.Model = None,
    frames: Annotated[int | None, Option(min=1, help="Stop after this many.")] = None,
) -> None:
    """Track as frames come in, and send the results on."""
    from kinesic.analysis.zones import Zones
    from kinesic.core.channels import HEAD
    from kinesic.live import senders
    from kinesic.live.newest import Newest
    from kinesic.live.sources import open_source
    from kinesic.live.trackers import BodyTracker, HeadTracker
    from kinesic.live.watch import Latencies, Watch

    camera = open_source(source, fps, intrinsics[0] if intrinsics else None, depth_unit, topic)
    tracker = (
        HeadTracker(model=model, raw=raw)
        if camera.is_depth
        else BodyTracker(model=model, raw=raw, mirrored=mirrored, parts=parts or ())
    )
    has_rotation = any(channel.name == HEAD.name for channel in tracker.channels)
    if (opentrack or zones) and not has_rotation:
        raise KinesicError("--opentrack and --zones need a head's rotation, from a depth source")
    watch, latencies = Watch(Zones.read(zones)) if has_rotation else None, Latencies()
    with ExitStack() as stack:
        outlets: list[senders.Sender] = []
        if json or not (osc or opentrack):
            outlets.append(senders.JsonLines())
        if osc:
            outlets.append(stack.enter_context(closing(senders.Osc(osc))))
        if opentrack:
            outlets.append(stack.enter_context(closing(senders.Opentrack(opentrack))))
        newest = stack.enter_context(Newest(camera.frames))
        with suppress(KeyboardInterrupt, BrokenPipeError):
            for frame in itertools.islice(newest, frames):
                people = tracker.step(frame.image, frame.time)
                attention = watch.update(frame.time, people) if watch else None
                result = senders.Result(frame.number, frame.time, people, attention)
                for outlet in outlets:
                    outlet.send(result)
                latencies.add(frame.arrived)
    say(
        f"{latencies.count:,} frames, {newest.dropped:,} dropped. From frame to result: {latencies}"
    )
