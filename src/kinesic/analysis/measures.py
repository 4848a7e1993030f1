"""Tables of measures: one row for each frame, and one for each event."""

from collections.abc import Iterable, Sequence

import numpy as np

from kinesic.analysis.doubt import doubt_events
from kinesic.analysis.events import Event
from kinesic.analysis.gesture_space import zones_of
from kinesic.analysis.hands import HAND_TIERS, HOLD_SPEED, hand_events
from kinesic.analysis.motion import BodyMotion, Hand, Motion
from kinesic.analysis.nods import nod_events
from kinesic.core.skeleton import JOINTS, NOSE, SHOULDERS, WRISTS
from kinesic.io.table import Column

_RATES = ("speed", "acceleration", "jerk")
_PEAKS_APART, _LEAST_DIP = 0.2, 0.2
_DIRECTIONS = np.array([[np.cos(a), np.sin(a)] for a in np.linspace(0, np.pi, 24, endpoint=False)])
_MEASURES = {"peak_speed": 3, "size": 3, "path_length": 3, "sub_movements": 0, "symmetry": 3}


def events_of(motion: Motion) -> list[Event]:
    hands = hand_events(motion) if isinstance(motion, BodyMotion) else []
    events = hands + nod_events(motion) + doubt_events(motion)
    return sorted(events, key=lambda event: event.start)


def tiers_of(motion: Motion) -> list[str]:
    hands = [*HAND_TIERS, "rest"] if isinstance(motion, BodyMotion) else []
    return [*hands, "nods", "shakes", "doubtful"]


def speed_curves(motion: Motion) -> dict[str, np.ndarray]:
    """The curves that are worth watching beside the video."""
    if isinstance(motion, BodyMotion):
        joints = HAND_TIERS | {"head": NOSE}
        return {name: motion.hand(joint).speed for name, joint in joints.items()}
    return {"head": np.linalg.norm(motion.rates(_as_degrees(motion))[0], axis=1)}


def _as_degrees(motion: Motion) -> np.ndarray:
    """Rotation matrices as points that are as far apart as their small angles."""
    return np.degrees(motion.measured("rotation").reshape(-1, 9)) / np.sqrt(2)


def _turning(motion: Motion) -> np.ndarray:
    """Angular velocity about the camera's axes, and its two derivatives."""
    rotation = motion.measured("rotation")
    spin = motion.rates(rotation.reshape(-1, 9))[0].reshape(-1, 3, 3) @ rotation.transpose(0, 2, 1)
    velocity = np.degrees(spin - spin.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]] / 2
    return np.concatenate([velocity[None], motion.rates(velocity, 2)])


