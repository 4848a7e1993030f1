"""Tables of measures: one row for each frame, and one for each event."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kinesic.analysis.doubt import doubt_events
from kinesic.analysis.events import Event
from kinesic.analysis.gesture_space import zones_of
from kinesic.analysis.hands import HAND_TIERS, HOLD_SPEED, hand_events
from kinesic.analysis.motion import BodyMotion, JointMotion, Motion
from kinesic.analysis.nods import nod_events
from kinesic.core.channels import BODY, Channel, Points, Position, Rotation
from kinesic.core.skeleton import HIPS, JOINTS, NOSE, SHOULDERS, WRISTS
from kinesic.io.table import Column

_RATES = ("speed", "acceleration", "jerk")
_PEAKS_APART_SECONDS, _LEAST_DIP_SHARE = 0.2, 0.2
_DIRECTIONS = np.array([[np.cos(a), np.sin(a)] for a in np.linspace(0, np.pi, 24, endpoint=False)])
_DECIMALS = {"peak_speed": 3, "size": 3, "path_length": 3, "sub_movements": 0, "symmetry": 3}


class Speed(NamedTuple):
    values: np.ndarray
    unit: str


def events_of(motion: Motion) -> list[Event]:
    hands = hand_events(motion.body) if motion.body else []
    events = hands + nod_events(motion) + doubt_events(motion)
    return sorted(events, key=lambda event: event.start)


def tiers_of(motion: Motion) -> list[str]:
    hands = [*HAND_TIERS, "rest"] if motion.body else []
    return [*hands, "nods", "shakes", "doubtful"]


def speed_curves(motion: Motion) -> dict[str, Speed]:
    """The curves to watch beside the video. The head's is the nose's, unless it has a rotation."""
    curves = {}
    if motion.body:
        for name, joint in (HAND_TIERS | {"head": NOSE}).items():
            curves[name] = Speed(motion.body.joint(joint).speed, "shoulder widths/s")
    if motion.head_rotation is not None:
        # Scaled like this, two matrices are as far apart as the small angle between them.
        points = np.degrees(motion.head_rotation.reshape(-1, 9)) / np.sqrt(2)
        curves["head"] = Speed(np.linalg.norm(motion.rates(points)[0], axis=1), "degrees/s")
    return curves


def _derivatives(motion: Motion, channel: Channel) -> dict[str, np.ndarray]:
    """The first three of each quantity in a channel, as (3, frames, dimensions)."""
    values, body = motion.measured(channel.name), motion.body
    if isinstance(channel, Points):
        points = (_path(body, channel, values, index) for index in range(values.shape[1]))
        return dict(zip(channel.skeleton.names, (motion.rates(p, 3) for p in points), strict=True))
    if isinstance(channel, Position):
        return {f"{channel.prefix}linear": motion.rates(values, 3)}
    if isinstance(channel, Rotation):
        spin = motion.rates(values.reshape(-1, 9))[0].reshape(-1, 3, 3) @ values.transpose(0, 2, 1)
        velocity = np.degrees(spin - spin.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]] / 2
        return {f"{channel.prefix}angular": np.vstack([velocity[None], motion.rates(velocity, 2)])}
    labels = channel.column_groups()[0].values
    return {label: motion.rates(values[:, [index]], 3) for index, label in enumerate(labels)}


def _path(body: BodyMotion | None, channel: Points, values: np.ndarray, index: int) -> np.ndarray:
    """One point against the trunk. The trunk's own points can only be measured in the picture."""
    if body is None:
        return values[:, index]
    if channel.name != BODY.name:
        return body.against_trunk(values[:, index])
    measure = body.in_picture if index in (*SHOULDERS, *HIPS) else body.against_trunk
    return measure(body.pixels[:, index])


