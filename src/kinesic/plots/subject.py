"""The person whom a figure is about, and their events: ours, or the user's own annotations."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kinesic.analysis.events import Event
from kinesic.analysis.gestures import GESTURES
from kinesic.analysis.hands import HAND_TIERS
from kinesic.analysis.measures import Analysis
from kinesic.analysis.motion import Motion
from kinesic.analysis.thresholds import Thresholds
from kinesic.analysis.zones import Zones
from kinesic.annotations.clock import media_offset_of
from kinesic.annotations.coding import OwnTier
from kinesic.annotations.own import MissingTierError, read_from_any
from kinesic.annotations.own_events import likeliest_person, named_person, own_events, times_of
from kinesic.annotations.tiers import tiers_in
from kinesic.io.sources import InputPaths, existing_paths
from kinesic.plots.names import key_of, one_of
from kinesic.results.tracks import Tracks
from kinesic.sharing.footage import GivenPath, recording_of

_BODY_TIERS, _HEAD_TIERS = (GESTURES, *reversed(HAND_TIERS)), ("look_away", "nods", "shakes")


class Subject:
    def __init__(
        self,
        tracks: Tracks,
        tiers: Sequence[str],
        *,
        person: int | None = None,
        annotations: InputPaths | None = None,
        thresholds: GivenPath | None = None,
        zones: GivenPath | None = None,
        recording: GivenPath | None = None,
    ) -> None:
        """A tier is looked for in the annotations first. With no `tiers`, the usual ones count."""
        self.tracks, self.recording = tracks, recording_of(tracks, recording)
        self._thresholds = Thresholds.read(Path(thresholds) if thresholds else None)
        self._zones = Zones.read(Path(zones)) if zones else None
        self._tiers = self._read(tiers, existing_paths(annotations)) if annotations else list(tiers)
        self.analysis = self._whose() if person is None else self._analysis_of(person)
        self.motion = self.analysis.motion

    @cached_property
    def events(self) -> dict[str, list[Event]]:
        """By tier, in the order in which those were asked for."""
        events = {}
        for tier in self._tiers or self._usual_tiers():
            if isinstance(tier, OwnTier):
                events[tier.name] = own_events(self.analysis, tier, self._media_offset)
            else:
                name = one_of(tier, self._ours, "tier")
                events[name] = self._ours[name]
        return events

    @property
    def first_tier(self) -> tuple[str, list[Event]]:
        return next(iter(self.events.items()))

    def labelled(self, labels: Sequence[str]) -> list[Event]:
        """The first tier's events that have one of these texts, or with none given, all."""
        keys = set(map(key_of, labels))
        return [event for event in self.first_tier[1] if not keys or key_of(event.label) in keys]

    def is_own(self, name: str) -> bool:
        return any(isinstance(tier, OwnTier) and tier.name == name for tier in self._tiers)

    @cached_property
    def _ours(self) -> dict[str, list[Event]]:
        return {tier.name: tier.events for tier in tiers_in(self.analysis, self._zones)}

    def _usual_tiers(self) -> list[str]:
        return [n for n in (_BODY_TIERS if self.motion.body else _HEAD_TIERS) if n in self._ours]

    def _read(self, names: Sequence[str], files: list[Path]) -> list[OwnTier | str]:
        recording = self.recording or Path(self.tracks.metadata.source)
        tiers: list[OwnTier | str] = list(names)
        for at, name in enumerate(names):
            with suppress(MissingTierError):
                (tiers[at],) = read_from_any(files, [name], recording)
        if any(isinstance(tier, OwnTier) for tier in tiers):
            return tiers
        # Unless a file has one tier and none was named, this says which tiers there are.
        return list(read_from_any(files, names, recording))

    @cached_property
    def _media_offset(self) -> float:
        stated, video = self.tracks.metadata.media_offset, self.recording
        return media_offset_of(video) if not stated and video and video.is_file() else stated

    def _analysis_of(self, person: int) -> Analysis:
        return Analysis(Motion(self.tracks, person), self._thresholds)

    def _whose(self) -> Analysis:
        """The first person, or the one whom the user's tier is about, as `measure` judges that."""
        people = self.tracks.people.tolist()
        own = next((t for t in self._tiers if isinstance(t, OwnTier) and t.annotations), None)
        if own is None or len(people) == 1:
            return self._analysis_of(people[0])
        if (named := named_person(own)) in people and named is not None:
            return self._analysis_of(named)
        everybody = list(map(self._analysis_of, people))
        chosen = likeliest_person(everybody, *times_of(own, self._media_offset))
        note = f"the tier {own.name} is drawn for person {chosen.motion.person}, who fits it best"
        warnings.warn(note, stacklevel=2)
        return chosen