def frame_columns(motions: Sequence[Motion]) -> list[Column]:
    people = [_frame_columns(motion) for motion in motions]
    joined = [np.concatenate([c.values for c in same]) for same in zip(*people, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return [Column(c.name, v[order], c.decimals) for c, v in zip(people[0], joined, strict=True)]


def _frame_columns(motion: Motion) -> list[Column]:
    columns = [
        Column("frame", motion.tracks.frame[motion.places]),
        Column("time", motion.time, 6),
        Column("person", np.full(len(motion.time), motion.person)),
    ]
    if isinstance(motion, BodyMotion):
        rates = {name: motion.rates(motion.xy[:, at], 3) for at, name in enumerate(JOINTS)}
        last = [Column("shoulder_width", motion.scale, 2)]
        last += [
            Column(
                f"{JOINTS[at]}_zone", _zones(motion, motion.xy[:, at] - motion.neck, slice(None))
            )
            for at in WRISTS
        ]
    else:
        rates = {
            "linear": motion.rates(motion.measured("position"), 3),
            "angular": _turning(motion),
        }
        last = []
    for name, own in rates.items():
        sizes = np.linalg.norm(own, axis=-1).astype(np.float32)
        columns += [Column(f"{name}_{rate}", s, 3) for rate, s in zip(_RATES, sizes, strict=True)]
    return columns + last


def _zones(motion: BodyMotion, from_neck: np.ndarray, frames: slice) -> np.ndarray:
    left, right = motion.xy[frames, SHOULDERS, 0].T
    return zones_of(from_neck[frames], ~(left < right))


def event_columns(events: Sequence[Event]) -> list[Column]:
    def column(name: str, kind: type, decimals: int = 0) -> Column:
        return Column(name, np.array([getattr(event, name) for event in events], kind), decimals)

    texts = [column(name, object) for name in ("tier", "label")]
    times = [column(name, float, 3) for name in ("start", "end", "duration")]
    return [column("person", int), *texts, *times]


def measured_event_columns(motions: Iterable[Motion]) -> list[Column]:
    events, rows = [], []
    for motion in motions:
        own = events_of(motion)
        events += own
        rows += _measure_all(motion, own)
    columns = event_columns(events)
    for name, decimals in _MEASURES.items():
        columns.append(Column(name, np.array([r.get(name, np.nan) for r in rows], float), decimals))
    return [*columns, Column("zone", np.array([row.get("zone", "") for row in rows], object))]


def _measure_all(motion: Motion, events: list[Event]) -> list[dict]:
    head = speed_curves(motion)["head"]
    hands = {}
    if isinstance(motion, BodyMotion):
        hands = {tier: motion.hand(wrist) for tier, wrist in HAND_TIERS.items()}
    rows: list[dict] = []
    for event in events:
        frames = motion.frames_of(event)
        if isinstance(motion, BodyMotion) and event.tier in hands:
            other = next(hand for tier, hand in hands.items() if tier != event.tier)
            rows.append(_measure_hand(motion, event, hands[event.tier], other))
        elif event.tier in ("nods", "shakes"):
            rows.append(_measure_speed(motion, frames, head))
        else:
            rows.append({})
    return rows


def _measure_speed(motion: Motion, frames: slice, speed: np.ndarray) -> dict:
    speed, time = np.nan_to_num(speed[frames]), motion.time[frames]
    return {"peak_speed": speed.max(), "path_length": speed @ (motion.ends[frames] - time)}


def _measure_hand(motion: BodyMotion, event: Event, hand: Hand, other: Hand) -> dict:
    frames = motion.frames_of(event)
    row = _measure_speed(motion, frames, hand.speed)
    seen = np.flatnonzero(np.isfinite(hand.speed[frames])) + frames.start
    row["size"] = np.ptp(hand.place[seen] @ _DIRECTIONS.T, axis=0).max()
    telling = seen[len(seen) // 2]
    if event.label == "movement":
        telling = seen[hand.place[seen, 1].argmin()]
        row["sub_movements"] = _peaks(motion.time[seen], hand.speed[seen])
        both = seen[np.isfinite(other.speed[seen])]
        if 2 * len(both) > len(seen):
            own, mirrored = hand.velocity[both], other.velocity[both] * (-1, 1)
            row["symmetry"] = 2 * np.sum(own * mirrored) / np.sum(own**2 + mirrored**2)
    return row | {"zone": _zones(motion, hand.from_neck, slice(telling, telling + 1))[0]}


def _peaks(time: np.ndarray, speed: np.ndarray) -> int:
    """Peaks of speed that are 0.2 s apart, with a clear dip between them."""
    padded = np.pad(speed, 1)
    tops = np.flatnonzero((speed >= padded[:-2]) & (speed > padded[2:]) & (speed >= HOLD_SPEED))
    kept: list[int] = []
    for top in tops.tolist():
        if kept:
            last = kept[-1]
            dips = speed[last:top].min() < (1 - _LEAST_DIP) * min(speed[last], speed[top])
            if not dips or time[top] - time[last] < _PEAKS_APART - 1e-3:
                kept[-1] = max(last, top, key=lambda at: speed[at])
                continue
        kept.append(top)
    return max(len(kept), 1)
