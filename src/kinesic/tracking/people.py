"""Who is the main person, who keeps them company, and who only passes by."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.tracking.chunks import Sightings
from kinesic.tracking.link import Identity, link, rows_by
from kinesic.tracking.options import Options
from kinesic.tracking.region import Region

NOBODY = -1
_FLICKER_SECONDS = 0.3
_DISSOLVE_SECONDS = 0.5
_TAKES_OVER_SECONDS = 2.0
_COMPANY_SHARE, _COMPANY_SECONDS = 0.6, 30.0
_LEAST_CONVINCING_SHARE = 0.2
_PHOTO_SECONDS = 1.0
"""Somebody alive may keep still for less."""


@dataclass(frozen=True)
class Cues:
    """What a kind of subject knows about each sighting, beyond its box."""

    liveliness: np.ndarray
    """From 0 to 1. It lets someone who gestures beat someone who looks on."""
    convincing: np.ndarray
    """Whether it would be believed alone. A track with too few such sightings is nobody."""
    is_frozen: Callable[[np.ndarray], bool]
    """Whether nothing moves in these rows, as in a photo."""


def number_people(sightings: Sightings, options: Options, cues: Cues | None = None) -> np.ndarray:
    """A person number for each sighting, or NOBODY for those that the options leave out."""
    if sightings.timeline.file is not None:
        return chosen(_number_in_stills(sightings, options.region), options.person)
    person, regulars = _MainPersonSelector(sightings, cues, options.region).numbers()
    if options.people == "main" and options.person is None:
        person[person >= regulars] = NOBODY
    return chosen(person, options.person)


def chosen(person: np.ndarray, only: int | None) -> np.ndarray:
    if only and only not in person:
        found = person.max(initial=NOBODY) + 1
        raise KinesicError(f"there is no person {only}: found {found}, numbered from 0")
    return person if only is None else np.where(person == only, person, NOBODY)


def _number_in_stills(sightings: Sightings, region: Region | None) -> np.ndarray:
    estimates = sightings.estimates
    prominence = estimates.boxes[:, 2] * estimates.quality
    person = np.zeros(len(prominence), int)
    for rows in rows_by(sightings.frame):
        rows = rows[np.argsort(-prominence[rows], kind="stable")]
        person[rows] = np.arange(len(rows))
        if region:
            size = sightings.size_at(sightings.frame[rows[0]])
            occupant = rows[region.holds(estimates.boxes[rows, :2], size)][:1]
            others = rows[~np.isin(rows, occupant)]
            person[occupant], person[others] = 0, 1 + np.arange(len(others))
    return person


class _MainPersonSelector:
    def __init__(self, sightings: Sightings, cues: Cues | None, region: Region | None) -> None:
        self.sightings, self.cues, self.region = sightings, cues, region
        self.frame, self.shot = sightings.frame, sightings.timeline.shot
        time, estimates = sightings.timeline.time, sightings.estimates
        self.frame_seconds = (time[-1] - time[0]) / max(len(time) - 1, 1)
        self.shot_lengths = np.bincount(self.shot)
        # Time on screen counts for much more than size: an interpreter is small, but stays.
        prominence = estimates.boxes[:, 2] ** 0.4 * (1 + estimates.quality)
        if cues:
            prominence *= 1 + cues.liveliness / 3
        people = [p for p in link(sightings, self._convinces) if not self._is_flicker(p)]
        self.photos = {person for person in people if self._is_photo(person)}
        self.people = sorted(people, key=lambda p: (p in self.photos, -prominence[p.rows].sum()))
        self.lead_run = np.full(len(time), NOBODY)
        """In each frame, which run of a main person is on screen."""
        self.lead_run_lengths: list[int] = []
        self.shot_has_lead = np.zeros(len(self.shot_lengths), bool)

    def numbers(self) -> tuple[np.ndarray, int]:
        """Also how many of the numbers belong to the main person and their company."""
        number = np.full(len(self.frame), NOBODY)
        others = []
        for person in self.people:
            if self._can_lead(person):
                number[self._lead(person)] = 0
            else:
                others.append(person)
        lengths = np.array(self.lead_run_lengths, int)
        is_company = {person: self._is_company(person, lengths) for person in others}
        company = [person for person in others if is_company[person]]
        passing = [person for person in others if not is_company[person]]
        passing.sort(key=lambda person: self.frame[person.runs[0].first_row])
        for own, person in enumerate(company + passing, start=1):
            number[person.rows] = own
        return number, 1 + len(company)

    def _convinces(self, rows: np.ndarray) -> bool:
        return self.cues is None or self.cues.convincing[rows].mean() >= _LEAST_CONVINCING_SHARE

    def _is_flicker(self, person: Identity) -> bool:
        frames = self.frame[person.rows]
        brief = len(frames) * self.frame_seconds < _FLICKER_SECONDS
        return bool(brief and len(frames) < 0.5 * self.shot_lengths[self.shot[frames[0]]])

    def _is_photo(self, person: Identity) -> bool:
        if self.cues is None or len(person.rows) * self.frame_seconds < _PHOTO_SECONDS:
            return False
        return all(self.cues.is_frozen(run.rows) for run in person.runs)

    def _can_lead(self, person: Identity) -> bool:
        frames = self.frame[person.rows]
        if self.region:
            centres = self.sightings.estimates.boxes[person.rows, :2]
            if self.region.holds(centres, self.sightings.size).mean() < 0.5:
                return False
        shared = np.count_nonzero(self.lead_run[frames] != NOBODY)
        if shared > 0.2 * len(frames) or shared * self.frame_seconds > _DISSOLVE_SECONDS:
            return False
        in_new_shots = not self.shot_has_lead[self.shot[frames]].all()
        return in_new_shots or len(frames) * self.frame_seconds >= _TAKES_OVER_SECONDS

    def _lead(self, person: Identity) -> np.ndarray:
        """Make the person the main one wherever nobody is yet, and give those rows."""
        taken = []
        for run in person.runs:
            rows = run.rows[self.lead_run[self.frame[run.rows]] == NOBODY]
            self.lead_run[self.frame[rows]] = len(self.lead_run_lengths)
            self.lead_run_lengths.append(len(rows))
            self.shot_has_lead[self.shot[self.frame[rows]]] = True
            taken.append(rows)
        return np.concatenate(taken)

    def _is_company(self, person: Identity, lead_run_lengths: np.ndarray) -> bool:
        if person in self.photos and len(self.photos) < len(self.people):
            return False
        frames = self.frame[person.rows]
        beside = self.lead_run[frames]
        alone = beside == NOBODY
        runs, together = np.unique(beside[~alone], return_counts=True)
        return bool(
            (together >= _COMPANY_SHARE * lead_run_lengths[runs]).any()
            or len(frames) * self.frame_seconds >= _COMPANY_SECONDS
            or alone.sum() * self.frame_seconds >= _TAKES_OVER_SECONDS
            or not self.shot_has_lead[self.shot[frames]].all()
        )
