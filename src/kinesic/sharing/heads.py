"""Looking for every head in a recording, by its face and by its body, with a low bar for both."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from kinesic.body.crop import below
from kinesic.body.estimate import BodyEstimator
from kinesic.core.channels import BODY
from kinesic.core.picture import Picture
from kinesic.core.recording import Fault, Frame, Recording, Span
from kinesic.core.series import points_among
from kinesic.core.skeleton import (
    BETWEEN_EYES,
    ELBOWS,
    EYES,
    HIPS,
    NECK_TO_NOSE,
    NOSE,
    SHOULDERS,
    WRISTS,
    neck_of,
)
from kinesic.head.face_finder import FaceFinder
from kinesic.io.archive import Packed
from kinesic.models.model import Model
from kinesic.results.draw import is_outline
from kinesic.results.tracks import Tracks
from kinesic.sharing.covers import Heads
from kinesic.tracking.chunks import run_stage
from kinesic.tracking.cuts import NEIGHBOURS, change_between, may_be_a_cut
from kinesic.tracking.estimator import Estimates, evidence
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.orientation import upright
from kinesic.tracking.stage import Stage

_FACE_SIDES = (0.06, 0.12, 0.3)
_LENIENT_SCORES, _STRICT_SCORES = (0.15, 0.25, 0.35), (0.15, 0.35, 0.6)
"""What a face needs, by its share of the picture's shorter side: a large, false one covers much.
The strict ones count while somebody is clearly seen, whose signing such a cover would hide."""
_SURE_FACE_SCORE, _SURE_TURNED_FACE_SCORE = 0.5, 0.75
_LEAST_BODY_SCORE, _LEAST_BODY_EVIDENCE = 0.05, -3.0
"""The latter in log odds. Tracking asks for 5."""
_LIMB_WIDTHS, _HAND_IN_FOREARMS = 0.25, 0.55
_CROWD_FACES = 3
_SMALLEST_FACE_PIXELS = 7
_FACES_IN_A_SIDE = 100
"""In large pictures the smallest face is this share of the shorter side."""
_CLOSE_LOOK_SECONDS = 0.1
_RADIUS_IN_FACES = 0.9
"""A face's side is from the brows to the chin. The circle also takes the forehead and the ears."""
_RADIUS_IN_WIDTHS = 0.38
_TRACKS_STEP_SECONDS = 0.05
_SOURCES = ("clear faces", "all faces", "bodies")


class HeadSearch:
    """Clear faces are looked for in every frame, and all else ten times a second."""

    def __init__(self, recording: Recording[Picture]) -> None:
        self.recording = recording
        model, sides = Model.open("face-finder"), np.multiply(_FACE_SIDES, min(recording.size))
        self.faces, self.doubtful_faces = (
            FaceFinder(model, partial(np.interp, xp=sides, fp=scores))
            for scores in (_STRICT_SCORES, _LENIENT_SCORES)
        )
        self.bodies = upright(recording, BodyEstimator.open())

    def run(self, span: Span, threads: int | None, progress: Progress | None) -> list[Heads]:
        """What each of the means of finding has found."""
        options = Options(start=max(span.start, 0), end=span.end, threads=threads)
        stage = Stage("heads", self._search_chunk)
        with closing(run_stage(self.recording, stage, options, progress)) as results:
            chunks = [arrays for _, arrays in results]
        found = (np.concatenate([chunk[name] for chunk in chunks]) for name in _SOURCES)
        return [Heads(rows[:, 0], rows[:, 1:]) for rows in found]

    def _search_chunk(
        self, chunk: range, frames: Iterator[Frame[Picture]], faults: list[Fault]
    ) -> Packed:
        found = {name: [np.zeros((0, 4))] for name in _SOURCES}
        for time, picture, closely in _looks(frames):
            for name, circles in self.look(picture, closely).items():
                found[name].append(np.insert(circles, 0, time, axis=1))
        return {}, {name: np.concatenate(rows) for name, rows in found.items()}

    def look(self, picture: Picture, closely: bool) -> dict[str, np.ndarray]:
        """Circles, as (heads, 3), by what found them."""
        way_up, as_circles = self.bodies.quarter_turns, (1, 1, _RADIUS_IN_FACES)
        clear = self.faces(picture, _SURE_FACE_SCORE, None, way_up).boxes
        if not closely:
            return {"clear faces": clear * as_circles}
        smallest = max(_SMALLEST_FACE_PIXELS, min(picture.size) / _FACES_IN_A_SIDE)
        people, are_sure = self._people(picture)
        finder = self.faces if are_sure.any() else self.doubtful_faces
        scores, boxes = finder(picture, _LENIENT_SCORES[0], smallest, way_up)
        are_clear = scores >= _SURE_FACE_SCORE
        # In a crowd, true faces are in front of other people's trunks and arms.
        solid = people[are_sure & (are_clear.sum() < _CROWD_FACES)]
        faces = [boxes[are_clear | ~_are_on_limbs(boxes, solid)]]
        for turns in {0, 1, 2, 3} - {way_up}:
            faces.append(self.faces(picture, _SURE_TURNED_FACE_SCORE, None, turns).boxes)
        heads = _heads_of_bodies(people.values[..., :2], people.boxes[:, 2], self.bodies.angle)
        return {
            "clear faces": clear * as_circles,
            "all faces": np.concatenate(faces) * as_circles,
            "bodies": heads[_are_sound(heads) & (are_sure | ~_are_on_limbs(heads, solid))],
        }

    def _people(self, picture: Picture) -> tuple[Estimates, np.ndarray]:
        """Whoever may be there, and whether each would be believed in tracking."""
        scores, boxes = self.bodies.find(picture)
        if not (are_likely := scores >= _LEAST_BODY_SCORE).any():
            return Estimates.joined([], self.bodies.value_shape), np.zeros(0, bool)
        estimates = self.bodies.estimate([picture] * int(are_likely.sum()), boxes[are_likely])
        evidences = np.array(list(map(evidence, scores[are_likely], estimates.presence)))
        kept = evidences >= _LEAST_BODY_EVIDENCE
        return estimates[kept], evidences[kept] >= self.bodies.thresholds.least_evidence


