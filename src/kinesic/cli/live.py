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
    fps: shared.Fps = None,
    intrinsics: shared.Intrinsics = None,
    depth_unit: shared.DepthUnit = None,
    topic: shared.Topic = None,
    model: shared.Model = None,
    frames: Annotated[int | None, Option(min=1, help="Stop after this many.")] = None,
) -> None:
    """Track as frames come in, and send the results on."""
    from kinesic.analysis.zones import Zones
    from kinesic.live import senders
    from kinesic.live.newest import Newest
    from kinesic.live.sources import open_source
    from kinesic.live.trackers import BodyTracker, HeadTracker
    from kinesic.live.watch import Latencies, Watch

    camera = open_source(source, fps, intrinsics[0] if intrinsics else None, depth_unit, topic)
    if not camera.is_depth and (opentrack or zones):
        raise KinesicError("--opentrack and --zones need a depth camera or recording")
    tracker = (
        HeadTracker(model=model, raw=raw)
        if camera.is_depth
        else BodyTracker(model=model, raw=raw, mirrored=mirrored)
    )
    watch, latencies = Watch(Zones.read(zones)) if camera.is_depth else None, Latencies()
    with ExitStack() as stack:
        outlets: list[senders.Sender] = [senders.JsonLines()] * (json or not (osc or opentrack))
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
