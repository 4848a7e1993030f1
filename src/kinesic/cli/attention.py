"""`kinesic attention`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.core.errors import KinesicError


def command(
    source: shared.Tracked,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The glances and looks away. Default: NAME-glances.csv."),
    ] = None,
    zones: shared.Zones = None,
    zeroed: Annotated[
        bool, Option("--zeroed", help="Keep the zero of tracks that do not say that they have one.")
    ] = False,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """List where a head points, and for how long. This is not gaze, and no safety device."""
    from kinesic.analysis.attention import attention_of
    from kinesic.analysis.measures import event_columns
    from kinesic.analysis.motion import motions_in
    from kinesic.analysis.zones import UNKNOWN, Zones
    from kinesic.cli.inputs import Input
    from kinesic.core.channels import HEAD
    from kinesic.io.table import check_table, save_table

    given, regions = Input(source, fps=fps, person=person, model=model), Zones.read(zones)
    if not given.has(HEAD):
        raise KinesicError(
            f"attention needs a depth recording or head tracks, and {source} is neither"
        )
    if zeroed and not given.is_saved:
        raise KinesicError("--zeroed is for tracks that `kinesic head --zero` saved")
    output = output or Path(f"{given.stem}-glances.csv")
    check_table(output, overwrite, given.files)
    events = []
    for motion in motions_in(given.tracks):
        attention = attention_of(motion, regions, zeroed)
        events += attention.events
        long = sum(event.tier == "look_away" for event in attention.events)
        print(
            f"Person {motion.person}: away {attention.share_away:.1%} of the time, "
            f"unknown {attention.shares.get(UNKNOWN, 0):.1%}, "
            f"looks away of over {regions.look_away_seconds:g} s: {long}"
        )
        print(f"  {'zone':<20}{'share':>8}{'glances':>9}{'mean':>9}{'longest':>10}")
        for name, share in sorted(attention.shares.items(), key=lambda item: -item[1]):
            durations = [
                e.duration for e in attention.events if (e.tier, e.label) == ("glances", name)
            ]
            lengths = f"{sum(durations) / len(durations):>7.2f} s{max(durations):>8.2f} s"
            print(f"  {name:<20}{share:>8.1%}{len(durations):>9}{lengths}")
    save_table(output, event_columns(sorted(events, key=lambda event: event.start)), overwrite)
    given.finish([output])