def frame_columns(motions: Sequence[Motion]) -> list[Column]:
    people = [_frame_columns(motion) for motion in motions]
    joined = [np.concatenate([c.values for c in same]) for same in zip(*people, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return [Column(c.name, v[order], c.decimals) for c, v in zip(people[0], joined, strict=True)]


def _frame_columns(motion: Motion) -> list[Column]:
    columns = []
    for channel in motion.tracks.channels:
        for name, rates in _derivatives(motion, channel).items():
            sizes = zip(_RATES, np.linalg.norm(rates, axis=-1).astype(np.float32), strict=True)
            columns += [Column(f"{name}_{rate}", values, 3) for rate, values in sizes]
    if body := motion.body:
        columns.append(Column("shoulder_width", body.scale, 2))
        for wrist in WRISTS:
            columns.append(
                Column(f"{JOINTS[wrist]}_zone", _zones(body, body.joint(wrist), np.s_[:]))
            )
    return [
        Column("frame", motion.tracks.frame[motion.frames]),
        Column("time", motion.tracks.time[motion.frames], 6),
        Column("person", np.full(len(motion.frames), motion.person)),
        *(Column(c.name, motion.spread(c.values), c.decimals) for c in columns),
    ]


def _zones(body: BodyMotion, hand: JointMotion, frames: slice) -> np.ndarray:
    left, right = body.pixels[frames, SHOULDERS, 0].T
    from_neck = np.where(body.has_neck[frames, None], hand.position[frames], np.nan)
    return zones_of(from_neck, ~(left < right))


def event_columns(events: Sequence[Event]) -> list[Column]:
    def column(name: str, kind: type, decimals: int = 0) -> Column:
        return Column(name, np.array([getattr(event, name) for event in events], kind), decimals)

    texts = [column(name, object) for name in ("tier", "label")]
    times = [column(name, float, 3) for name in ("start", "end", "duration")]
    return [column("person", int), *texts, *times]


def measured_event_columns(motions: Iterable[Motion]) -> list[Column]:
    events, rows = [], []
    for motion in motions:
        found = events_of(motion)
        events += found
        rows += _measure_all(motion, found)
    columns = event_columns(events)
    for name, decimals in _DECIMALS.items():
        columns.append(Column(name, np.array([r.get(name, np.nan) for r in rows], float), decimals))
    return [*columns, Column("zone", np.array([row.get("zone", "") for row in rows], object))]


def _measure_all(motion: Motion, events: list[Event]) -> list[dict]:
    curves = speed_curves(motion)
    rows: list[dict] = []
    for event in events:
        if motion.body and event.tier in HAND_TIERS:
            rows.append(_measure_hand(motion.body, event))
        elif event.tier in ("nods", "shakes"):
            rows.append(_measure_speed(motion, motion.frames_of(event), curves["head"].values))
        else:
            rows.append({})
    return rows


def _measure_speed(motion: Motion, frames: slice, speed: np.ndarray) -> dict:
    speed, time = np.nan_to_num(speed[frames]), motion.time[frames]
    return {"peak_speed": speed.max(), "path_length": speed @ (motion.ends[frames] - time)}


def _measure_hand(body: BodyMotion, event: Event) -> dict:
    motion, hand = body.motion, body.joint(HAND_TIERS[event.tier])
    other = next(body.joint(wrist) for tier, wrist in HAND_TIERS.items() if tier != event.tier)
    frames = motion.frames_of(event)
    row = _measure_speed(motion, frames, hand.speed)
    seen = np.flatnonzero(np.isfinite(hand.speed[frames])) + frames.start
    row["size"] = np.ptp(hand.position[seen] @ _DIRECTIONS.T, axis=0).max()
    zone_frame = seen[len(seen) // 2]
    if event.label == "movement":
        zone_frame = seen[hand.position[seen, 1].argmin()]
        row["sub_movements"] = _peaks(motion.time[seen], hand.speed[seen])
        both = seen[np.isfinite(other.speed[seen])]
        if 2 * len(both) > len(seen):
            velocity, mirrored = hand.velocity[both], other.velocity[both] * (-1, 1)
            row["symmetry"] = 2 * np.sum(velocity * mirrored) / np.sum(velocity**2 + mirrored**2)
    return row | {"zone": _zones(body, hand, slice(zone_frame, zone_frame + 1))[0]}


def _peaks(time: np.ndarray, speed: np.ndarray) -> int:
    """Peaks of speed that are 0.2 s apart, with a clear dip between them."""
    padded = np.pad(speed, 1)
    tops = np.flatnonzero((speed >= padded[:-2]) & (speed > padded[2:]) & (speed >= HOLD_SPEED))
    kept: list[int] = []
    for top in tops.tolist():
        if kept:
            last = kept[-1]
            dips = speed[last:top].min() < (1 - _LEAST_DIP_SHARE) * min(speed[last], speed[top])
            if not dips or time[top] - time[last] < _PEAKS_APART_SECONDS - 1e-3:
                kept[-1] = max(last, top, key=lambda at: speed[at])
                continue
        kept.append(top)
    return max(len(kept), 1)
