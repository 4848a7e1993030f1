"""Who is the main person, who keeps them company, and who only passes by."""

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.tracking.chunks import Sightings
from kinesic.tracking.link import Identity, link, rows_by
from kinesic.tracking.options import Options

NOBODY = -1
_FLICKER_SECONDS = 0.3
_TAKES_OVER_SECONDS = 2.0
_COMPANY_SHARE, _COMPANY_SECONDS = 0.6, 30.0


def number_people(sightings: Sightings, options: Options, liveliness: np.ndarray) -> np.ndarray:
    """A person number for each sighting, or NOBODY for those that the options leave out.

    `liveliness`, from 0 to 1 a sighting, lets someone who gestures beat someone who looks on.
    """
    estimates = sightings.estimates
    if sightings.timeline.file is not None:
        prominence = estimates.boxes[:, 2] * estimates.quality
        person = np.zeros(len(prominence), int)
        for rows in rows_by(sightings.frame):
            person[rows[np.argsort(-prominence[rows], kind="stable")]] = np.arange(len(rows))
        regulars = len(person)
    else:
        # Time on screen counts for much more than size: an interpreter is small, but stays.
        prominence = estimates.boxes[:, 2] ** 0.4 * (1 + estimates.quality) * (1 + liveliness / 3)
        person, regulars = _Casting(sightings, prominence).numbers()
    if options.people == "main" and options.person is None:
        person[person >= regulars] = NOBODY
    return chosen(person, options.person)


def chosen(person: np.ndarray, only: int | None) -> np.ndarray:
    if only and only not in person:
        found = person.max(initial=NOBODY) + 1
        raise KinesicError(f"there is no person {only}: found {found}, numbered from 0")
    return person if only is None else np.where(person == only, person, NOBODY)


class _Casting:
    def __init__(self, sightings: Sightings, prominence: np.ndarray) -> None:
        self.frame, self.shot = sightings.frame, sightings.timeline.shot
        time = sightings.timeline.time
        self.frame_seconds = (time[-1] - time[0]) / max(len(time) - 1, 1)
        self.shot_lengths = np.bincount(self.shot)
        people = [person for person in link(sightings) if not self._is_flicker(person)]
        self.people = sorted(people, key=lambda person: -prominence[person.rows].sum())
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
        lengths = np.array(self.lead_run_lengths)
        stays = {person: self._stays(person, lengths) for person in others}
        company = [person for person in others if stays[person]]
        passing = [person for person in others if not stays[person]]
        passing.sort(key=lambda person: self.frame[person.runs[0].parts[0][0]])
        for place, person in enumerate(company + passing, start=1):
            number[person.rows] = place
        return number, 1 + len(company)

    def _is_flicker(self, person: Identity) -> bool:
        frames = self.frame[person.rows]
        brief = len(frames) * self.frame_seconds < _FLICKER_SECONDS
        return bool(brief and len(frames) < 0.5 * self.shot_lengths[self.shot[frames[0]]])

    def _can_lead(self, person: Identity) -> bool:
        frames = self.frame[person.rows]
        shared = np.count_nonzero(self.lead_run[frames] != NOBODY)
        # A dissolve shows two speakers for a moment.
        if shared > 0.2 * len(frames) or shared * self.frame_seconds > 0.5:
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

    def _stays(self, person: Identity, lead_run_lengths: np.ndarray) -> bool:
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
