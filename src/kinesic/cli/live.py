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
    head: Annotated[
        bool, Option("--head", help="Track heads, not bodies. --opentrack and --zones imply it.")
    ] = False,
    hands: shared.Hands = None,
    face: shared.Face = None,
    hand_model: shared.HandModel = None,
    face_model: shared.FaceModel = None,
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
    from kinesic.parts.choice import part_names

    names, lens = part_names(locals()), intrinsics[0] if intrinsics else None
    camera = open_source(source, fps, lens, depth_unit, topic)
    needs_rotation = bool(opentrack or zones)
    tracker: BodyTracker | HeadTracker
    if camera.is_depth or head or (needs_rotation and not names):
        if names:
            raise KinesicError("--hands and --face go with bodies, in colour and without --head")
        lens = None if camera.is_depth else lens
        tracker = HeadTracker(lens, model=model, raw=raw)
    else:
        tracker = BodyTracker(
            model=model,
            raw=raw,
            mirrored=mirrored,
            parts=names,
            hand_model=hand_model,
            face_model=face_model,
        )
    has_rotation = any(channel.name == HEAD.name for channel in tracker.channels)
    if needs_rotation and not has_rotation:
        raise KinesicError("--opentrack and --zones need a head's rotation: add --face")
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