def _are_on_limbs(boxes: np.ndarray, people: Estimates) -> np.ndarray:
    """Whether each lies on a trunk, an arm or a hand, where most false faces are found."""
    xy = people.values[..., :2]
    shoulders, elbows, wrists, hips = (xy[:, pair] for pair in (SHOULDERS, ELBOWS, WRISTS, HIPS))
    fingers = wrists + _HAND_IN_FOREARMS * (wrists - elbows)
    limbs = (shoulders, elbows), (elbows, fingers), (shoulders, hips[:, ::-1]), (shoulders, hips)
    along = [a + share * (b - a) for a, b in limbs for share in np.linspace(0.15, 1, 6)]
    apart = np.linalg.norm(boxes[:, None, None, :2] - np.concatenate(along, axis=1), axis=-1)
    return (apart < _LIMB_WIDTHS * people.boxes[:, 2:]).any(axis=(1, 2))


def _looks(frames: Iterator[Frame[Picture]]) -> Iterator[tuple[float, Picture, bool]]:
    """Each picture, and whether to look closely: now and then, and on both sides of a cut."""
    waiting: tuple[float, Picture, bool] | None = None
    earlier, looked_at = None, -np.inf
    changes: list[float] = []
    for frame in frames:
        if frame.image is None:
            continue
        time, thumbnail = float(np.nan_to_num(frame.time)), frame.image.thumbnail()
        change = change_between(earlier, thumbnail)
        is_cut = may_be_a_cut(change, changes)
        earlier, changes = thumbnail, [*changes[-NEIGHBOURS:], change]
        if waiting:
            yield *waiting[:2], waiting[2] or is_cut
        if closely := is_cut or abs(time - looked_at) > _CLOSE_LOOK_SECONDS - 1e-3:
            looked_at = time
        waiting = time, frame.image, closely
    if waiting:
        yield *waiting[:2], True


def heads_in_tracks(tracks: Tracks, span: Span) -> list[Heads]:
    """Those of the tracks' bodies, and those of their faces."""
    time = np.nan_to_num(tracks.time)
    sampled = np.unique(np.floor(time / _TRACKS_STEP_SECONDS), return_index=True)[1]
    rows = np.flatnonzero(np.isin(tracks.row_frame, sampled[span.holds(time[sampled])]))
    found = []
    for channel, series in points_among(tracks.series.values()):
        if channel.name == BODY.name:
            xy = series.values[rows, :, :2]
            circles = _heads_of_bodies(xy, _distance(xy, SHOULDERS), 0)
        elif is_outline(channel):
            low, high = (f.reduce(series.values[rows, :, :2], axis=1) for f in (np.fmin, np.fmax))
            circles = np.column_stack(
                [(low + high) / 2, _RADIUS_IN_FACES * (high - low).max(axis=1)]
            )
        else:
            continue
        is_sound = _are_sound(circles)
        found.append(Heads(time[tracks.row_frame[rows[is_sound]]], circles[is_sound].astype(float)))
    return found


def _heads_of_bodies(xy: np.ndarray, widths: np.ndarray, angle: float) -> np.ndarray:
    """Circles around the nose and eyes, or above the neck of somebody who is seen from behind."""
    face, neck = xy[:, [NOSE, *EYES]], neck_of(xy)
    centres = (np.fmin.reduce(face, axis=1) + np.fmax.reduce(face, axis=1)) / 2
    # Shoulders look narrow from the side, and are missing in a close-up.
    by_neck = np.linalg.norm(xy[:, NOSE] - neck, axis=1) / NECK_TO_NOSE
    widths = np.fmax.reduce([widths, _distance(xy, EYES) / BETWEEN_EYES, by_neck])
    above_neck = below(neck, -NECK_TO_NOSE * widths, angle)
    centres = np.where(np.isnan(centres), above_neck, centres)
    return np.column_stack([centres, _RADIUS_IN_WIDTHS * widths])


def _distance(xy: np.ndarray, pair: list[int]) -> np.ndarray:
    return np.linalg.norm(xy[:, pair[0]] - xy[:, pair[1]], axis=1)


def _are_sound(circles: np.ndarray) -> np.ndarray:
    return np.isfinite(circles).all(axis=1) & (circles[:, 2] > 0)
